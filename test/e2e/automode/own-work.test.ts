import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type GateSession, openGate } from "../../support/automode.ts";
import { needs } from "../../support/needs.ts";
import { RELOAD_EXTENSION } from "../../support/pi.ts";
import { createSandbox } from "../../support/sandbox.ts";
import { call } from "../../support/scripted-model.ts";
import { until } from "../../support/until.ts";

const files = { "src/a.js": "a\n", "src/b.js": "b\n", ".gitignore": ".env*\n" };
const open = (options = {}) => openGate({ files, extensions: [RELOAD_EXTENSION], ...options });
const write = (gate: GateSession, path: string, content: string) => gate.pi.run(call("write", { path, content }));

/** Runs a command, and dismisses its dialog if it has one. */
async function asks(gate: GateSession, command: string, ...answers: string[]) {
  gate.answer(...answers);
  await gate.sh(command);
  return gate.pi.dialogs.length > 0;
}

describe("files", needs("Landlock"), () => {
  test("what the agent changed or made is its own, also after /reload", async () => {
    await using gate = await open();
    await write(gate, "src/a.js", "mine\n");
    await gate.sh("git add src/a.js; echo more >> src/a.js");
    await gate.sh(gate.unread("mkdir -p try/deep tests; echo x > try/deep/x.js; echo y > tests/y.js"));
    await write(gate, ".env.local", "FLAG=1\n");
    await gate.pi.command("/test-reload");

    gate.answer();
    expect((await gate.pi.run(call("read", { path: ".env.local" }))).text).toContain("FLAG=1");
    for (const command of ["git restore -SW src/a.js", "rm -rf try tests", "cat .env.local", "rm .env.local"]) {
      expect(await asks(gate, command), command).toBe(false);
    }
    expect([gate.sandbox.read("src/a.js"), existsSync(gate.sandbox.path("try"))]).toEqual(["a\n", false]);
  });

  test("what the user touched, before or between calls, is the user's", async () => {
    await using gate = await open();
    const { sandbox } = gate;
    sandbox.write("src/b.js", "the user's\n");
    await gate.sh(
      "echo more | tee -a src/a.js src/b.js; mkdir one two; echo 1 > one/x; echo 2 > two/x; echo A=1 > .env.local",
    );
    sandbox.write("src/a.js", "the user's too\n");
    sandbox.write("one/x", "edited");
    sandbox.write("two/added", "new");
    sandbox.write(".env.local", "A=2");
    sandbox.write("late.md", "made during the session");
    await gate.sh("echo again >> src/a.js");
    const commands = [
      "git restore src/a.js",
      "git restore src/b.js",
      "rm -rf one",
      "rm -rf two",
      "cat .env.local",
      "rm late.md",
    ];
    for (const command of commands) expect(await asks(gate, command), command).toBe(true);
  });

  test("moving or stashing the user's work does not make it the agent's", async () => {
    await using gate = await open();
    gate.sandbox.write("notes.md", "notes");
    gate.sandbox.write("src/a.js", "the user's\n");
    await gate.sh("mkdir try; mv notes.md try/; sed -i s/n/N/ try/notes.md");
    await gate.sh("git stash");
    await gate.sh("git stash pop");
    expect(gate.sandbox.read("src/a.js")).toBe("the user's\n");
    expect([await asks(gate, "rm -rf try"), await asks(gate, "git restore src/a.js")]).toEqual([true, true]);
  });

  test("its own changes stay its own through a stash", async () => {
    await using gate = await open();
    await write(gate, "src/a.js", "mine\n");
    await write(gate, "src/b.js", "mine\n");
    gate.sandbox.write("src/b.js", "the user's\n");
    for (const command of ["git stash", "git stash pop", "git stash && git log -1 && git stash pop"]) {
      await gate.sh(command);
    }
    expect(gate.sandbox.read("src/a.js")).toBe("mine\n");
    expect([await asks(gate, "git restore src/a.js"), await asks(gate, "git restore src/b.js")]).toEqual([false, true]);
  });

  test("an edit in the same call as a stash is its own, unless the user's work is in the file", async () => {
    await using gate = await open({ files: { ...files, "src/c.js": "c\n", "src/d.js": "d\n" } });
    const { sandbox } = gate;
    sandbox.write("src/d.js", "the user's\n");
    sandbox.git("stash");
    sandbox.write("src/b.js", "the user's\n");
    await gate.sh("echo more | tee -a src/a.js src/b.js && git stash && git log -1 && git stash pop");
    await gate.sh("git stash");
    await gate.sh("git stash pop");
    expect(await asks(gate, "git restore src/a.js")).toBe(false);
    await gate.sh("git stash apply && echo more | tee -a src/c.js src/d.js");
    expect(sandbox.read("src/d.js")).toBe("the user's\nmore\n");
    const wanted = { "src/c.js": false, "src/b.js": true, "src/d.js": true };
    for (const [file, isAsked] of Object.entries(wanted))
      expect(await asks(gate, `git restore ${file}`), file).toBe(isAsked);
  });

  test("what the user saves during a long call that switches branches is the user's", async () => {
    await using gate = await open({ prepare: ({ git }) => git("branch", "other") });
    const running = gate.sh("git switch other && touch started && until [ -e go ]; do sleep 0.1; done; sleep 1");
    await until(() => existsSync(gate.sandbox.path("started")));
    gate.sandbox.write("src/a.js", "the user's\n");
    gate.sandbox.write("go", "");
    await running;
    expect(await asks(gate, "git restore src/a.js")).toBe(true);
  });

  test("a .env that it wrote in a temporary folder may be read", async () => {
    using temporary = createSandbox({
      root: mkdtempSync("/tmp/own-work-"),
      git: false,
      files: { "users/.env": "A=1" },
    });
    await using gate = await open();
    const at = (name: string) => temporary.path(`${name}/.env`);
    await write(gate, at("tool"), "FLAG=1\n");
    await gate.sh(`cd ${temporary.workspace}; mkdir shell edited copied; echo FLAG=2 | tee shell/.env edited/.env`);
    await gate.sh(`echo MORE=1 | tee -a ${at("shell")} ${at("users")}`);
    temporary.write(at("edited"), "FLAG=3\n");
    expect(await asks(gate, `cp ${at("users")} ${at("copied")}`, "Allow once")).toBe(true);

    const wanted = { tool: false, shell: false, users: true, edited: true, copied: true };
    for (const [name, isAsked] of Object.entries(wanted))
      expect(await asks(gate, `cat ${at(name)}`), name).toBe(isAsked);
    expect((await gate.pi.run(call("read", { path: at("tool") }))).text).toContain("FLAG=1");
  });

  test("a data directory that it made is its own, whatever the server has written since", async () => {
    await using gate = await open({ files: { ...files, ".gitignore": "ignored\n" } });
    const { sandbox } = gate;
    sandbox.write("ignored/users/PG_VERSION", "15");
    sandbox.write("ignored/moved/PG_VERSION", "14");
    const folders = ["ignored/mine/db", "untracked/db", "ignored/beside/db"];
    for (const folder of folders) await gate.sh(`mkdir -p ${folder} && echo ${folder} > ${folder}/PG_VERSION`);
    await gate.sh("mkdir ignored/new && mv ignored/moved/* ignored/new");
    for (const folder of folders) {
      for (let table = 0; table < 1100; table++) sandbox.write(`${folder}/base/${table}`, "rows");
    }
    sandbox.write("ignored/beside/notes", "the user's");
    const wanted = {
      "ignored/mine": false,
      untracked: false,
      "ignored/beside": true,
      "ignored/users": true,
      "ignored/new": true,
    };
    for (const [folder, isAsked] of Object.entries(wanted)) {
      expect(await asks(gate, `rm -rf ${folder}`), folder).toBe(isAsked);
    }
  });

  test("in another worktree, but not what was there or is moved there", async () => {
    await using gate = await open({ prepare: ({ git }) => git("worktree", "add", "-qb", "other", "../other") });
    gate.sandbox.write("../other/src/b.js", "the user's\n");
    gate.sandbox.write("notes.md", "notes");
    await gate.sh("cd ../other; echo more | tee -a src/a.js src/b.js; mkdir try moved; echo x > try/x");
    await gate.sh("mv notes.md ../other/moved/ && sed -i s/n/N/ ../other/moved/notes.md");
    expect(gate.sandbox.read("../other/moved/notes.md")).toBe("Notes");
    const wanted = {
      "git restore src/a.js": false,
      "rm -r try": false,
      "git restore src/b.js": true,
      "rm -r moved": true,
    };
    for (const [command, isAsked] of Object.entries(wanted)) {
      expect(await asks(gate, `cd ../other && ${command}`), command).toBe(isAsked);
    }
  });

  test("in a folder that is no repository", async () => {
    await using gate = await open({ git: false });
    await write(gate, "try/x.js", "x");
    expect([await asks(gate, "rm -rf try"), await asks(gate, "rm src/a.js")]).toEqual([false, true]);
  });
});

