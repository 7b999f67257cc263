// What the backstop asks of a branch that completes a ticket.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { approvalBy, createProject, type Project, TICKET } from "./project.ts";

const FILES = { CODEOWNERS: "* @owner\n", "src/list.js": "one\ntwo\n" };
const SECOND_OPINION = "prosecute record-cross-model --ticket T1 --provider a --author-provider b --verdict approve";

async function accept(project: Project) {
  await project.pass(SECOND_OPINION);
  const { revision } = await project.json("status T1");
  await project.pass(`${await project.review()} --revision ${revision}`);
  await project.pass(["accept", "--ticket", "T1", "--packet", project.write(".adlc/accept.json", "{}")]);
  await project.pass("ticket complete T1 --write");
}

async function problemsOf(project: Project) {
  const { problems } = await project.json("rails-guard-ci --base main", { env: approvalBy(project, "owner") });
  return problems.join("\n");
}

function commitOnTrunk(project: Project, path: string, content: string) {
  project.git("switch", "-q", "main");
  project.write(path, content);
  project.commit();
  project.git("switch", "-q", "work");
}

async function bringTicket() {
  const project = await createProject({ files: FILES, tickets: [] });
  await project.pass("ticket create --input - --write", { input: JSON.stringify(TICKET) });
  project.write("test/brought.js", "strict\n");
  project.commit();
  return project;
}

test("a freeze counts only for an acceptance that follows it", async () => {
  using project = await bringTicket();
  await accept(project);
  await project.pass("ticket freeze T1");
  project.commit();
  expect(await problemsOf(project)).toContain("frozen only after its acceptance");
  await accept(project);
  project.commit();
  expect(await problemsOf(project)).toBe("");
});

test("rails-guard lets a rail stand as it was frozen or waived, and in no other form", async () => {
  using project = await bringTicket();
  const edited = async () => (await project.json("rails-guard --ticket T1")).violations.map(({ file }) => file);
  expect(await edited()).toEqual(["test/brought.js"]);
  await project.pass("ticket freeze T1");
  expect(await edited()).toEqual([]);
  project.write("test/brought.js", "weak\n");
  expect(await edited()).toEqual(["test/brought.js"]);
  project.commit();
  expect(await edited()).toEqual(["test/brought.js"]);
  await project.pass("ticket waive T1 --file test/brought.js --reason Wrong");
  expect(await edited()).toEqual([]);
});

test("what came from origin's trunk is not the branch's change, though the local trunk is behind", async () => {
  using project = await createProject();
  commitOnTrunk(project, "test/theirs.js", "theirs\n");
  project.git("update-ref", "refs/remotes/origin/main", "main");
  project.git("branch", "-f", "main", "main^");
  project.git("merge", "-q", "origin/main");
  expect(await project.json("rails-guard --ticket T1")).toMatchObject({ exit: 0, violations: [] });
});

test("the tests must have passed on the code that was accepted", async () => {
  using project = await createProject({ files: FILES, tickets: [{ ...TICKET, testCommand: "true" }] });
  project.write("src/list.js", "tested\n");
  await project.pass("p4-build --ticket T1");
  project.write("src/list.js", "untested\n");
  await accept(project);
  project.commit();
  expect(await problemsOf(project)).toContain("were not seen to pass on the code that was accepted");
  await project.pass("p4-build --ticket T1");
  project.commit();
  expect(await problemsOf(project)).toBe("");
});

test("an untracked file outside the scope is no part of what was accepted, and one inside it is", async () => {
  using project = await createProject({ files: FILES });
  project.write("notes.txt", "stray\n");
  project.write("src/new.js", "work\n");
  project.write("src/list.js", "more work\n");
  await accept(project);
  project.git("add", ".adlc", "src/list.js");
  project.git("commit", "-qm", "Most of it");
  expect(await problemsOf(project)).toMatch(/^src\/new.js was accepted, and is not committed/);
  project.git("add", "src");
  project.git("commit", "-qm", "The rest");
  expect(await problemsOf(project)).toBe("");
  project.commit();
  expect(await problemsOf(project)).toBe('notes.txt is outside the scope of "T1"');
  rmSync(project.path("notes.txt"));
  project.commit();
  expect(await problemsOf(project)).toBe("");
});

test("an acceptance outlasts a conflict only if the branch's own lines are as they were", async () => {
  using project = await createProject({ files: FILES });
  project.write("src/list.js", "one\ntwo\nmine\n");
  await accept(project);
  project.commit();
  commitOnTrunk(project, "src/list.js", "one\n2\ntheirs\n");
  expect(() => project.git("merge", "-q", "main")).toThrow();
  const settledAs = (content: string) => {
    project.write("src/list.js", content);
    project.commit();
    return problemsOf(project);
  };
  expect(await settledAs("one\n2\ntheirs\nmine\n")).toBe("");
  for (const changed of ["one\n2\ntheirs\nother\n", "one\ntwo\nmine\n", "one\n2\nmine\n", "mine\none\n2\ntheirs\n"]) {
    expect(await settledAs(changed), changed).toMatch(/changed after the acceptance.*\/adlc-run T1/);
  }
});

test("an acceptance outlasts a rebase in a clone that lacks the commit that was accepted", async () => {
  using project = await createProject({ files: FILES });
  project.write("src/list.js", "one\ntwo\nmine\n");
  project.commit();
  const accepted = project.git("rev-parse", "HEAD").trim();
  await accept(project);
  project.commit();
  commitOnTrunk(project, "README.md", "theirs\n");
  project.git("rebase", "-q", "main");
  project.git("clone", "-q", "--no-local", ".", "../ci");
  expect(() => project.git("-C", "../ci", "cat-file", "-e", accepted)).toThrow();
  const options = { cwd: "../ci", env: approvalBy(project, "owner") };
  await project.pass("rails-guard-ci", options);
  project.write("../ci/src/list.js", "late\n");
  project.git("-C", "../ci", "commit", "-qam", "Late");
  expect((await project.run("rails-guard-ci", options)).stdout).toContain("changed after the acceptance");
});
