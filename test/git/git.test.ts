import { existsSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { decodeName, encodeName, onDisk } from "../../src/common/file-names.ts";
import { ignoredPaths } from "../../src/git/ignored.ts";
import { findRepository } from "../../src/git/repository.ts";
import { git } from "../../src/git/run.ts";
import { gitStatus } from "../../src/git/status.ts";
import { seededRandom } from "../support/random.ts";
import { createSandbox } from "../support/sandbox.ts";

test.for(["native", "portable"])("reading runs no repository code and leaves the index (%s)", async (backend) => {
  using box = createSandbox({ files: { "a.txt": "a\n", ".gitattributes": "*.txt filter=x=y.z diff=d\n" } });
  const spy = box.write("../spy", `#!/bin/sh\necho spy-ran >&2; touch ${box.home}/ran; cat\n`, 0o755);
  for (const key of ["core.fsmonitor", "filter.x=y.z.clean", "diff.d.textconv", "diff.external"])
    box.git("config", key, spy);
  box.git("config", "filter.x=y.z.required", "true");
  box.write("a.txt", "b\n");
  utimesSync(box.path(".gitattributes"), 1, 1);
  const index = readFileSync(box.path(".git/index"));
  const options = { cwd: box.workspace, env: { ...box.env, GIT_DIR: "/nowhere" } };
  process.env.PI_TETHER_BACKEND = backend;
  const status = await gitStatus(options);
  const diff = await git(["diff"], options);
  delete process.env.PI_TETHER_BACKEND;
  expect(status.entries).toEqual([{ code: " M", path: "a.txt" }]);
  expect(diff.stdout).toContain("+b");
  expect(`${status.stderr}${diff.stderr}`).toBe("");
  expect(existsSync(`${box.home}/ran`)).toBe(false);
  expect(readFileSync(box.path(".git/index"))).toEqual(index);
  box.git("status");
  expect(existsSync(`${box.home}/ran`)).toBe(true);
});

test("status gives renames, literal paths and names that are not UTF-8", async () => {
  using box = createSandbox({ files: { old: "content\n" } });
  box.git("mv", "old", "new\nname");
  box.write("*", "");
  writeFileSync(onDisk(box.path("caf\udce9")), "");
  expect((await gitStatus({ cwd: box.workspace })).entries).toEqual([
    { code: "R ", path: "new\nname", from: "old" },
    { code: "??", path: "*" },
    { code: "??", path: "caf\udce9" },
  ]);
  expect((await gitStatus({ cwd: box.workspace, paths: ["*"] })).entries).toEqual([{ code: "??", path: "*" }]);
  expect(await gitStatus({ cwd: box.workspace, timeoutMs: 0 })).toMatchObject({ failure: "timeout", entries: [] });
});

test("finds a worktree from below, linked or not, and passes over an empty .git", () => {
  using box = createSandbox({ files: { "src/a": "" } });
  box.write("src/.git/stray", "");
  box.git("worktree", "add", "-q", "../linked");
  const commonDir = box.path(".git");
  expect(findRepository(box.path("src/missing"))).toEqual({ root: box.workspace, gitDir: commonDir, commonDir });
  expect(findRepository(box.path("../linked/src"))).toEqual({
    root: box.path("../linked"),
    gitDir: `${commonDir}/worktrees/linked`,
    commonDir,
  });
  expect(findRepository(box.home)).toBeUndefined();
});

test("tells which paths are ignored", async () => {
  using box = createSandbox({ files: { "tracked.log": "", "src/a": "" } });
  box.write(".gitignore", "*.log\n!keep.log\nout/\n");
  symlinkSync("src", box.path("link"));
  const paths = ["a.log", "keep.log", "link/b.log", "tracked.log", ":c.log", "out/", "src/a", box.path("out/x")];
  expect([...(await ignoredPaths(paths, { cwd: box.workspace }))]).toEqual(["a.log", ":c.log", "out/", paths.at(-1)]);
  await expect(ignoredPaths(["a"], { cwd: box.home })).rejects.toThrow("not a git repository");
});

test("any bytes survive as a name", () => {
  const random = seededRandom(1);
  const pieces = [
    ...["a", "é", "𐂀", "\ufffd"].map((text) => Buffer.from(text)),
    ...[0x80, 0xc3, 0xed, 0xff].map((byte) => Buffer.of(byte)),
  ];
  for (let round = 0; round < 500; round++) {
    const bytes = Buffer.concat(Array.from({ length: 6 }, () => random.pick(pieces)));
    expect(encodeName(decodeName(bytes))).toEqual(bytes);
  }
});
