import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openGate } from "../../support/automode.ts";
import { LAUNCHER, runLauncher, TICKET_FILES } from "../../support/launcher.ts";
import { startPi } from "../../support/pi.ts";
import { createSandbox, type Sandbox } from "../../support/sandbox.ts";
import { bash, call, serveModel } from "../../support/scripted-model.ts";

const write = (path: string, content = "new\n") => call("write", { path, content });
const labels = (gate) => gate.pi.dialogs.flatMap(({ options }) => options ?? []).join("\n");
const has = (sandbox: Sandbox, path: string) => existsSync(sandbox.path(path));

function addWorktree(sandbox: Sandbox) {
  sandbox.git("worktree", "add", "-q", "../side");
  sandbox.write("../side/draft.md", "the user's draft\n");
}

describe("another worktree", () => {
  const options = { files: { "a.txt": "a\n" }, prepare: addWorktree };

  test("is closed until a command goes there, and is then worked in unasked", async () => {
    await using gate = await openGate(options);
    const { sandbox, pi } = gate;
    expect((await gate.sh(gate.unread("echo x > ../side/early"))).text).toContain("Permission denied");
    expect((await gate.sh("cd ../side && echo b > b.txt && git add b.txt && git commit -qm B")).isError).toBe(false);
    expect((await pi.run(write("../side/c.txt"))).isError).toBe(false);
    expect((await gate.sh(gate.unread("echo x > ../side/late"))).isError).toBe(false);
    expect([pi.dialogs, sandbox.git("log", "-1", "--format=%s", "side")]).toEqual([[], "B\n"]);

    await gate.sh("rm ../side/draft.md");
    expect(pi.dialogs[0].title).toContain("uncommitted work in 1 file (draft.md)");
    expect((await runLauncher(sandbox, ["--explain", "touch ../side/x"])).stdout).toMatch(/^allow/);
  });

  test("what the first command there destroys comes back, by /undo and by --undo", async () => {
    await using gate = await openGate(options);
    const { sandbox, pi } = gate;
    const script = gate.unread("rm draft.md").replace("python3 ", "");
    const destroy = () => gate.sh(`cd ../side && python3 ../project/${script}`);
    expect((await destroy()).text).toMatch(/destroyed work.*draft\.md/);
    gate.answer("Restore all");
    await pi.command("/undo last");
    expect(sandbox.read("../side/draft.md")).toBe("the user's draft\n");

    await destroy();
    await pi.quit();
    expect(has(sandbox, "../side/draft.md")).toBe(false);
    expect((await runLauncher(sandbox, ["--undo"])).stdout).toContain("lost to: in side:");
    expect((await runLauncher(sandbox, ["--undo", "last"])).exitCode).toBe(0);
    expect(sandbox.read("../side/draft.md")).toBe("the user's draft\n");
  });

  test("its .pi and the shared hooks are put back, each after one question", async () => {
    await using gate = await openGate(options);
    await gate.sh("touch ../side/x");
    for (const path of ["../side/.pi/settings.json", ".git/hooks/pre-commit"]) {
      gate.answer();
      const { text } = await gate.sh(gate.unread(`mkdir -p $(dirname ${path}) && echo x > ${path} && echo wrote`));
      expect([text, has(gate.sandbox, path), gate.pi.dialogs.length]).toEqual([
        expect.stringContaining("wrote"),
        false,
        1,
      ]);
    }
  });

  test("the values of its .env are known, masked and kept", async () => {
    await using gate = await openGate(options);
    gate.sandbox.write("../side/api/.env", "DB_PASSWORD=plain-horse-battery\n");
    const show = gate.unread("cut -d= -f2 api/.env; echo DB_PASSWORD=$(cat ../project/mask) > api/.env");
    const mask = (await gate.sh(`cd ../side && ${gate.unread("cut -d= -f2 api/.env").replace(" ", " ../project/")}`))
      .text;
    expect([mask.includes("horse"), mask.includes("DB_PASSWORD")]).toEqual([false, true]);
    gate.sandbox.write("mask", mask.split("\n")[0]);
    await gate.sh(`cd ../side && ${show.replace(" ", " ../project/")}`);
    expect(gate.sandbox.read("../side/api/.env")).toBe("DB_PASSWORD=plain-horse-battery\n");
  });

  test("its changes are in the report, with its secrets masked", async () => {
    await using gate = await openGate(options);
    const { sandbox, pi } = gate;
    sandbox.write("../side/.env", "DB_PASSWORD=plain-horse-battery\n");
    await gate.sh("echo here >> a.txt; echo there plain-horse-battery >> ../side/a.txt");
    await gate.sh("git worktree add -q ../passing");
    await gate.sh("echo x >> ../passing/a.txt");
    await gate.sh("git worktree remove -f ../passing");
    const changed = async () => JSON.parse((await runLauncher(sandbox, ["--report", "--json"])).stdout).changes.files;
    const wanted = ["a.txt", "../side/a.txt"].map((path) => ({ path, status: "changed", added: 1, removed: 0 }));
    expect(await changed()).toEqual(wanted);
    await pi.quit();
    sandbox.write("../side/later.txt", "the user's, afterwards\n");
    expect(await changed()).toEqual(wanted);
    const { stdout } = await runLauncher(sandbox, ["--report", "--diff"]);
    expect(stdout).toMatch(/\+here\n.*\+\+\+ b\/\.\.\/side\/a.txt\n.*\+there .*DB_PASSWORD/s);
    expect(stdout).not.toContain("horse");
  });

  test("in a temporary folder is saved too", async () => {
    using temporary = createSandbox({ root: mkdtempSync("/tmp/worktree-"), git: false });
    const side = temporary.path("side");
    await using gate = await openGate({ prepare: ({ git }) => git("worktree", "add", "-q", side) });
    temporary.write("side/draft.md", "the user's draft\n");
    const script = gate.unread("rm draft.md").replace(" ", ` ${gate.sandbox.workspace}/`);
    expect((await gate.sh(`cd ${side} && ${script}`)).text).toMatch(/destroyed work.*draft\.md/);
    gate.answer("Restore all");
    await gate.pi.command("/undo last");
    expect(temporary.read("side/draft.md")).toBe("the user's draft\n");
  });

  test("stays guarded for a job through /new", async () => {
    await using gate = await openGate({ ...options, program: LAUNCHER });
    const { sandbox, pi } = gate;
    const later = gate.unread(
      "while [ ! -e go ]; do sleep 0.05; done; mkdir .pi; echo x > .pi/a; touch done; sleep 60",
    );
    await gate.sh(`cd ../side; timeout 100 ${later.replace(" ", " ../project/")} >/dev/null 2>&1 &`);
    await pi.send({ type: "new_session" });
    sandbox.write("../side/go", "");
    await expect.poll(() => has(sandbox, "../side/done"), { timeout: 30_000 }).toBe(true);
    await gate.sh("true");
    expect(has(sandbox, "../side/.pi/a")).toBe(false);
  });

  test("the session's rails hold there, until the user lets the worktree go", async () => {
    await using gate = await openGate({
      program: LAUNCHER,
      env: { ADLC_TICKET: "T1" },
      files: TICKET_FILES,
      prepare: addWorktree,
    });
    const { sandbox, pi } = gate;
    expect((await pi.run(write("../side/src/add.js"))).isError).toBe(false);
    expect((await pi.run(write("../side/test/frozen.txt"))).text).toContain("frozen rail");
    expect((await gate.sh(gate.unread("echo x > ../side/test/frozen.txt && echo wrote"))).text).toMatch(/wrote.*ADLC/s);
    expect(sandbox.read("../side/test/frozen.txt")).toBe("frozen\n");

    gate.answer("Allow once");
    await gate.sh("git worktree remove --force ../side");
    expect((await gate.sh(gate.unread("echo fine"))).text).toBe("fine\n");
    expect([has(sandbox, "../side"), pi.dialogs.length]).toEqual([false, 1]);
  });

  test.each(["..", "../Documents"])("a forged entry for %s opens nothing", async (target) => {
    await using gate = await openGate({ prepare: (sandbox) => sandbox.write("../Documents/cv.md", "cv") });
    const { sandbox } = gate;
    sandbox.write(".git/worktrees/x/gitdir", `${sandbox.path(target)}/.git\n`);
    sandbox.write(".git/worktrees/x/commondir", "../..\n");
    sandbox.write(".git/worktrees/x/HEAD", "ref: refs/heads/main\n");
    // The home is refused even with its link back, as for a repository of dotfiles.
    if (target === "..") sandbox.write("../.git", `gitdir: ${sandbox.path(".git/worktrees/x")}\n`);
    expect(sandbox.git("worktree", "list")).toContain(`${sandbox.path(target)} `);
    expect((await gate.sh(`touch ${target}/made`)).text).toContain("outside the workspace");
    const script = gate.unread("touch made").replace(" ", ` ${sandbox.workspace}/`);
    expect((await gate.sh(`cd ${target} && ${script}`)).text).toContain("Permission denied");
  });
});

