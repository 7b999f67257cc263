import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { Mappings } from "../../src/snapshot/mappings.ts";
import { finish } from "../../src/snapshot/steps.ts";
import { createSandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const OBEYS = `
import ctypes, mmap, sys
def mapped(path, prot=mmap.PROT_READ | mmap.PROT_WRITE):
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_void_p
    with open(path, "r+b") as file: return ctypes.c_void_p(libc.mmap(None, 4, prot, mmap.MAP_SHARED, file.fileno(), 0))
for line in sys.stdin:
    exec(line)
    print(flush=True)`;

/** A process that works outside the tree. It runs each line of Python that it is given. */
function startPython(cwd: string) {
  const python = spawn("python3", ["-c", OBEYS], { cwd, timeout: 60_000 });
  onTestFinished(() => void python.kill());
  return async (line: string) => {
    python.stdin.write(`${line}\n`);
    await once(python.stdout, "data");
  };
}

function looked(mappings: Mappings, { atAll }: { atAll: boolean }): string[] {
  finish(mappings.look(atAll));
  return [...mappings.paths];
}

test("a process that starts between two looks is seen, and so is its next mapping", async () => {
  using box = createSandbox({ git: false, files: { one: "0000", two: "0000" } });
  const mappings = new Mappings(box.workspace);
  expect(looked(mappings, { atAll: false })).toEqual([]);
  const run = startPython(box.home);
  await run(`mapped("${box.path("one")}")`);
  expect(looked(mappings, { atAll: false })).toEqual(["one"]);
  await run(`mapped("${box.path("two")}")`);
  expect(looked(mappings, { atAll: false }).sort()).toEqual(["one", "two"]);
});

test("processes that have ended hide none that lives, and one that ends takes its mappings along", async () => {
  using box = createSandbox({ git: false, files: { one: "0000" } });
  const mappings = new Mappings(box.workspace);
  looked(mappings, { atAll: false });
  spawnSync("true");
  expect(looked(mappings, { atAll: false })).toEqual([]);
  const run = startPython(box.home);
  await run(`mapped("${box.path("one")}")`);
  spawnSync("true");
  expect(looked(mappings, { atAll: false })).toEqual(["one"]);
  await run("print(flush=True); sys.exit()");
  await until(() => looked(mappings, { atAll: false }).length === 0);
});

test.for([
  ["a mapping of the same size", 'mapped("other")', 'libc.munmap(old, 4); ctypes.memset(mapped("FILE"), 49, 4)'],
  ["a mapping that is made writable", 'mapped("FILE", mmap.PROT_READ)', "libc.mprotect(old, 4, 3)"],
])("a sweep finds %s in a far-off process that it has seen before", async ([, first, then]) => {
  using box = createSandbox({ git: false, files: { file: "0000", "../other": "0000" } });
  const run = startPython(box.home);
  await run(`libc = ctypes.CDLL(None); old = ${first.replace("FILE", box.path("file"))}`);
  const mappings = new Mappings(box.workspace);
  expect([looked(mappings, { atAll: false }), looked(mappings, { atAll: true })]).toEqual([[], []]);
  await run(then.replace("FILE", box.path("file")));
  expect(looked(mappings, { atAll: true })).toEqual(["file"]);
});
