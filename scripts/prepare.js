// Builds dist for a checkout, a tarball or an install from git.
import { execSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { LIBRARIES } from "./libraries.js";
import { isCompiled, keepAsPrebuild } from "./prebuild.js";

const isInstalled = (name) => existsSync(`node_modules/${name}/package.json`);
// Standard output is left to `npm pack`, which prints the tarball's name there.
const sh = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

/** Installs a few of the devDependencies, in the versions of the lock file. All of them would bring a second Pi. */
function installOnly(names) {
  const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const dependencies = Object.fromEntries(names.map((name) => [name, devDependencies[name]]));
  const prefix = "node_modules/.bundler";
  mkdirSync(prefix, { recursive: true });
  writeFileSync(`${prefix}/package.json`, JSON.stringify({ dependencies }));
  copyFileSync("package-lock.json", `${prefix}/package-lock.json`);
  sh(`npm install --prefix ${prefix} --global=false --include=optional --ignore-scripts`);
  for (const name of names) {
    const link = `node_modules/${name}`;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(relative(dirname(link), `${prefix}/${link}`), link);
  }
}

// A global install from git or from a fresh clone runs this before any dependency is there.
if (!isInstalled("node-gyp-build")) {
  console.error(
    "pi-tether: npm cannot install this globally from git. In a clone, run `npm ci && npm pack`, then `npm install -g` the tarball.",
  );
  process.exit(1);
}
// `pi install <git URL>` leaves out devDependencies.
const missing = ["esbuild", ...LIBRARIES].filter((name) => !isInstalled(name));
if (missing.length > 0) installOnly(missing);
await import("./bundle.js");
// Nothing imports the clone that Pi makes, so it can do without types.
if (isInstalled("typescript")) sh("node scripts/bundle-types.js");
// npm packs a git dependency without build/, and npm 12 then runs no script that would compile it again.
const isBeingPacked = Boolean(process.env.npm_package_resolved);
if (isBeingPacked && !existsSync("prebuilds") && isCompiled(".")) keepAsPrebuild(".");
