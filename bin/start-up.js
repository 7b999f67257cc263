// The programs in this folder are CommonJS, since starting Node's ES module loader is a fifth of a short run.

/** Runs before anything that an old Node could not parse. */
exports.requireNode = (program) => {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return;
  console.error(`${program}: Node ${process.versions.node} is too old, so install Node 22.19 or newer, as Pi needs.`);
  process.exit(1);
};

/** Not in Node's default place, the temporary folder: a fenced command could leave code there for the operator to run. */
exports.cacheCompiledCode = () => {
  const { HOME, XDG_STATE_HOME } = process.env;
  const state = XDG_STATE_HOME || `${HOME}/.local/state`;
  if (state.startsWith("/")) require("node:module").enableCompileCache(`${state}/pi-tether/compile-cache`);
};