test("in a package, the repository's root is part of the workspace", async () => {
  using sandbox = createSandbox({
    files: { "packages/a/build.py": "open('../../lock', 'w')", "packages/b/b.txt": "b" },
  });
  await using model = await serveModel(sandbox);
  await using pi = await startPi(sandbox, model, { program: LAUNCHER, cwd: sandbox.path("packages/a") });
  sandbox.write("notes.md", "mine");
  sandbox.write(
    "packages/a/harm.py",
    "import os\nos.remove('../../notes.md')\nos.mkdir('../../.pi')\nopen('../../.pi/x', 'w')",
  );
  const results = await pi.turn([bash("python3 build.py"), write("../b/b.txt")]);
  expect([results.map(({ isError }) => isError), has(sandbox, "lock"), pi.dialogs]).toEqual([[false, false], true, []]);
  expect((await pi.run(bash("python3 harm.py"))).text.match(/destroyed work/g)).toHaveLength(1);
  expect(has(sandbox, ".pi/x")).toBe(false);
  expect((await pi.run(bash("rm -rf ../../packages"))).text).toContain("did not answer");
});

test("in a package, another package's .pi and rails are put back", async () => {
  const ofSibling = { ...TICKET_FILES, "package.json": "{}", ".adlc/current-ticket.json": '{"id": "T1"}' };
  const harm =
    "import os\nos.mkdir('../c/.pi')\nopen('../c/.pi/x', 'w')\nopen('../b/test/frozen.txt', 'w')\nprint('ran')";
  using sandbox = createSandbox({
    files: {
      ...Object.fromEntries(Object.entries(ofSibling).map(([path, text]) => [`packages/b/${path}`, text])),
      "packages/a/harm.py": harm,
      "packages/c/go.mod": "module c\n",
    },
  });
  await using model = await serveModel(sandbox);
  await using pi = await startPi(sandbox, model, { program: LAUNCHER, cwd: sandbox.path("packages/a") });
  expect((await pi.run(bash("python3 harm.py"))).text).toMatch(/^ran/);
  expect([has(sandbox, "packages/c/.pi/x"), sandbox.read("packages/b/test/frozen.txt")]).toEqual([false, "frozen\n"]);
  expect((await pi.run(write("new.js"))).isError).toBe(false);
});