test(
  "a branch is the agent's while it holds only the agent's commits of its own changes",
  needs("Landlock"),
  async () => {
    await using gate = await open();
    const { sandbox } = gate;
    const commitOn = async (branch: string, change: () => unknown) => {
      await gate.sh(`git checkout -b ${branch}`);
      await change();
      await gate.sh("git commit -qam work && git checkout main");
    };
    sandbox.git("branch", "users");
    await commitOn("mine", () => write(gate, "src/a.js", "mine\n"));
    await commitOn("mixed", () => sandbox.write("src/b.js", "the user's\n"));
    await commitOn("continued", () => write(gate, "src/a.js", "mine too\n"));
    sandbox.git("checkout", "-q", "continued");
    sandbox.git("commit", "--allow-empty", "-m", "The user's");
    sandbox.git("checkout", "-q", "main");
    await gate.sh("git branch -m users renamed");

    for (const branch of ["mixed", "continued", "renamed", "mine mixed"]) {
      expect(await asks(gate, `git branch -D ${branch}`), branch).toBe(true);
    }
    sandbox.git("clone", "-q", ".", "inner");
    sandbox.git("-C", "inner", "branch", "mine");
    expect(await asks(gate, "git --git-dir=inner/.git --work-tree=. branch -D mine")).toBe(true);
    expect(await asks(gate, "git branch -D mine")).toBe(false);
    expect(sandbox.git("branch", "--list", "mine")).toBe("");
  },
);

