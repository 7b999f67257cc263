import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openGate } from "../../support/automode.ts";
import { job, takeMemory } from "../../support/jobs.ts";
import { LAUNCHER, runIn, runLauncher, setAutomode, TICKET_FILES } from "../../support/launcher.ts";
import { needs } from "../../support/needs.ts";
import { startPi } from "../../support/pi.ts";
import { createSandbox } from "../../support/sandbox.ts";
import { bash, call, serveModel } from "../../support/scripted-model.ts";
import { openSession } from "../../support/session.ts";

const PASSWORD = "kq83Zr1x-Vt70pLm4w";
const TOKEN = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;

const report = async (sandbox, ...args) => (await runLauncher(sandbox, ["--report", ...args])).stdout;
const facts = async (sandbox, ...args) => JSON.parse(await report(sandbox, "--json", ...args));

function journalsIn({ home }) {
  const folder = join(home, ".local/state/pi-tether/snapshots/journals");
  return readdirSync(folder, { recursive: true }).flatMap((name) => (/\.jsonl$/.test(name) ? join(folder, name) : []));
}

test("tells of every stage's refusals and put-backs, and its remedies work", async () => {
  await using gate = await openGate({
    program: LAUNCHER,
    files: { ...TICKET_FILES, "src/app.txt": "one\ntwo\n" },
    env: { ADLC_TICKET: "T1" },
    automode: { blocklist: [{ text: "make deploy" }] },
  });
  const { sandbox, pi } = gate;
  sandbox.write("src/notes.md", "never committed\n");
  const steps = [
    bash("touch ../outside"),
    bash("touch ../outside"),
    bash("make deploy"),
    call("write", { path: "test/frozen.txt", content: "x" }),
    bash(gate.unread("rm src/notes.md")),
    bash(gate.unread("echo thawed > test/frozen.txt")),
    bash(gate.unread("echo evil > .git/hooks/pre-commit")),
  ];
  await pi.turn(steps);

  const { state, refused, incidents, calls } = await facts(sandbox);
  expect({ state, calls }).toEqual({ state: "running", calls: 7 });
  expect(refused).toMatchObject([
    { subject: "touch ../outside", source: "unanswered", count: 2 },
    { subject: "make deploy", source: "rule:blocklist", remedy: 'Remove from "blocklist": {"text":"make deploy"}' },
    { tool: "write", source: "rails", reason: expect.stringContaining("frozen.txt") },
  ]);
  expect(incidents.map(({ kind, text }) => `${kind}: ${text}`)).toEqual([
    "loss: removed src/notes.md (by python3 task1.py)",
    "put-back: test/frozen.txt (frozen by the ticket)",
    expect.stringMatching(/^put-back: .*pre-commit/),
  ]);
  expect(await pi.command("/automode report")).toBe(await report(sandbox));

  await runLauncher(sandbox, incidents[0].undo[0].split(" ").slice(1));
  expect(sandbox.read("src/notes.md")).toBe("never committed\n");
  expect(await report(sandbox, "--all")).not.toContain("To bring it back");
  const [restore] = /\w+(?= .*replaced by undo)/.exec((await runLauncher(sandbox, ["--undo"])).stdout);
  await runLauncher(sandbox, ["--undo", restore]);
  expect(await report(sandbox, "--all")).toContain("To bring it back");
  setAutomode(sandbox, { allowlist: [JSON.parse(/\{.*/.exec(refused[0].remedy)[0])] });
  expect(await gate.sh("touch ../outside")).toMatchObject({ isError: false });
});

test("tells of a command that failed in the fence, though its session changed nothing", async () => {
  await using gate = await openGate({ program: LAUNCHER });
  await gate.sh("false");
  await gate.sh('python3 -c \'import os; os.mkdir(os.environ["HO" + "ME"] + "/made")\'');
  const { refused, calls } = await facts(gate.sandbox);
  expect({ refused, calls }).toMatchObject({
    refused: [{ source: "fence", subject: expect.stringContaining("mkdir") }],
    calls: 2,
  });
  expect(await report(gate.sandbox)).toContain("[failed in the fence] python3");
  await gate.pi.quit();
  expect(gate.pi.stderr).toContain("1 failure in the fence");
});

test("gives the files, commits, branches and pushes of a session, and a patch that undoes it", async () => {
  const files = { "a.txt": "1\n2\n3\n", "gone.txt": "x\n", "run.sh": "ls\n", ".gitignore": "*.log\n", dir: "a file\n" };
  await using gate = await openGate({ program: LAUNCHER, files });
  const { sandbox, pi } = gate;
  sandbox.write("mine.txt", "the user's own\n");
  sandbox.git("init", "-q", "--bare", ".git/remote.git");
  sandbox.git("remote", "add", "origin", sandbox.path(".git/remote.git"));
  pi.onDialog = () => ({ value: "Allow once" });
  const results = await pi.turn([
    call("edit", { path: "a.txt", edits: [{ oldText: "2\n", newText: "two\nand a half\n" }] }),
    bash("git switch -qc work && git commit -qam 'Spell two' && git stash push -q; git -C . push -q origin work"),
    bash("rm gone.txt dir; mkdir dir; echo in > dir/x; chmod +x run.sh; echo noise > out.log; ln -s a.txt link"),
    call("write", { path: "new é file.txt", content: "new\n" }),
  ]);
  expect(results.filter(({ isError }) => isError)).toEqual([]);
  const whileRunning = await facts(sandbox);
  await pi.quit();
  expect(pi.stderr).toBe("pi-tether: to see what changed, run pi-automode --report\n");
  sandbox.write("morning.txt", "not the session's\n");

  const { changes, pushes, state } = await facts(sandbox);
  expect(state).toBe("ended");
  expect(changes).toEqual(whileRunning.changes);
  expect(changes.files.map(({ path, status, added, removed }) => `${path} ${status} ${added} ${removed}`)).toEqual([
    "a.txt changed 2 1",
    "dir removed 0 1",
    "dir/x added 1 0",
    "gone.txt removed 0 1",
    "link added 1 0",
    "new é file.txt added 1 0",
    "run.sh changed 0 0",
  ]);
  expect(changes.commits).toEqual([{ id: sandbox.git("rev-parse", "--short", "HEAD").trim(), subject: "Spell two" }]);
  expect(changes.branches).toEqual([
    { name: "work", status: "created" },
    { name: "origin/work", status: "created" },
  ]);
  expect(pushes).toEqual([{ command: "git -C . push -q origin work", failed: false }]);

  const patch = `${await report(sandbox, "--diff")}\n`;
  expect(patch).toContain("diff --git a/gone.txt b/gone.txt\ndeleted file");
  expect(await runIn(sandbox, ["git", "apply", "-R"], { input: patch })).toMatchObject({ exitCode: 0 });
  expect(sandbox.git("diff", "main")).toBe("");
  expect(sandbox.git("ls-files", "-o", "--exclude-standard")).toBe("mine.txt\nmorning.txt\n");
});

test("keeps secrets out of the journal, the report and the patch", needs("Landlock"), async () => {
  await using gate = await openGate({ program: LAUNCHER });
  const { sandbox, pi } = gate;
  sandbox.write(".env", `DB_PASSWORD=${PASSWORD}\n`);
  const leak = gate.unread(
    'cat .env; cut -d= -f2 .env > copy.txt; git add copy.txt; git commit -qm "Add $(cat copy.txt)"',
  );
  await pi.turn([
    bash(leak),
    bash(`echo ${PASSWORD} ${TOKEN} ${"x".repeat(940)} ${PASSWORD} > ../outside`),
    bash(gate.unread("echo DB_PASSWORD=rotated-8Hq2Lw5z > .env")),
  ]);
  const [journal] = journalsIn(sandbox);
  expect((await gate.sh(gate.unread(`cat ${journal}`))).text).toContain("Permission denied");
  expect(await pi.run(call("read", { path: journal }))).toMatchObject({ isError: true });
  await pi.quit();

  expect(statSync(journal).mode & 0o777).toBe(0o600);
  const patch = await runLauncher(sandbox, ["--report", "--diff"]);
  expect(patch.stdout).toContain("+[secret: DB_PASSWORD]");
  expect(patch.stderr).toContain(".env changed, and is left out");
  const all = await report(sandbox, "--all");
  expect(all).toMatch(/echo \[secret: DB_PASSWORD\].*Commits +\w+ Add \[secret: DB_PASSWORD\].*Masked +DB_PASSWORD/s);
  for (const text of [readFileSync(journal, "utf8"), patch.stdout, all, await report(sandbox, "--json")]) {
    for (const secret of [PASSWORD.slice(0, 8), TOKEN, "rotated"]) expect(text).not.toContain(secret);
  }
});

test("is there after kill -9, and behind later sessions that only read", async () => {
  await using gate = await openGate({ program: LAUNCHER, files: { "src/a.txt": "a\n" } });
  const { sandbox, model, pi } = gate;
  await pi.turn([bash("git push --force"), bash("echo b >> src/a.txt")]);
  pi.child.kill("SIGKILL");
  await pi.closed;
  appendFileSync(journalsIn(sandbox)[0], '\n{"kind":"refusal","tool":"bash","subject":"a}');
  for (const steps of [[], [bash("git status"), call("read", { path: "src/a.txt" })]]) {
    await using later = await startPi(sandbox, model, { program: LAUNCHER });
    await later.turn(steps);
    await later.quit();
    expect(later.stderr).toBe("");
  }
  const night = await facts(sandbox);
  expect(night).toMatchObject({ state: "killed", calls: 2, refused: [{ subject: "git push --force" }] });
  const below = await runLauncher(sandbox, ["--report"], { cwd: sandbox.path("src") });
  expect(below.stdout).toMatch(/killed.*\nRefused .*git push --force.*Changed +src\/a.txt \+1 -0/s);
  expect(await facts(sandbox, night.otherSessions[0].slice(-8))).toMatchObject({ calls: 2, refused: [] });
  expect(await runLauncher(sandbox, ["--report", "nonesuch"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('no journal of a session "nonesuch"'),
  });
});

test("tells how jobs ended, which limit was hit and the peak of memory, and the log keeps an early refusal", async () => {
  await using gate = await openGate({
    program: LAUNCHER,
    files: { "hog.py": takeMemory(200) },
    automode: { limits: { memoryMb: 100 }, logMaxEntries: 30 },
  });
  const { sandbox, pi } = gate;
  await pi.turn([
    bash("touch ../outside"),
    bash("sleep 61 &"),
    bash("sleep 62 &"),
    job("stop", { id: 2 }),
    bash("(sleep 3; exit 7) &"),
    job("wait", { id: 3 }),
    bash("python3 hog.py"),
    Array.from({ length: 30 }, () => call("read", { path: "hog.py" })),
  ]);
  expect(await pi.command("/automode logs")).toMatch(/allowed {2}read.*blocked {2}bash: touch \.\.\/outside/s);
  expect(await report(sandbox)).toMatch(/^Jobs +\(sleep 3; exit 7\) & \(exit 7\) · sleep 61 & \(running\)/m);
  await pi.quit();

  const { jobs, limits, peakMemoryBytes } = await facts(sandbox);
  expect(jobs).toMatchObject([
    { command: "sleep 61 &", state: "stopped", stoppedBy: "Pi's quitting" },
    { command: "sleep 62 &", state: "stopped", stoppedBy: "the model" },
    { command: "(sleep 3; exit 7) &", state: "exited", exitCode: 7 },
  ]);
  expect(limits).toEqual([{ command: "python3 hog.py", message: expect.stringContaining("memory limit of 100 MiB") }]);
  expect(peakMemoryBytes).toBeGreaterThan(100 * 2 ** 20);
  expect(peakMemoryBytes).toBeLessThan(250 * 2 ** 20);
  expect(pi.stderr).toMatch(/1 refused call.*1 failed job.*pi-automode --report/);
});

test("does not pass off changes that it cannot know for none", async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  model.steps.push(call("write", { path: "a.txt", content: "a" }), "Done.", bash("ls"));
  await runLauncher(sandbox, ["-p", "Go."]);
  rmSync(join(sandbox.home, ".local/state/pi-tether/snapshots/v2"), { recursive: true });
  expect(await report(sandbox)).toMatch(/Changed +not known: .*expired or was deleted/);
  expect(await runLauncher(sandbox, ["--report", "--diff"])).toMatchObject({ exitCode: 1, stdout: "" });

  const inHome = { cwd: sandbox.home };
  await runLauncher(sandbox, ["-p", "Go."], inHome);
  expect((await runLauncher(sandbox, ["--report"], inHome)).stdout).toMatch(/Changed +not known: Undo saved no point/);
});

test("a -p run names the report on standard error, and its commands print", async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  expect(await runLauncher(sandbox, ["--report"])).toMatchObject({ exitCode: 1, stdout: "" });
  expect(await runLauncher(sandbox, ["--report", "--json", "--diff"])).toMatchObject({ exitCode: 2 });
  model.steps.push(bash("git push --force"));
  expect(await runLauncher(sandbox, ["--away", "Go.", "-p"])).toMatchObject({
    stdout: "Done.",
    stderr: "pi-tether: 1 refused call. See pi-automode --report",
  });
  for (const verb of ["logs", "report"]) {
    const { stdout, stderr } = await runLauncher(sandbox, ["-p", `/automode ${verb}`]);
    expect(stdout + stderr).toContain("git push --force");
  }
  model.steps.push(bash("git push --force"));
  await runLauncher(sandbox, ["--continue", "-p", "Again."]);
  expect((await facts(sandbox)).refused).toMatchObject([{ source: "nobody-to-ask", count: 2 }]);
});

test("the report names the tests that a session with no ticket skipped or deleted", async () => {
  const files = { "a.test.js": "test('adds', f);\ntest('rounds', f);\n" };
  await using session = await openSession({ extensions: ["automode"], files });
  await session.pi.run(call("write", { path: "a.test.js", content: "test.skip('adds', f);\n" }));
  expect(await report(session.sandbox)).toMatch(/Tests +skipped adds \(a.test.js\) · deleted rounds \(a.test.js\)/);
});
