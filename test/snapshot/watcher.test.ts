import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { Watcher } from "../../src/snapshot/watcher.ts";
import { unlessGone } from "../support/proc.ts";
import { createSandbox } from "../support/sandbox.ts";

const countQueues = () =>
  readdirSync("/proc/self/fd").filter((fd) =>
    unlessGone(() => readlinkSync(`/proc/self/fd/${fd}`))?.includes("inotify"),
  ).length;

test("watchers share one queue, and one that leaves takes no watch from another", () => {
  using box = createSandbox({ git: false, files: { a: "" } });
  const watchers = [new Watcher(box.workspace), new Watcher(box.workspace), new Watcher(box.workspace)];
  const [closed, narrowed, staying] = watchers;
  for (const watcher of watchers) watcher.add("");
  expect(countQueues()).toBe(1);

  closed.close();
  narrowed.remove("");
  box.write("a", "changed");
  expect(narrowed.take()).toEqual({ paths: new Map(), complete: true });
  expect(staying.take()).toEqual({ paths: new Map([["a", true]]), complete: true });

  narrowed.close();
  staying.close();
  expect(countQueues()).toBe(0);
});

test("the keeper that closes the queue ends, and is reaped", async () => {
  using box = createSandbox({ git: false });
  const children = () => readFileSync("/proc/thread-self/children", "utf8").match(/\d+/g) ?? [];
  const watcher = new Watcher(box.workspace);
  watcher.add("");
  const before = children();
  watcher.close();
  const closers = children().filter((pid) => !before.includes(pid));
  expect(closers).toHaveLength(1);
  await expect.poll(children, { timeout: 10_000 }).not.toContain(closers[0]);
});
