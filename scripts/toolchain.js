import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

// Given headers, node-gyp downloads nothing. Those of any Node serve, since the addon uses Node-API.
const headers = [
  join(dirname(process.execPath), ".."),
  resolve(`node_modules/node/node_modules/node-linux-${process.arch}`),
].find((prefix) => existsSync(join(prefix, "include/node/node_api.h")));
const defaults = { JOBS: "max", ...(headers && { npm_config_nodedir: headers }), ...process.env };

/** Runs a build tool. Standard output is left to `npm pack`, which prints the tarball's name there. */
export const succeeds = (program, args = [], { cwd, env } = {}) =>
  spawnSync(program, args, { cwd, env: { ...defaults, ...env }, stdio: ["ignore", 2, 2] }).status === 0;