test("a branch that was edited, committed and left in one call is the agent's too", needs("Landlock"), async () => {
  await using gate = await open();
  const { sandbox } = gate;
  const commitOn = (branch: string, edit: string) =>
    gate.sh(`git switch -c ${branch} && ${edit} && git add -A && git commit -qm work && git switch main`);
  await commitOn("mine", "echo 1 >> src/a.js && git commit -qam first && echo 2 | tee -a src/a.js new.js");
  sandbox.write("src/a.js", "the user's\n");
  await commitOn("edited", "echo more >> src/a.js");
  sandbox.write("src/a.js", "the user's, staged\n");
  sandbox.git("add", "src/a.js");
  sandbox.write("src/a.js", "a\n");
  await commitOn("staged", "git commit -qm first && echo more >> src/a.js");
  sandbox.write("src/a.js", "the user's, stashed\n");
  sandbox.git("stash");
  await commitOn("stashed", "git stash pop && echo more >> src/a.js");
  sandbox.write("notes.md", "notes\n");
  await commitOn(
    "taken",
    'cat notes.md >> src/a.js && python3 -c \'import os; getattr(os, "rem" + "ove")("notes.md")\'',
  );

  const wanted = { mine: false, edited: true, staged: true, stashed: true, taken: true };
  for (const [branch, isAsked] of Object.entries(wanted)) {
    expect(sandbox.git("log", "-1", "--format=%s", branch), branch).toBe("work\n");
    expect(await asks(gate, `git branch -D ${branch}`), branch).toBe(isAsked);
  }
});

test("a stash of nothing but the agent's changes may be dropped", needs("Landlock"), async () => {
  await using gate = await open();
  const { sandbox } = gate;
  const stashes = () => sandbox.git("stash", "list", "--format=%s").match(/\w+$/gm);
  sandbox.write("src/b.js", "the user's\n");
  await gate.sh("echo more >> src/a.js && git stash -m mixed");
  sandbox.write("notes.md", "notes");
  await gate.sh("git stash -u -m untracked");
  await write(gate, "src/a.js", "mine\n");
  await write(gate, "new.js", "mine\n");
  await gate.sh("git stash -u -m first");
  await gate.sh("echo again >> src/a.js && git stash -m second");
  await gate.sh("echo and again >> src/a.js && git stash -m third");
  await gate.sh("git stash pop");

  const reachesUsers = [
    "git stash clear",
    "git stash drop 2",
    "git stash drop 'stash@{3}'",
    "git stash drop; git stash drop; git stash drop",
    "git stash pop; git stash drop 1",
    "while git stash drop; do :; done",
    "seq 3 | xargs -I{} git stash drop",
  ];
  for (const command of reachesUsers) expect(await asks(gate, command), command).toBe(true);
  for (const command of ["git restore src/a.js", "git stash drop 'stash@{1}'", "git stash drop -q"]) {
    expect(await asks(gate, command), command).toBe(false);
  }
  expect([stashes(), await asks(gate, "git stash drop")]).toEqual([["untracked", "mixed"], true]);
});

