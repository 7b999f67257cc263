import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { isGitPath } from "../../src/snapshot/git-files.ts";
import { listPoints } from "../../src/snapshot/journal.ts";
import { compareWithPoint, restore } from "../../src/snapshot/restore.ts";
import { Saver } from "../../src/snapshot/saver.ts";
import { trackWorktree } from "../../src/snapshot/tracker.ts";
import { Watcher } from "../../src/snapshot/watcher.ts";
import { seededRandom } from "../support/random.ts";
import { createSandbox } from "../support/sandbox.ts";
import { changeAtRandom, treeOf } from "./trees.ts";

afterEach(() => vi.unstubAllEnvs());

function track(box, root = box.workspace) {
  const tracker = trackWorktree(root);
  onTestFinished(() => tracker.release());
  const sh = (script: string) => execFileSync("sh", ["-ec", script], { cwd: root, env: box.env, encoding: "utf8" });
  const changedBy = async (script: string) => {
    const mark = await tracker.mark();
    sh(script);
    return (await tracker.changesSince(mark)).map(({ path }) => path).filter((path) => !isGitPath(path));
  };
  return { tracker, sh, changedBy };
}

async function restoreAll(point) {
  const result = await restore(point, await compareWithPoint(point));
  expect(result.failed).toEqual([]);
  return listPoints(point.root).find(({ id }) => id === result.id);
}

const cases = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].map((seed) => ({
  seed,
  git: seed % 2 === 0,
  watched: seed % 3 > 0,
}));
test.for(cases)("any point gives its tree, and loses nothing later: %o", async ({ seed, git, watched }) => {
  using box = createSandbox({ git });
  const [root, random] = [box.workspace, seededRandom(seed)];
  if (!watched) vi.stubEnv("PI_TETHER_BACKEND", "portable");
  const { tracker, sh } = track(box);
  const commit = () => git && sh("git add -A; git commit -q --allow-empty -m more");
  changeAtRandom(root, random, 60);
  commit();
  const saved = [];
  for (let round = 0; round < 8; round++) {
    const { point, problem } = await tracker.savePoint("test");
    expect(problem).toBeUndefined();
    saved.push({ point, tree: treeOf(root), head: git && box.git("rev-parse", "HEAD") });
    changeAtRandom(root, random, 10);
    if (round % 3 === 0) commit();
  }
  if (seed % 4 === 0) sh("rm -rf .git");
  for (let round = 0; round < 6; round++) {
    const { point, tree, head } = random.pick(saved);
    const later = treeOf(root);
    const replaced = await restoreAll(point);
    expect(treeOf(root)).toEqual(tree);
    if (git) expect(sh("git fsck --no-dangling --no-progress; git rev-parse HEAD")).toBe(head);
    if (replaced) await restoreAll(replaced);
    expect(treeOf(root)).toEqual(later);
    changeAtRandom(root, random, 5);
    saved.push({ ...(await tracker.savePoint("test")), tree: treeOf(root), head: undefined });
    if (git) saved.pop();
  }
});

test("reports exactly what changed, with the content before", async () => {
  using box = createSandbox({ files: { "src/a": "committed", "src/b": "b", "src/c": "c", ".gitignore": "out/\n" } });
  const { tracker, sh, changedBy } = track(box);
  const mark = await tracker.mark();
  sh("echo new >src/a; touch src/b; mkdir out; echo x >out/x; rm -rf .git");
  const changes = (await tracker.changesSince(mark)).filter(({ path }) => !isGitPath(path));
  expect(changes.map(({ path }) => path)).toEqual(["src/a"]);
  expect(String(await tracker.read(changes[0].before))).toBe("committed");
  await tracker.putBack(changes, "test");
  expect(box.read("src/a")).toBe("committed");
  expect(await changedBy("ln src/b ../b; echo more >>../b")).toEqual(["src/b"]);
  const mapped = `python3 -c 'import mmap; f = open("src/c", "r+b"); mmap.mmap(f.fileno(), 0)[:1] = b"C"'`;
  expect(await changedBy(mapped)).toEqual(["src/c"]);
  expect(await changedBy("mv src lib; mv lib src; mkdir -p x/y; echo z >x/y/z")).toEqual(["x", "x/y", "x/y/z"]);
  expect(await changedBy("mv x w; echo more >>w/y/z")).toHaveLength(6);
  expect(await changedBy("echo again >>w/y/z")).toEqual(["w/y/z"]);
});

