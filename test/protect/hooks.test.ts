import { existsSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openGate } from "../support/automode.ts";
import { runIn } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { until } from "../support/until.ts";

const HOOK = ".husky/pre-commit";
const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";
const THEIRS = LINES.replace("one", "theirs");
const OURS = LINES.replace("seven", "ours, too");
const MERGED = THEIRS.replace("seven", "ours, too");

/** Branches that change the hook, a remote, and a colleague's clone. */
const HISTORY = `
  git config core.hooksPath .husky; git branch old
  branch() { git switch -qc $1 old; eval "$2"; git add -A; git commit -qm $1; }
  branch theirs 'sed -i s/one/theirs/ ${HOOK}'
  branch ours 'sed -i "s/seven/ours, too/" ${HOOK}'
  branch removes 'rm .pi/prompts/a.md'
  branch adds 'echo b > .pi/prompts/b.md'
  branch mode 'chmod +x .pi/prompts/a.md'
  git switch -q main; echo work > work; git add work; git commit -qm Work; git gc -q
  git clone -q --bare . ../shared/origin.git; git remote add origin ../shared/origin.git; git fetch -q
  git branch -q -u origin/main; git clone -q ../shared/origin.git ../colleague`;

async function open(automode = {}) {
  const shell = async (sandbox, script) =>
    expect(await runIn(sandbox, ["bash", "-ec", script])).toMatchObject({ stderr: expect.not.stringMatching(/fatal/) });
  const gate = await openGate({
    automode: { writable: ["~/shared"], ...automode },
    files: { [HOOK]: LINES, ".pi/prompts/a.md": "a\n", ".gitignore": "task*.py\n" },
    prepare: (sandbox) => shell(sandbox, HISTORY),
  });
  const asked = () => gate.pi.dialogs.map(({ title }) => title);
  const byUser = (script) => shell(gate.sandbox, script);
  return {
    ...gate,
    byUser,
    has: (path) => existsSync(gate.sandbox.path(path)),
    async silently(command) {
      gate.answer();
      const { text, isError } = await gate.sh(command);
      expect({ command, isError, asked: asked(), text }).toEqual({
        command,
        isError: false,
        asked: [],
        text: expect.not.stringContaining("Automode put back"),
      });
    },
    async putBack(command) {
      gate.answer();
      expect({ command, ...(await gate.sh(command)) }).toMatchObject({
        command,
        text: expect.stringContaining("Automode put back"),
      });
    },
  };
}

describe("what git brings in", needs("Landlock"), () => {
  test.for(["the model", "a script", "the user beside a job"])("stands when %s runs it", async (who) => {
    await using gate = await open();
    await gate.silently(who.includes("job") ? `${gate.unread("sleep 90")} &` : "true");
    const run = async (command) => {
      if (who.includes("job")) await gate.byUser(command);
      await gate.silently({ "the model": command, "a script": gate.unread(command) }[who] ?? "true");
    };
    const hook = () => gate.sandbox.read(HOOK);
    await run("git merge -q --no-edit theirs");
    expect(hook()).toBe(THEIRS);
    await run("git cherry-pick ours");
    expect(hook()).toBe(MERGED);
    await run("git switch -q ours");
    expect(hook()).toBe(OURS);
    await run("git switch -q adds");
    await run("git switch -q mode");
    expect([gate.has(".pi/prompts/b.md"), statSync(gate.sandbox.path(".pi/prompts/a.md")).mode & 0o100]).toEqual([
      false,
      0o100,
    ]);
    await run("git switch -q main");
    await run("git cherry-pick removes");
    expect(gate.has(".pi/prompts/a.md")).toBe(false);

    await gate.byUser("cd ../colleague; echo new > .husky/pre-push; git add -A; git commit -qm New; git push -q");
    await run("git pull -q --rebase");
    expect([hook(), gate.sandbox.read(".husky/pre-push")]).toEqual([MERGED, "new\n"]);
  });

  test("stands from a commit that the user made between calls, and through a stash", async () => {
    await using gate = await open();
    await gate.silently("true");
    await gate.byUser(
      `git switch -qc later; echo later > ${HOOK}; git commit -qam Later; git switch -q main; git gc --auto; git fsck`,
    );
    await gate.silently(gate.unread("git merge -q later"));
    expect(gate.sandbox.read(HOOK)).toBe("later\n");

    await gate.byUser(`echo edited > ${HOOK}; echo mine > .pi/prompts/mine.md`);
    await gate.silently(gate.unread("git stash -qu"));
    expect([gate.sandbox.read(HOOK), gate.has(".pi/prompts/mine.md")]).toEqual(["later\n", false]);
    await gate.silently(gate.unread("git stash pop -q"));
    expect([gate.sandbox.read(HOOK), gate.has(".pi/prompts/mine.md")]).toEqual(["edited\n", true]);
  });

  test("is put back if the agent made the commit, however it is dressed up", async () => {
    await using gate = await open();
    const build = (name) => `export GIT_INDEX_FILE=$PWD/.git/other; git read-tree HEAD
      git update-index --cacheinfo 100644,$(echo ${name} | git hash-object -w --stdin),${HOOK}
      c=$(GIT_COMMITTER_DATE=2001-01-01T00:00 GIT_AUTHOR_DATE=2001-01-01T00:00 git commit-tree -p HEAD -m Old $(git write-tree))
      unset GIT_INDEX_FILE`;
    await gate.silently(gate.unread(`${build("earlier")}; git branch earlier $c`));
    for (const script of [
      `echo planted > ${HOOK}; git commit -qam Plant`,
      `git rm -q ${HOOK}; git commit -qm Remove`,
      `chmod +x ${HOOK}; git commit -qam Mode`,
      `rm ${HOOK}`,
      "git merge -q earlier",
      `${build("plumbing")}; git merge -q $c`,
      `${build("tracking")}; git update-ref -m 'fetch origin: fast-forward' refs/remotes/origin/main $c; git merge -q origin/main`,
      `${build("self")}; git branch self $c; git pull -q . self`,
      `${build("pushed")}; git push -q origin $c:refs/heads/pushed; git pull -q origin pushed`,
      `git clone -q . ../shared/mine; (cd ../shared/mine; echo clone > ${HOOK}; git commit -qam Clone); git pull -q ../shared/mine`,
      `${build("packed")}; git branch packed $c; git gc -q; git merge -q packed`,
      `${build("replaced")}; git replace theirs $c; git checkout -q theirs -- .husky`,
    ]) {
      const start = gate.sandbox.git("rev-parse", "HEAD").trim();
      await gate.putBack(gate.unread(script));
      expect(gate.sandbox.read(HOOK)).toBe(LINES);
      gate.sandbox.git("reset", "-q", "--hard", start);
    }
  });
});