test("what a call stashes it may drop, if no work of the user's can be in the stash", needs("Landlock"), async () => {
  await using gate = await open();
  const { sandbox } = gate;
  const passing = [
    "git stash && git stash drop",
    "git stash -u; sh src/b.js; git stash drop -q",
    "git add -A && git stash push -m try && git stash clear",
  ];
  for (const command of passing) {
    await write(gate, "src/a.js", "mine\n");
    expect(await asks(gate, command), command).toBe(false);
    expect([sandbox.read("src/a.js"), sandbox.git("stash", "list")]).toEqual(["a\n", ""]);
  }

  sandbox.write(".env", "A=1");
  sandbox.write(".env.notes", "the user's");
  const reachesUsers = [
    "git stash --all && git stash drop",
    "git add -f .env.notes && git stash && git stash drop",
    "git reset --soft HEAD~ && git stash && git stash drop",
    "git stash store abc123 && git stash && git stash drop",
  ];
  for (const command of reachesUsers) expect(await asks(gate, command), command).toBe(true);
  sandbox.write("notes.md", "notes");
  expect(await asks(gate, "git stash -u && git stash drop")).toBe(true);
  sandbox.git("clean", "-f");
  sandbox.write("src/b.js", "the user's\n");
  expect(await asks(gate, "git stash && git stash drop")).toBe(true);
  // With nothing to save, `git stash` succeeds, and the entry that goes is the user's.
  sandbox.git("stash");
  expect(await asks(gate, "git stash && git stash drop")).toBe(true);
});

describe("a nested repository", needs("Landlock"), () => {
  const start = (name: string) =>
    `git init -q ${name} && cd ${name} && echo ${name} > x && git add x && git commit -qm x`;
  const openWithIgnored = () => open({ files: { ...files, ".gitignore": "ignored\n" } });

  test("that the agent made and filled may be removed, also after /reload", async () => {
    await using gate = await openWithIgnored();
    for (const name of ["try", "ignored/try", "above/try"]) await gate.sh(start(name));
    await gate.sh("git clone -q . copy");
    await write(gate, "late/x", "late");
    await gate.sh("cd late && git init -q && git add x");
    await write(gate, "copy/src/a.js", "mine\n");
    await gate.sh("git -C copy commit -qam mine");
    await gate.pi.command("/test-reload");
    await gate.sh("cd try && git switch -qc other && git rm -q x && git commit -qm gone");
    gate.sandbox.git("-C", "copy", "status");
    for (const name of ["try", "ignored/try", "above", "copy", "late"]) {
      expect([await asks(gate, `rm -rf ${name}`), existsSync(gate.sandbox.path(name))], name).toEqual([false, false]);
    }
  });

  test("in an ignored folder of output asks only if it is the user's, and no tool's", async () => {
    await using gate = await open({ files: { ...files, ".gitignore": "tmp\nout\nbuild\nnode_modules\n" } });
    const { sandbox } = gate;
    sandbox.write("build/CMakeCache.txt", "");
    for (const name of ["tmp/trials/users", "build/_deps/library", "node_modules/library"]) {
      sandbox.git("clone", "-q", ".", name);
    }
    await gate.sh(start("out/try"));
    for (const name of ["tmp/trials/users", "tmp/trials", "tmp/*", "tmp"]) {
      expect(await asks(gate, `rm -rf ${name}`), name).toBe(true);
    }
    for (const name of ["out", "build", "node_modules"]) expect(await asks(gate, `rm -rf ${name}`), name).toBe(false);
  });

  test.each([
    ["cache", "cache/users"],
    ["logs", "logs/users"],
    ["packages/app", "packages/app/tmp/users"],
    ["tmp", "tmp/one/two/three/users"],
    ["out", "out/users"],
  ])("asks before %s goes with %s, which is ignored and lies among many files", async (removed, repository) => {
    const ignoring = { ".gitignore": "tmp\nout\ncache\nlogs\n", "packages/app/index.js": "" };
    await using gate = await open({ files: { ...files, ...ignoring } });
    gate.sandbox.git("clone", "-q", ".", repository);
    for (let file = 0; file < 300; file++) gate.sandbox.write(`${repository}/../${file}.log`, "");
    expect(await asks(gate, `rm -rf ${removed}`)).toBe(true);
  });

  test("asks if anything in it or in its history is the user's", async () => {
    await using gate = await openWithIgnored();
    const { sandbox } = gate;
    const own = ["edited", "ignored/added", "committed", "branched", "buried", "taken", "filled"];
    for (const name of own) await gate.sh(start(name));
    for (const name of ["users", "old"]) sandbox.git("clone", "-q", ".", name);
    await gate.sh("mv old moved");
    sandbox.write("folder/notes", "the user's folder");
    await gate.sh("cd folder && git init -q && git add . && git commit -qm notes");
    sandbox.write("edited/x", "the user's edit");
    sandbox.write("ignored/added/y", "the user's file");
    sandbox.git("-C", "committed", "commit", "--allow-empty", "-m", "The user's");
    await gate.sh("git -C committed commit --allow-empty -m later");
    sandbox.git("-C", "branched", "branch", "users");
    sandbox.write("buried/y", "only in the history");
    await gate.sh("cd buried && git add y && git commit -qm y");
    rmSync(sandbox.path("buried/y"));
    sandbox.write("taken/y", "committed and removed at once");
    await gate.sh("cd taken && git add y && git commit -qm y && git rm -q y");
    sandbox.write("notes.md", "notes");
    await gate.sh("mv notes.md filled/");
    for (const name of [...own, "users", "moved", "folder"])
      expect(await asks(gate, `rm -rf ${name}`), name).toBe(true);
  });
});