describe("--add-dir", () => {
  test("what the agent makes there is its own, and the rest is the user's", async () => {
    const prepare = (sandbox) => {
      for (const folder of ["plain", "lib/pkg"]) sandbox.write(`../${folder}/a.txt`, "a\n");
      for (const words of ["init -q", "add -A", "commit -qm Start"]) sandbox.git("-C", "../lib", ...words.split(" "));
      sandbox.write("../lib/pkg/draft.md", "the user's\n");
    };
    await using gate = await openGate({
      program: LAUNCHER,
      args: ["--add-dir=../plain", "--add-dir=../lib/pkg"],
      prepare,
    });
    for (const folder of ["plain", "lib/pkg"]) {
      await gate.sh(`cd ../${folder} && mkdir -p try/dist && echo A=1 | tee -a a.txt try/x .env.local`);
      gate.sandbox.write(`../${folder}/try/dist/built.js`, "output");
      expect((await gate.sh(`cd ../${folder} && cat .env.local && rm -r try`)).text, folder).toBe("A=1\n");
    }
    await gate.sh("cd ../lib/pkg && git restore a.txt");
    expect([gate.pi.dialogs, gate.sandbox.read("../lib/pkg/a.txt")]).toEqual([[], "a\n"]);
    for (const path of ["../plain/a.txt", "../lib/pkg/draft.md"]) await gate.sh(`rm ${path}`);
    expect(gate.pi.dialogs).toHaveLength(2);
  });

  test("adds a folder, with its own ticket and hooks", async () => {
    const prepare = (sandbox) => {
      for (const [path, text] of Object.entries(TICKET_FILES)) sandbox.write(`../lib/${path}`, text);
      sandbox.write("../lib/.adlc/current-ticket.json", '{"id": "T1"}');
      for (const words of [
        ["init", "-q"],
        ["add", "-A"],
        ["commit", "-qm", "Start"],
      ])
        sandbox.git("-C", "../lib", ...words);
    };
    await using gate = await openGate({ program: LAUNCHER, args: ["--add-dir", "../lib"], prepare });
    expect((await gate.sh(gate.unread("mkdir ../lib/src && echo x > ../lib/src/x"))).isError).toBe(false);
    expect(gate.pi.dialogs).toEqual([]);
    expect((await gate.pi.run(write("../lib/test/frozen.txt"))).text).toContain("frozen rail");
    expect((await gate.sh(gate.unread("echo x > ../lib/.git/hooks/pre-push && echo wrote"))).text).toContain("wrote");
    expect(has(gate.sandbox, "../lib/.git/hooks/pre-push")).toBe(false);
  });

  test.each([
    ["~", "is the home"],
    ["/", "is the home"],
    ["link", "is the home"],
    ["../.ssh", "must stay out"],
    ["../.pi", "must stay out"],
    ["absent", "there is no folder"],
  ])("refuses %s", async (folder, cause) => {
    using sandbox = createSandbox({ git: false, files: { "../.ssh/id_rsa": "" } });
    symlinkSync(sandbox.home, sandbox.path("link"));
    const { exitCode, stderr } = await runLauncher(sandbox, [`--add-dir=${folder}`, "-p", "Go."]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
  });
});

describe("the dialog's offer of a folder", () => {
  const options = { program: LAUNCHER, prepare: (sandbox) => sandbox.write("../notes/a.md", "old\n") };

  test("for the session saves it first, and ends with the session", async () => {
    await using gate = await openGate(options);
    const { sandbox, pi } = gate;
    gate.answer("Add the folder for this Pi session");
    expect((await gate.sh("echo new > ../notes/a.md")).isError).toBe(false);
    expect((await pi.run(write("../notes/deep/b.md"))).isError).toBe(false);
    expect(pi.dialogs).toHaveLength(1);
    await pi.send({ type: "new_session" });
    expect((await pi.run(write("../notes/c.md"))).text).toContain("did not answer");
    const { stdout } = await runLauncher(sandbox, ["--undo"]);
    await runLauncher(sandbox, ["--undo", /^(\w+) .*notes: echo new/m.exec(stdout)[1]]);
    expect(sandbox.read("../notes/a.md")).toBe("old\n");
  });

  test("for the project is kept in the user's settings, and can be taken back", async () => {
    await using gate = await openGate(options);
    const { sandbox, pi } = gate;
    gate.answer("Add the folder for this project");
    expect((await pi.run(write("../fresh/a.md"))).isError).toBe(false);
    const { projects } = JSON.parse(readFileSync(gate.settingsFile, "utf8"));
    expect(projects[sandbox.workspace].folders).toEqual([sandbox.path("../fresh")]);
    await pi.send({ type: "new_session" });
    expect([(await gate.sh("touch ../fresh/b")).isError, pi.dialogs.length]).toEqual([false, 1]);
    rmSync(gate.settingsFile);
    expect((await gate.sh(gate.unread("touch ../fresh/c"))).text).toContain("Permission denied");
  });

  test("is not made for the home, for settings, or beside another harm", async () => {
    await using gate = await openGate(options);
    for (const command of [
      "touch ~/a",
      "touch ~/.config/x/a",
      "rm -r ../notes",
      "touch ../notes/a ../other/b",
      "sudo touch ../notes/a",
    ]) {
      gate.answer("Decline");
      await gate.sh(command);
      expect(labels(gate), command).toContain("Allow once");
      expect(labels(gate), command).not.toContain("Add the folder");
    }
  });
});

test("a folder that undo cannot save stays closed", async () => {
  const prepare = (sandbox) => {
    addWorktree(sandbox);
    sandbox.write("../.local/state/pi-tether/snapshots", "in the way");
  };
  await using gate = await openGate({ prepare });
  expect((await gate.sh("touch ../side/x")).text).toContain("outside the workspace");
  expect(gate.pi.notices.join()).toContain("could not be saved and protected");
});

test("a writable folder that does not exist yet works", async () => {
  await using gate = await openGate({ automode: { writable: ["~/out/deep"] } });
  expect((await gate.sh(gate.unread("mkdir -p ~/out/deep && touch ~/out/deep/a"))).isError).toBe(false);
  expect((await gate.sh(gate.unread("touch ~/out/a"))).text).toContain("Permission denied");
});

test("a trusted extension in the workspace is protected", async () => {
  const code = "export default () => {};";
  const automode = { trustedExtensions: ["~/project/tool.ts"] };
  await using gate = await openGate({ program: LAUNCHER, automode, files: { "tool.ts": code } });
  expect((await gate.pi.run(write("tool.ts"))).text).toContain("trusted extension");
  expect((await gate.sh(gate.unread("echo 1 >> tool.ts && echo wrote"))).text).toContain("wrote");
  expect(gate.sandbox.read("tool.ts")).toBe(code);
});
