import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { relative } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SecretFiles } from "../../src/secrets/secret-files.ts";
import { Watcher } from "../../src/snapshot/watcher.ts";
import { findNative } from "../../src/supervisor/native/addon.ts";
import { createSandbox } from "../support/sandbox.ts";

vi.mock("node:fs", { spy: true });

const withEvents = { skip: typeof findNative() === "string" };

function follow({ workspace }) {
  const files = new SecretFiles(workspace, [], () => {});
  const watcher = new Watcher(workspace);
  onTestFinished(() => watcher.close());
  files.follow(watcher);
  function foundAfter(script: string, folderCount?: number) {
    execFileSync("sh", ["-ec", script], { cwd: workspace });
    files.refresh(folderCount);
    return [...files.texts.keys()].map((path) => relative(workspace, path)).sort();
  }
  return { watcher, foundAfter };
}

test("looks only at the folders that have changed", withEvents, () => {
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`f${at}/deep/a`, ""]));
  using sandbox = createSandbox({ git: false, files });
  const { foundAfter } = follow(sandbox);
  vi.mocked(statSync).mockClear();
  expect(foundAfter("echo A=1 > f99/deep/.env")).toEqual(["f99/deep/.env"]);
  expect(vi.mocked(statSync).mock.calls.length).toBeLessThan(10);
});

test("finds files in folders that are made, moved and replaced", withEvents, () => {
  using sandbox = createSandbox({ git: false, files: { "a/b/c/keep": "" } });
  const { foundAfter } = follow(sandbox);
  expect(foundAfter("mv a z; touch z/b/c/.env", 1)).toEqual(["z/b/c/.env"]);
  expect(foundAfter("mv z a", 1)).toEqual(["a/b/c/.env"]);
  expect(foundAfter("mv a ../away; mkdir -p a/b/c/d; touch a/b/c/d/.env", 1)).toEqual(["a/b/c/d/.env"]);
  expect(foundAfter("rm -r a; mkdir -p a/b/c", 1)).toEqual([]);
  expect(foundAfter("touch a/b/c/.env.local", 1)).toEqual(["a/b/c/.env.local"]);
});

test("looks everywhere when events were lost, or the watcher has given up", withEvents, () => {
  using sandbox = createSandbox({ git: false, files: { "a/b/keep": "" } });
  const { watcher, foundAfter } = follow(sandbox);
  sandbox.write("a/b/.env", "");
  watcher.take();
  watcher.onEventsLost();
  expect(foundAfter("true", 1)).toEqual(["a/b/.env"]);
  watcher.close();
  expect(foundAfter("touch a/.env")).toEqual(["a/.env", "a/b/.env"]);
});

test("says so when there are more folders than it looks at", () => {
  using sandbox = createSandbox({ git: false });
  const files = new SecretFiles(sandbox.workspace, [], () => {});
  files.refresh();
  expect([...files.gaps]).toEqual([]);
  execFileSync("sh", ["-ec", "seq 20000 | xargs mkdir"], { cwd: sandbox.workspace });
  files.refresh(1);
  expect([...files.gaps]).toEqual([expect.stringContaining("first 20,000 folders")]);
});