test("misses nothing when the kernel's queue overflows", async () => {
  using box = createSandbox({ git: false, files: { a: "", b: "", "deep/c": "" } });
  const queued = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  const flood = `i=0; while [ $i -lt ${queued / 2} ]; do : >a; : >b; i=$((i+1)); done; echo late >deep/c`;
  expect(await track(box).changedBy(flood)).toEqual(["deep/c"]);
});

test("covers what git does not ignore, as rules and the index change", async () => {
  const files = {
    ".gitignore": "\ufeff*.log\r\nbuild/\r\n/top\r\n!keep.log\r\ndocs/**/gen\r\n\\#hash\r\n?\r\nvoilà\r\n",
    "s[u]b/.gitignore": "!build/\n/only\nany\n!*.log\nx/y\n",
  };
  using box = createSandbox({ files });
  const names = [
    "a.log",
    "A.LOG",
    "keep.log",
    "build/o",
    "top",
    "only",
    "any",
    "x/y",
    "docs/p/gen",
    "#hash",
    "mine",
    "é",
    "voilà",
  ];
  for (const folder of ["", "s[u]b/", "s[u]b/in/", "other/"]) for (const name of names) box.write(folder + name, name);
  const { tracker, changedBy } = track(box);
  const expectAgreement = async () => {
    await tracker.mark();
    const covered = tracker.paths().filter((path) => fs.statSync(box.path(path)).isFile());
    expect([...covered].sort()).toEqual(
      box.git("ls-files", "-zco", "--exclude-standard").split("\0").slice(0, -1).sort(),
    );
  };
  await expectAgreement();
  await changedBy("git add -f build/o; echo mine >>.git/info/exclude; echo 'a.log' >'s[u]b/in/.gitignore'");
  await expectAgreement();
  expect(await changedBy("echo x >>build/o; echo x >build/p")).toEqual(["build/o"]);
});

test("restoring leaves files that were ignored, even when the rules were destroyed", async () => {
  using box = createSandbox({ files: { ".gitignore": ".env\nnode_modules\n" } });
  for (const path of [".env", "node_modules/x/index.js"]) box.write(path, "ignored");
  const { tracker, sh } = track(box);
  const { point } = await tracker.savePoint("test");
  const tree = treeOf(box.workspace);
  sh("rm .gitignore");
  await restoreAll(point);
  expect(treeOf(box.workspace)).toEqual(tree);
});

test.for([
  ["is deleted", "rm -rf .git ./*"],
  ["has every file emptied", "chmod -R u+w .; find . -type f -exec truncate -s0 {} +"],
  ["is begun anew", "rm -rf .git; git init -q; git commit -q --allow-empty -m other"],
])("brings back a repository that %s", async ([, harm]) => {
  using box = createSandbox({
    files: { ".gitattributes": "*.bat eol=crlf\n", "a.bat": "a\r\n", "sub/clean": "clean" },
  });
  const { tracker, sh } = track(box);
  sh("git gc -q; echo stashed >>sub/clean; git stash -q; echo staged >s; git add s; git init -q in; echo i >in/i");
  sh("cd in; git add i; git commit -qm inner");
  const describe = () => [
    treeOf(box.workspace, /\.git$/),
    sh("git fsck --no-dangling --no-progress; git status -s; git stash list; git log; git -C in log"),
  ];
  const before = describe();
  const untouched = treeOf(box.workspace, /^$/);
  const { point } = await tracker.savePoint("test");
  expect(treeOf(box.workspace, /^$/)).toEqual(untouched);
  sh(harm);
  await restoreAll(point);
  expect(describe()).toEqual(before);
});

test.for(["truncate -s0", "truncate -s3"])("a save during a restore keeps objects mended after %s", async (harm) => {
  using box = createSandbox({ files: { clean: "clean" } });
  const { tracker, sh } = track(box);
  const { point } = await tracker.savePoint("test");
  sh(`rm clean; chmod -R u+w .git; find .git/objects -type f -exec ${harm} {} +`);
  const changes = await compareWithPoint(point);
  await tracker.mark();
  const { failed } = await restore(point, changes);
  expect(failed).toEqual([]);
  expect(box.read("clean")).toBe("clean");
});

