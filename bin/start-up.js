// The programs in this folder are CommonJS, since starting Node's ES module loader is a fifth of a short run.

const LOWEST_NODE = 26;
const isNodeTooOld = Number.parseInt(process.versions.node, 10) < LOWEST_NODE;
const TOO_OLD = `Node ${process.versions.node} is too old, so install Node ${LOWEST_NODE} or newer.`;

/** Runs before anything that an old Node could not parse. */
exports.exitIfNodeIsTooOld = (program) => {
  if (!isNodeTooOld) return;
  console.error(`${program}: ${TOO_OLD}`);
  process.exit(1);
};

/** Loads a bundle, or throws on an old Node. Pi runs on one, and the bundle could fail there in the middle of a call. */
exports.requireBundle = (name) => {
  if (isNodeTooOld) throw new Error(`pi-tether: ${TOO_OLD}`);
  return require(`../dist/${name}.cjs`);
};

const { HOME, XDG_STATE_HOME } = process.env;
/** Not Node's default, the temporary folder: a fenced command could leave code there for the operator to run. */
const CACHE = `${XDG_STATE_HOME || `${HOME}/.local/state`}/pi-tether/compile-cache`;

exports.cacheCompiledCode = () => {
  if (CACHE.startsWith("/")) require("node:module").enableCompileCache(CACHE);
};
