import { execFileSync, spawnSync } from "node:child_process";
import { afterEach, expect, test, vi } from "vitest";
import { headCommit, headRef } from "../../src/git/head.ts";
import { readObjects } from "../../src/git/objects.ts";
import { findRepository } from "../../src/git/repository.ts";
import { valuesOf } from "../../src/git/settings.ts";
import { gitSetup } from "../../src/git/setup.ts";
import { programPath } from "../support/needs.ts";
import { createSandbox } from "../support/sandbox.ts";

afterEach(() => vi.unstubAllEnvs());

/** An answer is kept only once the files behind it are a moment old. */
const untilRepeated = (ask) =>
  vi.waitFor(async () => {
    const first = await ask();
    expect(await ask()).toBe(first);
  }, 10_000);

test.each([
  ["the repository's file", "", "git config a.b new"],
  ["a new file under XDG", "", "mkdir -p ~/.config/git; git config -f ~/.config/git/config a.b new"],
  ["the system's file", "", "git config -f ~/system a.b new"],
  ["an include that was missing", "git config include.path ../more", "git config -f more a.b new"],
  ["a new config.worktree", "git config extensions.worktreeConfig true", "git config --worktree a.b new"],
  ["another branch", "git config includeIf.onbranch:b.path b; git config -f .git/b a.b new", "git switch -qc b"],
  ["a new repository on the way up", "", "git init -q src; git -C src config a.b new"],
])("settings are kept until a change by %s", async (_name, before, change) => {
  using box = createSandbox({ files: { "src/deep/a": "" } });
  vi.stubEnv("GIT_CONFIG_SYSTEM", `${box.home}/system`);
  const sh = (script) => execFileSync("bash", ["-ec", script], { cwd: box.workspace, env: box.env });
  const ask = () => gitSetup({ cwd: box.path("src/deep"), home: box.home });
  sh(before);
  await untilRepeated(ask);
  expect(valuesOf((await ask()).settings, "a.b")).toEqual([]);
  sh(change);
  expect(valuesOf((await ask()).settings, "a.b")).toEqual(["new"]);
});

/** Reftable came with git 2.45, so it is tried wherever the machine's git has it. */
const hasReftable = String(spawnSync("git", ["init", "-h"]).stdout).includes("ref-format");
const FORMATS = ["--object-format=sha1", "--object-format=sha256", ...(hasReftable ? ["--ref-format=reftable"] : [])];

test.each(FORMATS)("HEAD follows git, which is not started while nothing changes (%s)", async (flag) => {
  using box = createSandbox({ git: false });
  box.git("init", "-q", flag);
  const repository = findRepository(box.workspace);
  // The commit first, since its answer brings the branch's with it.
  const head = () => [headCommit(repository), headRef(repository)].reverse();
  const counter = `#!/bin/sh\necho >>${box.home}/runs\nexec ${programPath("git")} "$@"\n`;
  box.write("../bin/git", counter, 0o755);
  vi.stubEnv("PATH", `${box.home}/bin:${process.env.PATH}`);
  const runsAfterAsking = () => head() && box.read("../runs").length;
  expect(head()).toEqual(["refs/heads/main", undefined]);
  for (const [step, ref] of [
    ["commit --allow-empty -m one", "refs/heads/main"],
    ["pack-refs --all", "refs/heads/main"],
    ["commit --allow-empty -m two", "refs/heads/main"],
    ["switch -c side HEAD~", "refs/heads/side"],
    ["switch --detach main", undefined],
    ["update-ref refs/tags/HEAD side", undefined],
    ["switch main", "refs/heads/main"],
  ]) {
    await untilRepeated(runsAfterAsking);
    box.git(...step.split(" "));
    expect(head(), step).toEqual([ref, box.git("rev-parse", "HEAD").trim()]);
  }
});

test("objects come whole, and a missing one is left out", async () => {
  using box = createSandbox({ files: { empty: "", odd: "0000 blob 3\n\n" } });
  const objects = await readObjects(["HEAD:odd", "HEAD:not there", "HEAD:empty"], { cwd: box.workspace });
  expect(objects.map(({ content }) => String(content))).toEqual(["0000 blob 3\n\n", ""]);
});
