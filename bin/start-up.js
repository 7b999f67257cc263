// The programs in this folder are CommonJS, since starting Node's ES module loader is a fifth of a short run.

/** Runs before anything that an old Node could not parse. */
exports.requireNode = (program) => {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return;
  console.error(`${program}: Node ${process.versions.node} is too old, so install Node 22.19 or newer, as Pi needs.`);
  process.exit(1);
};

const { HOME, XDG_STATE_HOME } = process.env;
/** Not Node's default, the temporary folder: a fenced command could leave code there for the operator to run. */
const CACHE = `${XDG_STATE_HOME || `${HOME}/.local/state`}/pi-tether/compile-cache`;

exports.cacheCompiledCode = () => {
  if (CACHE.startsWith("/")) require("node:module").enableCompileCache(CACHE);
};