test("a linked worktree gets its branch back, and does not rewind the others", async () => {
  using box = createSandbox({ files: { a: "a" } });
  box.git("worktree", "add", "-q", "../linked");
  const { tracker, sh } = track(box, box.path("../linked"));
  sh("echo b >b; git add b; git commit -qm mine");
  const { point } = await tracker.savePoint("test");
  sh("git reset -q --hard HEAD~");
  box.git("commit", "-q", "--allow-empty", "-m", "theirs");
  await restoreAll(point);
  expect(sh("git log -1 --format=%s; git status -s; cat b")).toBe("mine\nb\n");
  expect(box.git("log", "-1", "--format=%s")).toBe("theirs\n");
});

test("says why a tree cannot be saved, and recovers", async () => {
  using box = createSandbox({ files: { a: "a" } });
  const { tracker, sh } = track(box);
  sh("truncate -s 3G huge");
  expect((await tracker.savePoint("test")).problem).toMatch(/3.0 GiB to save and the limit is 2.0 GiB \(huge\)/);
  sh("echo huge >.gitignore");
  expect((await tracker.savePoint("test")).problem).toBeUndefined();
  fs.rmSync(`${process.env.HOME}/.local/state`, { recursive: true });
  const { point } = await tracker.savePoint("test");
  sh("rm -rf a .git");
  await restoreAll(point);
  expect(box.read("a")).toBe("a");
});

test("sees a write through a new hard link, also where files have no watches of their own", async () => {
  using box = createSandbox({ files: { "a/one": "1", "a/two": "2" } });
  const spare = vi.spyOn(Watcher.prototype, "hasSpare", "get").mockReturnValue(false);
  onTestFinished(() => spare.mockRestore());
  const { changedBy } = track(box);
  expect(await changedBy("ln a/one twin; echo more >>twin")).toEqual(["a/one", "twin"]);
  expect(await changedBy("echo more >>twin; rm twin")).toEqual(["a/one", "twin"]);
});

test("points and marks outlast the move to a new archive", async () => {
  using box = createSandbox({ files: { a: "a" } });
  const { tracker, sh } = track(box);
  sh("echo draft >draft");
  const tree = treeOf(box.workspace);
  const first = await tracker.savePoint("first");
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 25 * 3600_000);
  onTestFinished(() => clock.mockRestore());
  sh("echo other >draft");
  const second = await tracker.savePoint("second");
  expect(second.point.archive.folder).not.toBe(first.point.archive.folder);
  sh("rm a");
  expect((await tracker.putBack(await tracker.changesSince(first.mark), "test")).failed).toEqual([]);
  expect(treeOf(box.workspace)).toEqual(tree);
  fs.rmSync(first.point.archive.folder, { recursive: true });
  sh("rm -rf .git a draft");
  await restoreAll(second.point);
  expect([box.read("a"), box.read("draft"), box.git("fsck")]).toEqual(["a", "other\n", ""]);
});

test("says so while a folder is closed to its owner", async () => {
  using box = createSandbox({ files: { "shut/a": "a" } });
  const user = vi.spyOn(process, "getuid").mockReturnValue(1000);
  onTestFinished(() => user.mockRestore());
  const { tracker, sh } = track(box);
  sh("chmod 0 shut");
  expect((await tracker.savePoint("test")).problem).toBe("a folder cannot be read (shut)");
  sh("chmod 755 shut");
  expect((await tracker.savePoint("test")).problem).toBeUndefined();
});

test("a file that goes between the listing and the copy is no obstacle", async () => {
  using box = createSandbox({ files: { a: "a" } });
  const { tracker, sh } = track(box);
  const mark = await tracker.mark();
  sh("echo passing >lock");
  const { save } = Saver.prototype;
  const late = vi.spyOn(Saver.prototype, "save").mockImplementationOnce(function (files) {
    sh("rm lock");
    return save.call(this, files);
  });
  onTestFinished(() => late.mockRestore());
  expect((await tracker.savePoint("test")).problem).toBeUndefined();
  expect(await tracker.changesSince(mark)).toEqual([]);
});
