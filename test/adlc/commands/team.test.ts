// Two tickets on two branches in two worktrees, with a third clone pushing to the trunk. The steps build on each other.
import { afterAll, beforeAll, expect, test } from "vitest";
import { approvalBy, createProject, type Project, TICKET } from "./project.ts";
import released from "./released-store.json" with { type: "json" };

const [ONE, TWO, THIRD] = [".", ".worktrees/two", "../third"];
const CARRIED = { id: "T2", title: "Multiply", scope: ["lib/**"], rails: ["spec/**"] };
const LINES = "1\n2\n3\n4\n5\n6\n";

let project: Project;
beforeAll(async () => {
  const files = { CODEOWNERS: "* @owner\n", ".gitignore": ".worktrees/\n", "src/shared.js": LINES };
  project = await createProject({ files });
  project.git("clone", "-q", "--bare", "-b", "main", ".", "../remote.git");
  project.git("clone", "-q", "../remote.git", THIRD);
  project.git("remote", "add", "origin", project.path("../remote.git"));
  project.git("fetch", "-q");
  project.git("worktree", "add", "-qb", "second", TWO, "main");
});
afterAll(() => project[Symbol.dispose]());

const git = (cwd, ...args) => project.git("-C", cwd, ...args).trim();
const adlc = (cwd, line, input?) => project.pass(line, { cwd, input: input && JSON.stringify(input) });

function commit(cwd, files = {}) {
  for (const [path, content] of Object.entries(files)) project.write(`${cwd}/${path}`, content);
  git(cwd, "add", "-A");
  git(cwd, "commit", "-q", "--allow-empty", "-m", "Work");
}

async function pushToTrunk(files) {
  git(THIRD, "pull", "-q");
  await adlc(THIRD, "gate-manifest record note");
  commit(THIRD, files);
  git(THIRD, "push", "-q");
  git(ONE, "fetch", "-q");
}

async function problems(cwd, approver = "owner") {
  const { exit, problems } = await project.json("rails-guard-ci", { cwd, env: approvalBy(project, approver) });
  expect(exit).toBe(problems.length > 0 ? 2 : 0);
  return problems.join("\n");
}

/** What the backstop says of a step, which is then taken back. */
async function problemsAfter(cwd, step, approver?) {
  const head = git(cwd, "rev-parse", "HEAD");
  await step();
  commit(cwd);
  const found = await problems(cwd, approver);
  git(cwd, "reset", "-q", "--hard", head);
  return found;
}

async function acceptAndComplete(cwd, id) {
  await adlc(cwd, `prosecute record-cross-model --ticket ${id} --provider a --author-provider b --verdict approve`);
  await adlc(cwd, await project.review(undefined, {}, { cwd, id }));
  await adlc(cwd, ["accept", "--ticket", id, "--packet", project.write(`${cwd}/.adlc/accept.json`, "{}")]);
  await adlc(cwd, `ticket complete ${id} --write`);
  commit(cwd);
}

test("a branch brings its own ticket and rails, and is held to them from their freeze", async () => {
  await adlc(TWO, "ticket create --input - --write", CARRIED);
  project.write(`${TWO}/spec/times.js`, "strict\n");
  expect(await project.json("ticket freeze T2", { cwd: TWO })).toMatchObject({ code: "UNCOMMITTED_RAIL" });
  commit(TWO);
  expect(await problemsAfter(TWO, () => acceptAndComplete(TWO, "T2"))).toContain("never frozen");
  await adlc(TWO, "ticket freeze T2");
  commit(TWO, { "lib/times.js": "work\n" });
  expect(await problems(TWO, "nobody")).toBe("");

  const weaken = () => commit(TWO, { "spec/times.js": "weak\n" });
  const dropRecord = () => [git(TWO, "rm", "-q", ".adlc/manifest.d/*.jsonl"), weaken()];
  for (const step of [weaken, dropRecord])
    expect(await problemsAfter(TWO, step)).toContain("spec/times.js has changed");
  const dropRail = () => adlc(TWO, "ticket update T2 --input - --force --authorize --write", { ...CARRIED, rails: [] });
  expect(await problemsAfter(TWO, dropRail)).toContain("after its rails were frozen");
  const freezeAgain = () => weaken() ?? adlc(TWO, "ticket freeze T2");
  expect(await problemsAfter(TWO, freezeAgain, "nobody")).toContain("a second time");
});

