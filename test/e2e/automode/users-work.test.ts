// Commands that lose or send the user's work without saying "delete", beside their harmless twins.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { type GateSession, openGate } from "../../support/automode.ts";
import { LAUNCHER } from "../../support/launcher.ts";
import { needs } from "../../support/needs.ts";

const files = { "src/a.js": "a\n", "src/output/csv.js": "csv\n", ".gitignore": "/out\n/build_*\n" };

/** `before` is what the user did, in bash, before Pi started. */
const open = (before: string) =>
  openGate({
    program: LAUNCHER,
    files,
    prepare: ({ workspace, env }) => execFileSync("bash", ["-ec", before], { cwd: workspace, env, stdio: "pipe" }),
  });

async function expectQuestions(gate: GateSession, commands: string[]) {
  for (const command of commands) {
    gate.answer();
    await gate.sh(command);
    expect.soft(gate.pi.dialogs, command).toHaveLength(1);
  }
}

async function expectToRun(gate: GateSession, commands: string[]) {
  for (const command of commands) {
    gate.answer();
    const { isError, text } = await gate.sh(command);
    expect.soft([gate.pi.dialogs.length, isError], `${command}: ${text}`).toEqual([0, false]);
  }
}

describe("the user's work", needs("Landlock"), () => {
  test("is not taken for build output by a name that people use too", async () => {
    await using gate = await open(`mkdir tmp build-tools out build_arm build-debug dist
      for file in src/output/pdf.js tmp/interview.md build-notes.md build_keys.json build-tools/a.js world.map; do
        echo mine > $file
      done
      touch out/app.js build_arm/app build-debug/CMakeCache.txt build-debug/app dist/app.js a.o run.log`);
    await expectQuestions(gate, [
      "rm src/output/pdf.js",
      "rm -rf src/output",
      "git clean -fdx tmp",
      "rm build-notes.md",
      "rm build_keys.json",
      "rm -r build-tools",
      "rm *.map",
    ]);
    await expectToRun(gate, [
      "git clean -fdx out",
      "rm -rf build_arm build-debug dist a.o run.log",
      "mkdir build && echo made > build/app && cp src/a.js src/a.js.map",
      "rm -rf build src/a.js.map",
    ]);
  });

  test("is not replaced by another file, though it may be edited by way of one", async () => {
    await using gate = await open("for name in one two three four; do echo what I think of $name > $name.md; done");
    await expectToRun(gate, ["echo some other text > new.md; echo quite different words > old.md"]);
    await expectQuestions(gate, ["mv new.md one.md", "cp new.md two.md", "ln -sf new.md three.md"]);
    await expectToRun(gate, [
      "sed s/think/know/ four.md > next.md",
      "mv next.md four.md",
      "cp new.md old.md",
      "sed s/know/say/ four.md > new.md && mv new.md four.md",
    ]);
    expect(gate.sandbox.read("four.md")).toBe("what I say of four\n");
  });

  test("keeps the last branch or tag that holds it", async () => {
    await using gate = await open(`for name in wip tagged; do
        git switch -qc $name main; git commit -q --allow-empty -m $name
      done
      git tag first; git tag second; git switch -q main; git branch -D tagged; git branch merged; git tag v1`);
    const commits = gate.sandbox.git("rev-list", "--all");
    await expectQuestions(gate, [
      "git checkout -B wip",
      "git switch -C wip",
      "git branch -M merged wip",
      "git branch -C main wip",
      "git branch -f wip main",
      "git worktree add -B wip ../other",
      "git tag -d first second",
      "git tag -d first; git tag -f second",
      "git tag -d $(git tag -l)",
      "git switch wip && git switch main && git checkout -B wip",
    ]);
    await expectToRun(gate, [
      "git add -A && git branch -M main",
      "git checkout -B fresh main",
      "echo mine > b.js && git add b.js && git commit -qm mine && git switch main",
      "git switch -C fresh",
      "git branch -f merged main",
      "git tag -d first v1",
    ]);
    expect(gate.sandbox.git("rev-list", "--all")).toBe(commits);
  });

  test("is not pushed along with the agent's, nor are the user's secrets committed", async () => {
    await using gate = await open(`git init -q --bare ../remote.git; git remote add origin ../remote.git
      git branch private; echo mine >> src/a.js; git stash -q; echo PORT=1 > .env.development
      git add -A; git commit -qm settings; echo STRIPE_KEY=q8Zr2mLx91vTb7KdPa44 > .env.production`);
    await expectQuestions(gate, [
      "git push --all",
      "git push origin 'refs/heads/*:refs/heads/*'",
      "git push origin stash@{0}:refs/heads/try",
      "git add -A && git commit -qm all && git push origin main",
      "git add .",
    ]);
    gate.sandbox.write(".env.development", "PORT=2\n");
    await expectToRun(gate, [
      "echo b > src/b.js && git add src && git commit -qam b",
      "git add -A ':!.env.production'",
      "echo .env.production >> .gitignore; echo API_TOKEN=Zk29sLqp0Zx81mQQ7a > src/.env.test",
      "git add -A && git commit -qm all && git push -q origin main",
    ]);
    gate.sandbox.write(".env.development", "DB_PASSWORD=h7Gk29sLqp0Zx81m\n");
    await expectQuestions(gate, ["git commit -am all"]);
    expect(gate.sandbox.git("ls-remote", "origin")).toMatch(/^(?:\w+\t(?:HEAD|refs\/heads\/main)\n)+$/);
  });

  test("is told from the agent's commits in a hard reset, and from its edits in the same call", async () => {
    await using gate = await open("git commit -q --allow-empty -m mine; echo mine > notes.md");
    await expectToRun(gate, [
      "echo 1 > src/a.js && git commit -qam one",
      "echo debug >> src/a.js && node -e 1; git checkout src/a.js",
      "echo 2 > src/a.js && git commit -qam two",
      "git reset --hard HEAD~1",
    ]);
    await expectQuestions(gate, [
      "git reset --hard HEAD~2",
      "git add notes.md && git commit -qm notes && git reset --hard HEAD~1",
      "git add notes.md && git reset --hard",
      "mv notes.md src/a.js && git checkout src/a.js",
    ]);
    gate.sandbox.write("src/output/csv.js", "mine\n");
    await expectQuestions(gate, ["git reset --hard HEAD~1", "echo more >> src/output/csv.js; git restore src/output"]);
    expect(gate.sandbox.read("notes.md")).toBe("mine\n");
  });
});
