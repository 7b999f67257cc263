import { appendFileSync, existsSync, globSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { AGENT, asWindowsSaves, createProject, sha256 } from "./project.ts";

test("a draft may have comments and trailing commas, or be what show printed", async () => {
  using project = await createProject();
  const draft = `// New\n{"id": "T2", /* short */ "title": "a // b, ]", "scope": ["src/**/*.js", "lib/*",], // last\n}`;
  await project.pass("ticket create --input - --write", { input: asWindowsSaves(draft) });
  const shown = await project.pass("ticket show T2 --json");
  expect(JSON.parse(shown).ticket).toEqual({ id: "T2", title: "a // b, ]", scope: ["src/**/*.js", "lib/*"] });

  const update = (input) => project.json("ticket update T2 --input - --write", { input });
  expect(await update(shown.replace("{", '{"rails": ["x"],'))).toMatchObject({ code: "INVALID_TICKET" });
  expect(await update(shown.replace("a // b", "New"))).toMatchObject({ exit: 0 });
  expect(await update(shown)).toMatchObject({ code: "STALE_TICKET" });
  expect((await project.json("ticket show T2")).ticket.title).toBe("New, ]");
});

test("ticket doctor names each fault, and changes nothing", async () => {
  using project = await createProject();
  expect(await project.json("ticket doctor --archive", { env: AGENT })).toMatchObject({ exit: 0, ok: true });
  expect(project.git("status", "--porcelain", "--ignored")).toBe("");
  project.write(".adlc/current-ticket.json", '{"id": "gone"}');
  project.write(".adlc/manifest.jsonl", "nonsense\n");
  const faults = async () =>
    (await project.json("ticket doctor")).checks.filter(({ ok }) => !ok).map(({ name }) => name);
  expect(await faults()).toEqual(["current-ticket", "evidence"]);
  project.write(".adlc/tickets/stray.txt", "");
  expect(await faults()).toContain("active-store");
  expect((await project.run("ticket doctor")).status).toBe(2);
});

test("attest keeps an entry's text in its cell, and fails on a broken chain", async () => {
  using project = await createProject({ env: { ADLC_MANIFEST_KEY: "k" } });
  await project.pass("gate-manifest record a|<b> --ticket T1");
  await project.pass("merge-forecast --record --ticket T1");
  await project.pass("gate-manifest record other --ticket T2");
  const summary = await project.pass("gate-manifest attest --ticket T1");
  expect(summary).toMatch(/ a\\\|\\<b\\> .* claimed \|\n.* merge-forecast .* measured \|\n\n.*valid.*every signature/);
  const [chain] = globSync(".adlc/**/*.jsonl", { cwd: project.workspace });
  appendFileSync(project.path(chain), '{"seq": 9}\n');
  expect(await project.run("gate-manifest attest")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("broken"),
  });
});

test("attest counts the logs, and lists a handoff as signed only if the key verifies it", async () => {
  using project = await createProject({ env: { ADLC_MANIFEST_KEY: "k" } });
  await project.pass(await project.review());
  await project.pass("handoff write --session S --ticket T1 --write");
  const summary = await project.pass("gate-manifest attest");
  expect(summary.match(/^\| \d.*/gm)).toEqual([
    expect.stringContaining("p5-complete"),
    expect.stringMatching(/context-handoff-write .* signed \|$/),
  ]);
  expect(summary).toContain("3 p5-dry-pass");
  expect(await project.pass("gate-manifest attest", { env: { ADLC_MANIFEST_KEY: "" } })).not.toMatch(/signed \|/);
  expect((await project.run("gate-manifest record context-handoff-write", { env: AGENT })).status).toBe(2);
});

test("only the operator makes a key, in a new private file outside the repository", async () => {
  using project = await createProject();
  const generate = (path, env = {}) => project.json(`gate-manifest generate-key --output ${path}`, { env });
  expect(await generate("../key", AGENT)).toMatchObject({ code: "OPERATOR_ONLY" });
  expect(existsSync(project.path("../key"))).toBe(false);
  symlinkSync(project.path("src"), project.path("../link"));
  project.git("worktree", "add", "-q", "../second");
  for (const path of ["key", "../link/key", "../second/key"])
    expect(await generate(path)).toMatchObject({ code: "UNSAFE_OUTPUT_PATH" });

  const printed = await project.pass("gate-manifest generate-key --output ../key");
  const key = project.read("../key").trim();
  expect(key).toMatch(/^[0-9a-f]{64}$/);
  expect(printed).toContain(sha256(key));
  expect(printed).not.toContain(key);
  expect(statSync(project.path("../key")).mode & 0o777).toBe(0o600);
  expect(await generate("../key")).toMatchObject({ code: "OUTPUT_EXISTS" });
  expect(project.read("../key").trim()).toBe(key);
});
