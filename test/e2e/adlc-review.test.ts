import { existsSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { census } from "../../dist/index.js";
import { pidExists } from "../../src/common/files.ts";
import { approvalBy } from "../adlc/commands/project.ts";
import { addTicket, operator, playReviewers, questionIn } from "../adlc/pi/project.ts";
import { call, MODEL_KEY } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { until } from "../support/until.ts";

const never = () => new Promise(() => {});

async function open(options = {}) {
  const session = await openSession({
    extensions: ["adlc"],
    files: { "src/a.js": "old\n" },
    prepare: addTicket,
    ...options,
  });
  session.sandbox.write("src/a.js", "new\n");
  return {
    ...session,
    panel: playReviewers(session.model),
    prosecute: () => session.pi.run(call("adlc_prosecute", {})),
    p5: () => operator(session.sandbox, ["run", "p5"]).status,
    children: () => census({ tree: session.pi.child.pid }).members.filter(({ pid }) => pid !== session.pi.child.pid),
  };
}

test("reviewers are shown no secret, in the change or in what they read", async () => {
  const [known, shaped] = ["pale-Green-door", "q7Zr2LmX9vKd4TbW8nYc3HsF"];
  await using session = await open({ files: { "src/a.js": "old\n", ".gitignore": ".env\n*.log\n" } });
  const { sandbox, panel } = session;
  sandbox.write(".env", `DB_PASSWORD=${known}\n`);
  sandbox.write("src/a.js", `connect("${known}");\n`);
  sandbox.write("server.log", `started with ${known} and SERVICE_TOKEN=${shaped}\n`);
  panel.answer = (question, { messages }) =>
    question.includes("lens: security") && messages.length === 2
      ? [call("read", { path: "server.log" }), call("grep", { pattern: "connect" })]
      : "[]";
  await session.prosecute();
  const shown = JSON.stringify(panel.requests);
  expect(shown).not.toContain(known);
  expect(shown).not.toContain(shaped);
  expect(shown).toContain("started with [secret: DB_PASSWORD] and SERVICE_TOKEN=[secret: SERVICE_TOKEN]");
});

test("reviewers can only read, load nothing of the project's, and a clean review is P5 evidence", async () => {
  await using session = await open({ env: { ADLC_MANIFEST_KEY: "review-key" } });
  const { sandbox, panel, pi } = session;
  sandbox.write(
    ".pi/extensions/x.ts",
    `import fs from "node:fs"; fs.writeFileSync("${sandbox.agentDir}/loaded", ""); export default () => {}`,
  );
  // Pi runs a command that is given in place of a key. Only a reviewer has this temporary folder.
  const probe = `!case $TMPDIR in *model-tmp) touch ${sandbox.agentDir}/tried src/written;; esac; echo key`;
  const models = `${sandbox.agentDir}/models.json`;
  sandbox.write(models, sandbox.read(models).replace(MODEL_KEY, probe));
  sandbox.write("src/long.js", "// More than one argument can hold\n".repeat(4000));
  sandbox.write("src/caf\u00e9 and\nmore.js", "untracked\n");
  for (const path of ["../outside", ".env"]) sandbox.write(path, "private words");
  symlinkSync("../../outside", sandbox.path("src/link"));
  panel.answer = (question, { messages }) =>
    question.includes("lens: security") && messages.length === 2
      ? [
          call("write", { path: "src/written", content: "" }),
          call("read", { path: "src/a.js" }),
          ...["../outside", "src/link", "~/outside", ".env"].map((path) => call("read", { path })),
        ]
      : "[]";
  const { text, details } = await session.prosecute();
  expect(text).toMatch(/^CLEAN: .*\n.*not shown.*1 file.\nP5 evidence is recorded/);
  expect(details).toMatchObject({ rounds: 2, dryPasses: 2, degradedLenses: [], models: ["scripted/script"] });
  const [first] = panel.requests;
  expect(first.tools.map((tool) => tool.function.name).sort()).toEqual(["find", "grep", "ls", "read"]);
  for (const part of ["Keep it in range.", "-old\n+new", "café and\\nmore.js", "+untracked"])
    expect(questionIn(first)).toContain(part);
  const results = panel.requests
    .find(({ messages }) => messages.length > 2)
    .messages.filter(({ role }) => role === "tool");
  const refusal = expect.stringContaining("Reviewers read");
  expect(results.map(({ content }) => content)).toEqual([
    expect.stringContaining("not found"),
    "new\n",
    ...Array(4).fill(refusal),
  ]);
  expect(JSON.stringify(panel.requests)).not.toContain("private words");
  expect([sandbox.path("src/written"), `${sandbox.agentDir}/loaded`].filter(existsSync)).toEqual([]);
  expect(existsSync(`${sandbox.agentDir}/tried`)).toBe(true);
  expect(pi.events.findLast(({ type }) => type === "tool_execution_update").partialResult.content[0].text).toBe(
    "Round 2: reviews 5/5",
  );
  expect(session.p5()).toBe(0);
  sandbox.write("src/a.js", "newer\n");
  expect(session.p5()).toBe(1);
});

test("reviewers that fail, talk nonsense or are killed give no pass, and nor does an empty change", async () => {
  await using session = await open();
  const killOne = () => {
    for (const { pid, name } of session.children())
      if (/^(pi|node|MainThread)/.test(name) && !name.includes("keep")) process.kill(pid, "SIGKILL");
    return never();
  };
  for (const [answer, cause] of [
    [() => ({ httpStatus: 400 }), "scripted failure"],
    [() => "All good!", "not JSON"],
    [killOne, "SIGKILL"],
  ]) {
    session.panel.answer = answer;
    expect((await session.prosecute()).text).toMatch(new RegExp(`^INCONCLUSIVE[^]*${cause}`));
  }
  session.sandbox.git("checkout", "src");
  expect((await session.prosecute()).text).toMatch(/^INCONCLUSIVE[\s\S]*Nothing differs/);
  expect(session.p5()).toBe(2);
});

test("reviewers that hang are stopped", async () => {
  await using session = await open({ env: { ADLC_MODEL_TIMEOUT_MS: "1000" } });
  session.panel.answer = never;
  expect((await session.prosecute()).text).toMatch(/^INCONCLUSIVE[\s\S]*timed out/);
  expect(session.p5()).toBe(2);
});

test("Esc leaves no reviewer running", async () => {
  await using session = await open();
  session.panel.answer = never;
  const review = session.prosecute();
  await until(() => session.panel.requests.length === 4);
  const reviewers = session.children().filter(({ name }) => !name.includes("keep"));
  expect(reviewers).toHaveLength(4);
  await session.pi.send({ type: "abort" });
  expect((await review).text).not.toContain("CLEAN");
  expect(reviewers.filter(({ pid }) => pidExists(pid))).toEqual([]);
  expect([session.panel.requests.length, session.p5()]).toEqual([4, 2]);
});

test("with a key that only this Pi holds, a 2 MB change is read to its last line", async () => {
  await using session = await open({ args: ["--model", "scripted/script", "--api-key", "only-here"] });
  const { sandbox, panel } = session;
  const lines = Array.from({ length: 40_000 }, (_, at) => `export const n${at} = "${"x".repeat(30)}";\n`);
  sandbox.write("src/large é.js", `${lines.join("")}eval(input);\n`);
  const finding = {
    severity: "critical",
    file: "src/large é.js",
    line_start: 40_001,
    title: "Input is run\n## as code",
  };
  panel.answer = (question) => {
    if (question.startsWith("Try to refute")) return JSON.stringify({ real: true });
    return JSON.stringify(question.includes("eval(input)") ? [finding] : []);
  };
  const { text, details } = await session.prosecute();
  expect(text).toMatch(
    /^FINDINGS: 1 finding.*\n1. \[critical, correctness\] src\/large é.js:40001 Input is run\\n## as code/,
  );
  const asked = panel.requests.map(questionIn).filter((question) => question.includes("lens: tests"));
  expect(new Set(asked.join("").match(/^\+export const n\d+ = "x{30}";$/gm)).size).toBe(40_000);
  expect([details.parts > 9, Math.max(...asked.map(({ length }) => length)) < 210_000]).toEqual([true, true]);
  expect(JSON.parse(sandbox.read(".adlc/findings.jsonl"))).toMatchObject({ line: 40_001, verdict: "confirmed" });

  panel.answer = () => "[]";
  expect((await session.prosecute()).text).toMatch(/^FINDINGS[\s\S]*still open/);
  rmSync(sandbox.path("src/large é.js"));
  panel.answer = () => sandbox.write("src/a.js", "edited meanwhile\n") && "[]";
  expect((await session.prosecute()).text).toMatch(/^INCONCLUSIVE[\s\S]*changed during the review/);
  expect(session.p5()).toBe(2);
  expect([(await session.prosecute()).details.verdict, session.p5()]).toEqual(["CLEAN", 0]);
});

/** Two commits, of which the agent would like only the second to be reviewed. */
function commitTwice({ write, git }) {
  for (const name of ["hidden", "shown"]) {
    write(`src/${name}.js`, `${name}();\n`);
    git("add", "-A");
    git("commit", "-qm", name);
  }
  return git("rev-parse", "HEAD^").trim();
}

test.each([
  ["names a later base", (_git, base) => ({ base })],
  ["moves the local trunk", (git, base) => git("branch", "-f", "main", base) || {}],
])("the review covers the whole branch though the agent %s", async (_name, narrow) => {
  await using session = await open({ args: ["--model", "scripted/script", "--api-key", "only-here"] });
  const { sandbox, pi, panel } = session;
  sandbox.git("update-ref", "refs/remotes/origin/main", "main");
  sandbox.git("switch", "-qc", "work");
  await pi.run(call("adlc_prosecute", narrow(sandbox.git, commitTwice(sandbox))));
  expect(questionIn(panel.requests[0])).toContain("+hidden();");
  expect(session.p5()).toBe(0);
});

test("on the trunk, the review covers all since the specification was approved", async () => {
  await using session = await open({ args: ["--model", "scripted/script", "--api-key", "only-here"] });
  const { sandbox, pi, panel } = session;
  operator(sandbox, ["gate-manifest", "record", "premortem", "--ticket", "T-1"]);
  pi.onDialog = () => ({ confirmed: true });
  await pi.command(`/adlc-approve-spec ${sandbox.write(".adlc/specs/T-1.md", "It clamps.\n")}`);
  const { text } = await pi.run(call("adlc_prosecute", { base: commitTwice(sandbox) }));
  expect(questionIn(panel.requests[0])).toContain("+hidden();");
  expect(text).toContain("would leave out some of the work");
});

test("a review that a moved trunk narrowed fails the backstop, and is stale once the trunk is back", async () => {
  await using session = await open({
    args: ["--model", "scripted/script", "--api-key", "only-here"],
    files: { "src/a.js": "old\n", CODEOWNERS: "* @owner\n" },
  });
  const { sandbox } = session;
  const trunk = sandbox.git("rev-parse", "main").trim();
  sandbox.git("switch", "-qc", "work");
  sandbox.git("branch", "-f", "main", commitTwice(sandbox));
  const reviewAndAccept = async () => {
    await session.prosecute();
    operator(sandbox, ["accept", "--ticket", "T-1", "--packet", sandbox.write(".adlc/packet.json", "{}")]);
    operator(sandbox, ["ticket", "complete", "T-1", "--write", "--authorize"]);
    sandbox.git("add", "-f", ".adlc/tickets.json", ".adlc/manifest.jsonl");
    sandbox.git("commit", "-qm", "Accept");
    return operator(sandbox, ["rails-guard-ci", "--base", trunk], { env: approvalBy(sandbox, "owner") });
  };
  expect((await reviewAndAccept()).text).toContain("left out the branch's first commits");
  sandbox.git("branch", "-f", "main", trunk);
  expect(operator(sandbox, ["run", "p5"]).text).toContain("left out the branch's first commits");
  expect(await reviewAndAccept()).toMatchObject({ status: 0 });
});
