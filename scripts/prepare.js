// Builds dist for a checkout, a tarball or an install from git.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";

const isInstalled = (name) => existsSync(`node_modules/${name}/package.json`);
// Standard output is left to `npm pack`, which prints the tarball's name there.
const sh = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

// A global install from git or from a fresh clone runs this before any dependency is there.
if (!isInstalled("zod")) {
  console.error(
    "pi-tether: npm cannot install this globally from git. In a clone, run `npm ci && npm pack`, then `npm install -g` the tarball.",
  );
  process.exit(1);
}
// `pi install <git URL>` leaves out devDependencies. It alone needs the bundler, so it alone fetches it.
if (!isInstalled("esbuild")) {
  const { esbuild } = JSON.parse(readFileSync("package.json", "utf8")).devDependencies;
  const prefix = "node_modules/.bundler";
  mkdirSync(prefix, { recursive: true });
  sh(`npm install esbuild@${esbuild} --prefix ${prefix} --global=false --include=optional --ignore-scripts --no-save`);
  symlinkSync(".bundler/node_modules/esbuild", "node_modules/esbuild");
}
await import("./bundle.js");
// Nothing imports the clone that Pi makes, so it can do without types.
if (isInstalled("typescript")) sh("tsc --noCheck");
