// Node's compile cache holds only a file's top level, and compiling the rest on first call is half of what we add to Pi's start.
const { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { createRequire, getCompileCacheDir, wrap } = require("node:module");
const { Script } = require("node:vm");

/** Like `require`, but where the compile cache is on, every function of the file is kept there. */
module.exports = function requireCompiled(filename) {
  const folder = getCompileCacheDir();
  if (!folder) return require(filename);
  // V8 takes any source of the right length for the one that it compiled.
  const { ino, ctimeMs } = statSync(filename);
  const stamp = Buffer.from(`\n${ino} ${ctimeMs}`);
  const source = wrap(readFileSync(filename).toString());
  const cache = `${folder}/launcher`;
  const script = restore(source, filename, cache, stamp) ?? compile(source, filename, cache, stamp);
  const loaded = { exports: {} };
  script.runInThisContext()(loaded.exports, createRequire(filename), loaded, filename);
  return loaded.exports;
};

function restore(source, filename, cache, stamp) {
  try {
    const saved = readFileSync(cache);
    // The stamp comes last, since V8 would copy code that is not aligned.
    if (!stamp.equals(saved.subarray(-stamp.length))) return undefined;
    const script = new Script(source, { filename, cachedData: saved.subarray(0, -stamp.length) });
    return script.cachedDataRejected ? undefined : script;
  } catch {
    return undefined;
  }
}

function compile(source, filename, cache, stamp) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-lazy");
  // With another offset, or V8 would hand back what `restore` has just compiled lazily.
  const script = new Script(source, { filename, columnOffset: 1 });
  setFlagsFromString("--lazy");
  const draft = `${cache}.${process.pid}`;
  try {
    writeFileSync(draft, Buffer.concat([script.createCachedData(), stamp]), { flush: true });
    renameSync(draft, cache);
  } catch {
    // Only the next start is slower. What was written must not keep a full disk full.
    if (existsSync(draft)) rmSync(draft);
  }
  return script;
}