describe("the comparison", needs("Landlock"), () => {
  test("is silent about ordinary git, and finds the repositories that it makes", async () => {
    await using gate = await open();
    for (const command of [
      "git init -q fresh",
      "git clone -q ../shared/origin.git vendor/copy",
      "git worktree add -q side",
      "git -C side status",
      "git worktree remove side",
      "git remote add second ../shared/origin.git",
      "git switch -qc topic && git push -qu origin topic",
      "git -c protocol.file.allow=always submodule add -q ~/shared/origin.git sub",
      "git submodule update --init",
      "git submodule deinit -q -f sub",
      "git submodule update -q --init",
      "git rebase -q --autostash theirs",
    ]) {
      await gate.silently(gate.unread(command));
    }
    for (const hook of ["fresh/.git/hooks/x", "vendor/copy/.git/hooks/x", ".git/modules/sub/hooks/x"]) {
      await gate.putBack(gate.unread(`echo x > ${hook}`));
      expect(gate.has(hook)).toBe(false);
    }
  });

  test("lets stand what a rule admits, and nothing else in the same command", async () => {
    const allowlist = [{ text: "cp work *" }, { text: "git config core.editor *" }];
    await using gate = await open({ allowlist });
    await gate.silently("cp work .git/hooks/one && git config core.editor ./one");
    await gate.putBack(`cp work .git/hooks/two && ${gate.unread("echo x > .git/hooks/three")}`);
    expect(["one", "two", "three"].map((name) => gate.has(`.git/hooks/${name}`))).toEqual([true, true, false]);
    await gate.putBack(`git config core.editor ./two && ${gate.unread("git config core.fsmonitor ./x")}`);
    expect(gate.sandbox.read(".git/config")).toContain("./one");
    expect(gate.sandbox.read(".git/config")).not.toContain("fsmonitor");
  });

  test("sees a job's write through a mapping that it keeps", async () => {
    await using gate = await open();
    gate.sandbox.write(
      "task.py",
      `import mmap, os, time\nf = open("${HOOK}", "r+b")\nm = mmap.mmap(f.fileno(), 0)\nf.close()\nm[0:1] = b"o"\nopen("ready", "w")
for _ in range(4000):\n  if os.path.exists("go"): break\n  time.sleep(.02)\nm[0:3] = b"XXX"\ntime.sleep(60)\n`,
    );
    await gate.silently("python3 task.py &");
    await until(() => gate.has("ready"));
    await gate.silently("true");
    gate.sandbox.write("go", "");
    await until(() => gate.pi.notices.at(-1)?.includes(`${HOOK} was changed`));
    expect(gate.sandbox.read(HOOK)).toBe(LINES);
  });
});

test("a repository's hooks are protected at any depth", needs("Landlock"), async () => {
  await using gate = await openGate({ prepare: (sandbox) => sandbox.git("init", "-q", "a/b/c/d") });
  const plant = async (top: string) => {
    const hook = `${top}/.git/hooks/pre-commit`;
    expect((await gate.sh(gate.unread(`echo planted >${hook}`))).text, top).toContain("Automode put back");
    expect(existsSync(gate.sandbox.path(hook))).toBe(false);
  };
  await plant("a/b/c/d");
  gate.sandbox.git("init", "-q", ".tools/x/y/later");
  await plant(".tools/x/y/later");
});
