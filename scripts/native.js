// Builds the addon and the keeper: `install` (unless a prebuild fits), `build` or `prebuild`.
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";

// Given headers, node-gyp downloads nothing. Those of any Node serve, since the addon uses Node-API.
const headers = [
  join(dirname(process.execPath), ".."),
  `node_modules/node/node_modules/node-linux-${process.arch}`,
].find((prefix) => existsSync(join(prefix, "include/node/node_api.h")));
const env = { JOBS: "max", ...(headers && { npm_config_nodedir: headers }), ...process.env };

const succeeds = (program, ...args) => spawnSync(program, args, { env, stdio: "inherit" }).status === 0;

const steps = {
  install() {
    if (process.platform === "linux" && succeeds("node-gyp-build")) return true;
    console.warn(
      "pi-tether: the native back end was not built, so the portable one will be used. It has no fence, and " +
        "cannot end processes that leave their group or outlive a killed Pi. On Linux, install g++, make and " +
        "python3 and run `npm rebuild pi-tether`.",
    );
    return true;
  },
  build: () => succeeds("node-gyp", "rebuild"),
  prebuild() {
    if (!succeeds("prebuildify", "--napi", "--strip")) return false;
    copyFileSync("build/Release/tether-keeper", `prebuilds/linux-${process.arch}/tether-keeper`);
    return true;
  },
};

process.exitCode = steps[process.argv[2]]() ? 0 : 1;
