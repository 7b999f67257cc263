// Fills prebuilds/. With ZIG, every target, held to the floor. Without, this machine alone, with whatever glibc it has.
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { GLIBC_FLOOR, glibcNeededBy, isAboveFloor } from "./glibc.js";
import { formatNotices, noticeOf } from "./notices.js";
import { succeeds } from "./toolchain.js";

const PROGRAMS = ["tether-keeper", "tether-broker"];

/** Musl comes last, so that its keeper and broker, which are static and serve both, are the ones that stay. */
const crossTargets = (zig) =>
  Object.entries({ x64: "x86_64", arm64: "aarch64" }).flatMap(([arch, cpu]) =>
    Object.entries({ glibc: `gnu.${GLIBC_FLOOR}`, musl: "musl" }).map(([libc, abi]) => {
      const compiler = `${zig} c++ -target ${cpu}-linux-${abi}`;
      // Unless it is told otherwise, Zig links in a sanitizer's runtime.
      const linker = `${compiler} -fno-sanitize=undefined ${resolve("scripts/no-demangler.cc")}`;
      return { arch, libc, env: { CXX: compiler, LINK: linker } };
    }),
  );

const thisMachine = () => ({
  arch: process.arch,
  libc: process.report.getReport().header.glibcVersionRuntime ? "glibc" : "musl",
});

export const isCompiled = (folder) =>
  ["tether.node", ...PROGRAMS].every((name) => existsSync(join(folder, "build/Release", name)));

/** Copies what node-gyp built in a folder to where node-gyp-build looks for it. */
export function keepAsPrebuild(folder, { arch, libc } = thisMachine()) {
  const target = `prebuilds/linux-${arch}`;
  mkdirSync(target, { recursive: true });
  copyFileSync(join(folder, "build/Release/tether.node"), `${target}/pi-tether.${libc}.node`);
  for (const name of PROGRAMS) {
    copyFileSync(join(folder, "build/Release", name), `${target}/${name}`);
  }
}

/** Works in a copy, since it would leave another machine's code in build/, which is loaded first. */
function prebuildFor(target) {
  const copy = mkdtempSync(join(tmpdir(), "pi-tether-"));
  try {
    for (const name of ["binding.gyp", "native", "package.json"]) cpSync(name, join(copy, name), { recursive: true });
    symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
    const env = { ...target.env, LDFLAGS: "-s" };
    if (!succeeds("node-gyp", ["rebuild", `--arch=${target.arch}`], { cwd: copy, env })) return false;
    keepAsPrebuild(copy, target);
    return true;
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** Names each prebuilt file that needs a newer glibc than the floor. */
function holdsGlibcFloor() {
  const files = readdirSync("prebuilds", { recursive: true }).filter((name) => /tether/.test(name));
  const needs = files.map((name) => [name, glibcNeededBy(join("prebuilds", name))]);
  const tooNew = needs.filter(([, version]) => isAboveFloor(version));
  for (const [name, version] of tooNew)
    console.warn(`pi-tether: ${name} needs glibc ${version}, above the floor of ${GLIBC_FLOOR} for a release.`);
  return tooNew.length === 0;
}

/** Zig links musl in. It also links LLVM's C++ runtime, whose licence asks for no notice in compiled code. */
function writeNotices(zig) {
  const [, libraries] = execFileSync(zig, ["env"], { encoding: "utf8" }).match(/lib_dir"? ?[=:] "(.*)"/);
  const musl = ["musl", readFileSync(join(libraries, "libc/musl/COPYRIGHT"), "utf8")];
  writeFileSync("prebuilds/NOTICES.txt", formatNotices([musl, noticeOf("node_modules/node-addon-api")]));
}

export function prebuild(zig) {
  rmSync("prebuilds", { recursive: true, force: true });
  if (!zig && process.platform !== "linux") return true;
  const targets = zig ? crossTargets(zig) : [thisMachine()];
  if (!targets.every(prebuildFor)) return false;
  if (zig) writeNotices(zig);
  return holdsGlibcFloor() || !zig;
}
