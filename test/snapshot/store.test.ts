import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { addPoint, listPoints } from "../../src/snapshot/journal.ts";
import { storeFolder } from "../../src/snapshot/layout.ts";
import { prune } from "../../src/snapshot/prune.ts";
import { compareWithPoint, restore } from "../../src/snapshot/restore.ts";
import { finish } from "../../src/snapshot/steps.ts";
import { trackWorktree } from "../../src/snapshot/tracker.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

let box;
beforeEach(() => {
  box = createSandbox({ git: false });
  vi.stubEnv("XDG_STATE_HOME", `${box.home}/state`);
});
afterEach(() => {
  vi.unstubAllEnvs();
  box[Symbol.dispose]();
});

const MIB = 2 ** 20;
const labels = () => listPoints(box.workspace).map(({ label }) => label);
const storeMiB = () => Math.floor(Number.parseInt(String(execFileSync("du", ["-sk", storeFolder()])), 10) / 1024);
const restoreAll = async (point) => expect((await restore(point, await compareWithPoint(point))).failed).toEqual([]);

async function session(label: string) {
  box.write("own", Buffer.alloc(MIB, label));
  const tracker = trackWorktree(box.workspace);
  await tracker.savePoint(label);
  return tracker;
}

test("is private, shares equal content, and drops the oldest for size and age but never what is in use", async () => {
  box.write("shared", Buffer.alloc(2 * MIB + 1, "s"));
  for (const label of ["a", "b", "c"]) (await session(label)).release();
  const live = await session("d");
  expect(fs.statSync(`${box.home}/state/pi-tether/snapshots`).mode & 0o777).toBe(0o700);
  expect(storeMiB()).toBe(6);
  finish(prune({ ageMs: Infinity, bytes: 4.5 * MIB }));
  expect([labels(), storeMiB()]).toEqual([["d", "c"], 4]);
  finish(prune({ ageMs: -1, bytes: Infinity }));
  expect([labels(), storeMiB()]).toEqual([["d"], 3]);
  finish(prune({ ageMs: -1, bytes: 0 }));
  fs.rmSync(box.workspace, { recursive: true });
  await restoreAll(listPoints(box.workspace)[0]);
  expect(fs.readFileSync(box.path("shared")).equals(Buffer.alloc(2 * MIB + 1, "s"))).toBe(true);
  live.release();
});

test("the latest loss outlasts the bound on size", async () => {
  for (const label of ["a", "b"]) {
    (await session(label)).release();
    addPoint({ ...listPoints(box.workspace)[0], kind: "loss", label: `lost to ${label}`, only: ["own"] });
  }
  (await session("c")).release();
  finish(prune({ ageMs: Infinity, bytes: 0 }));
  expect(labels()).toEqual(["lost to b", "b"]);
});

test("copies git's objects when the store is on another file system", async () => {
  using elsewhere = fs.mkdtempDisposableSync("/dev/shm/pi-tether-");
  vi.stubEnv("XDG_STATE_HOME", elsewhere.path);
  box.write("clean", "clean");
  for (const args of ["init -q", "add -A", "commit -qm first", "gc -q"]) box.git(...args.split(" "));
  (await session("a")).release();
  fs.rmSync(box.workspace, { recursive: true });
  await restoreAll(listPoints(box.workspace)[0]);
  expect([box.read("clean"), box.git("fsck"), box.git("status", "-s")]).toEqual(["clean", "", "?? own\n"]);
});

test("links git's objects, and does not copy what they hold", async () => {
  box.write("large", randomBytes(40 * MIB));
  for (const args of ["init -q", "config core.compression 0", "add -A", "commit -qm large"])
    box.git(...args.split(" "));
  (await session("a")).release();
  const [, mebibytes] = String(execFileSync("du", ["-sm", box.workspace, storeFolder()])).match(/^\d+/gm);
  expect(Number(mebibytes)).toBeLessThan(4);
});

test("every listed point is whole when writers that share the store are killed while it is pruned", async () => {
  const script = `
    const { trackWorktree } = await import("${repository}/src/snapshot/tracker.ts");
    const { writeFileSync } = await import("node:fs");
    const tracker = trackWorktree(process.cwd());
    for (let round = 0; round < 5000; round++) {
      for (const name of ["a", "b"]) writeFileSync(name, String(round % 7).repeat(20_000));
      await tracker.savePoint(String(round % 7));
    }`;
  const roots = ["one", "two", "three"].map(box.path);
  await Promise.all(
    roots.map(async (cwd, at) => {
      fs.mkdirSync(cwd);
      const writer = spawn(process.execPath, ["--input-type=module", "-e", script], { cwd, timeout: 60_000 });
      await until(() => finish(prune()) ?? listPoints(cwd).length > 10 + at);
      writer.kill("SIGKILL");
      await once(writer, "close");
    }),
  );
  for (const point of roots.flatMap((root) => listPoints(root).slice(0, 10))) {
    await restoreAll(point);
    expect(box.read(`${point.root}/a`) + box.read(`${point.root}/b`)).toBe(point.label.repeat(40_000));
  }
});
