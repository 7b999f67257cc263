import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

// Given the headers that come with Node, node-gyp downloads nothing.
const nodeFolder = join(dirname(process.execPath), "..");
const hasHeaders = existsSync(join(nodeFolder, "include/node/node_api.h"));
const defaults = { JOBS: "max", ...(hasHeaders && { npm_config_nodedir: nodeFolder }), ...process.env };

/** Runs a build tool. Standard output is left to `npm pack`, which prints the tarball's name there. */
export const succeeds = (program, args = [], { cwd, env } = {}) =>
  spawnSync(program, args, { cwd, env: { ...defaults, ...env }, stdio: ["ignore", 2, 2] }).status === 0;