test("a ticket's edit and a rail's waiver need a record and the code owner", async () => {
  const wider = { ...TICKET, scope: ["src/**", "docs/**"] };
  await adlc(ONE, "ticket update T1 --input - --force --authorize --write", wider);
  commit(ONE, { "test/add.test.js": "// corrected\n" });
  expect(await problems(ONE)).toMatch(/^test\/add.test.js is frozen[^\n]*$/);
  await adlc(ONE, "ticket waive T1 --file test/add.test.js --reason Wrong");
  commit(ONE);
  expect(await problems(ONE)).toBe("");
  expect(await problems(ONE, "nobody")).toMatch(/"T1" was changed.*is frozen/s);
  const { notes } = await project.json("rails-guard-ci", { cwd: ONE, env: approvalBy(project, "nobody") });
  expect(notes).toContain("The waiver of test/add.test.js needs its code owner's approval");
  expect(await problemsAfter(ONE, () => commit(ONE, { "test/add.test.js": "" }))).toContain("is frozen");
  const retitle = () => adlc(ONE, "ticket update T1 --input - --force --write", { ...wider, title: "Unrecorded" });
  expect(await problemsAfter(ONE, retitle)).toContain("was changed");
});

test("an acceptance holds through a merge of the trunk, and covers nothing more", async () => {
  commit(ONE, { "src/shared.js": LINES.replace("1", "mine") });
  const stray = () => commit(ONE, { "elsewhere.js": "" }) ?? acceptAndComplete(ONE, "T1");
  expect(await problemsAfter(ONE, stray)).toBe('elsewhere.js is outside the scope of "T1"');
  await acceptAndComplete(ONE, "T1");
  await pushToTrunk({ "src/shared.js": LINES.replace("6", "theirs"), "test/theirs.js": "", "README.md": "" });
  expect(await problems(ONE)).toBe("");
  git(ONE, "merge", "-q", "--no-edit", "origin/main");
  expect(await problems(ONE)).toBe("");
  expect(await problems(ONE, "nobody")).toContain("not verified");
  for (const late of [{ "src/late.js": "" }, { "src/shared.js": LINES.replace("1", "mine") }])
    expect(await problemsAfter(ONE, () => commit(ONE, late))).toContain("changed after the acceptance");
});

test("one branch is squashed, the other rebased and merged, and the evidence of all three verifies", async () => {
  await acceptAndComplete(TWO, "T2");
  git(ONE, "push", "-q", "origin", "work");
  git(THIRD, "pull", "-q");
  git(THIRD, "merge", "-q", "--squash", "origin/work");
  await pushToTrunk({});
  await adlc(ONE, "gate-manifest record after-the-squash");
  commit(ONE);
  git(ONE, "merge", "-q", "--no-edit", "origin/main");

  git(TWO, "rebase", "-q", "origin/main");
  expect(await problems(TWO)).toBe("");
  git(TWO, "push", "-q", "origin", "second");
  await pushToTrunk({ "NEWS.md": "" });
  git(THIRD, "merge", "-q", "--no-edit", "origin/second");
  for (const cwd of [ONE, TWO, THIRD]) await adlc(cwd, "gate-manifest verify");
  for (const id of ["T1", "T2"]) {
    expect((await project.json(`ticket show ${id}`, { cwd: THIRD })).ticket.completed).toBe(true);
    expect(await adlc(THIRD, `gate-manifest show --ticket ${id}`)).toContain("p6-acceptance-packet");
  }
});

test("a store from before segments opens unchanged, and migrates with every entry kept", async () => {
  const root = ".adlc/manifest.jsonl";
  using old = await createProject({ files: released, tickets: [], env: { ADLC_MANIFEST_KEY: "a key" } });
  expect(await old.json("gate-manifest verify")).toMatchObject({ exit: 0, signed: true, count: 2, segments: 0 });
  expect(await old.json("ticket show T1")).toMatchObject({ ticket: TICKET });
  for (const [path, content] of Object.entries(released)) expect(old.read(path)).toBe(content);

  expect(await old.json("gate-manifest enable --write")).toMatchObject({ exit: 2, code: "MIGRATION_REQUIRED" });
  await old.pass("gate-manifest migrate");
  expect((await old.run("gate-manifest migrate --write", { env: { ADLC_MANIFEST_KEY: "" } })).status).toBe(1);
  expect(old.read(root)).toBe(released[root]);
  await old.pass("gate-manifest migrate --write");
  await old.pass("gate-manifest record next");
  old.commit();
  expect(old.read(root).startsWith(released[root])).toBe(true);
  expect(await old.json("gate-manifest verify")).toMatchObject({ exit: 0, signed: true, count: 5, segments: 1 });
  await old.pass("rails-guard-ci --base main");
});