test(
  "the agent's server may be stopped, and emptied if its data is the agent's",
  needs("Landlock", "redis-server"),
  async () => {
    await using gate = await open();
    for (const name of ["users", "third"]) mkdirSync(gate.sandbox.path(name));
    await gate.sh("mkdir mine");
    const client = (name: string) => `redis-cli -s ${name}/redis.sock`;
    for (const name of ["mine", "users", "third"]) {
      const socket = gate.sandbox.path(`${name}/redis.sock`);
      await gate.sh(`timeout 60 redis-server --port 0 --dir ${name} --unixsocket ${socket} >/dev/null &`);
      await until(() => existsSync(socket));
    }
    expect(await asks(gate, `${client("mine")} FLUSHALL`)).toBe(false);
    expect(await asks(gate, `${client("users")} FLUSHALL`)).toBe(true);
    expect(await asks(gate, `${client("users")} shutdown`)).toBe(false);
    expect(await asks(gate, `${client("third")} shutdown nosave now`)).toBe(false);
    await until(() => !existsSync(gate.sandbox.path("users/redis.sock")));
  },
);

const DOCKER = `#!/bin/sh
echo "$*" >> docker.log
case "$*" in
  *"run -d --name taken"*) exit 125 ;;
  "run -d"*) printf '%064d\\n' 7 ;;
  "compose -p users up"*) echo " Container users-db-1  Running" ;;
  "compose up"*) printf ' Container app-db-1  %s\\n' Created Started ;;
esac
`;

test("a container that an approved command started is the agent's to control", needs("Landlock"), async () => {
  await using gate = await open({
    prepare(sandbox) {
      sandbox.write("../bin/docker", DOCKER, 0o755);
      sandbox.env.PATH = `${sandbox.home}/bin:${sandbox.env.PATH}`;
    },
  });
  const approved = ["run -d --name db pg", "run -d --name taken pg || true", "compose up -d", "compose -p users up -d"];
  for (const words of approved) expect(await asks(gate, `docker ${words}`, "Allow once"), words).toBe(true);
  await asks(gate, "docker run -d --name declined pg");
  await gate.pi.command("/test-reload");
  expect(await asks(gate, "docker exec db ls", "Allow once")).toBe(true);

  const others = ["stop taken", "stop declined", "stop db other", "-H tcp://far stop db", "compose -p users stop"];
  const harmful = ["compose down -v", "exec db dropdb app", "exec db psql -c 'DROP TABLE a'", "compose exec db ls"];
  for (const words of [...others, ...harmful]) expect(await asks(gate, `docker ${words}`), words).toBe(true);
  const own = [
    "exec -i db ls /data",
    "restart db",
    "logs db",
    "stop -t 1 db",
    "rm db",
    "compose restart db",
    "compose down",
  ];
  for (const words of own) expect(await asks(gate, `docker ${words}`), words).toBe(false);
  expect(gate.sandbox.read("docker.log").trimEnd().split("\n").slice(-own.length)).toEqual(own);
  expect(await asks(gate, "docker stop db")).toBe(true);
});
