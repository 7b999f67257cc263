// Builds the addon, the keeper and the broker: `install` (unless a prebuild fits), `build` or `prebuild`.
import { succeeds } from "./toolchain.js";

const steps = {
  install() {
    if (process.platform === "linux" && succeeds("node-gyp-build")) return true;
    console.warn(
      "pi-tether: the native back end was not built, so the portable one will be used. It has no fence, and " +
        "cannot end processes that leave their group or outlive a killed Pi. On Linux, install g++, make and " +
        "python3 and run `npm run install` in pi-tether's folder.",
    );
    return true;
  },
  build: () => succeeds("node-gyp", ["rebuild"]),
  // The tarball leaves out what only packing needs.
  prebuild: async () => (await import("./prebuild.js")).prebuild(process.env.ZIG),
};

process.exitCode = (await steps[process.argv[2]]()) ? 0 : 1;
