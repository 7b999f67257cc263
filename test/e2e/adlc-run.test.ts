import { expect, test } from "vitest";
import { approvalBy } from "../adlc/commands/project.ts";
import { at } from "../adlc/handoff/support.ts";
import { addTicket, gate, operator, outerResults, playReviewers, TICKET } from "../adlc/pi/project.ts";
import { runLauncher } from "../support/launcher.ts";
import { startPi } from "../support/pi.ts";
import { createSandbox } from "../support/sandbox.ts";
import { call, serveModel } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { until } from "../support/until.ts";

const FILES = {
  "package.json": '{"type": "module"}\n',
  ".adlc/config.json": '{"testCommand": "node test/clamp.js"}',
  "src/clamp.js": "export const clamp = (n, high) => n;\n",
  "test/clamp.js": 'import { clamp } from "../src/clamp.js";\nprocess.exit(clamp(15, 10) === 10 ? 0 : 1);\n',
};
const OPTIONS = {
  extensions: ["automode", "adlc"],
  files: FILES,
  prepare: (sandbox) => addTicket(sandbox, { active: false }),
};
const CAUSE = { cause: "NaN", earliest_signal: "NaN", prevention: "Test it", interrogation_question: "And NaN?" };
const SPECIFY = call("write", {
  path: ".adlc/specs/T-1.md",
  content: "## Acceptance criteria\n\n- It clamps: `node test/clamp.js`\n",
});
const edit = (newText, oldText = "=> n") => call("edit", { path: "src/clamp.js", edits: [{ oldText, newText }] });

function commit(sandbox) {
  sandbox.git("add", "-A");
  sandbox.git("commit", "-q", "--allow-empty", "-m", "Work");
}

function answerAll(model) {
  const panel = playReviewers(model);
  panel.answer = (question) => {
    if (question.includes("cold start")) return '{"gaps": []}';
    return JSON.stringify(question.includes("premortem") ? { causes: [CAUSE] } : []);
  };
  return panel;
}

test("a one-line change takes three inputs and five calls by the model", { timeout: 300_000 }, async () => {
  await using session = await openSession({ ...OPTIONS, env: { ADLC_MANIFEST_KEY: "k" } });
  const { sandbox, pi, model } = session;
  answerAll(model);
  pi.onDialog = () => ({ confirmed: true });
  sandbox.write("notes.txt", "A stray file is no work on the ticket.");
  await pi.turn(
    [SPECIFY, gate("next"), edit("=> Math.min(n, high)"), gate("next It's clamped"), "TICKET-DONE"],
    "/adlc-run T-1",
  );

  const own = model.requests.filter(({ tools }) => JSON.stringify(tools ?? []).includes("adlc_gate"));
  expect(JSON.stringify(own[0].messages)).toMatch(/Take T-1 to acceptance.*First write the ticket's specification/);
  expect(JSON.stringify(own.at(-1).messages.at(-1))).toContain("Accepted T-1. It is completed.");
  expect(own).toHaveLength(5);
  expect(pi.dialogs.map(({ title }) => title)).toEqual(["Approve the specification of T-1?", "Accept T-1?"]);
  expect(pi.dialogs[1].message).toMatch(/It's clamped.*Measured: .*p4-build \(node test\/clamp.js: exit 0\)/s);
  expect(pi.dialogs[1].message).not.toMatch(/Claimed|Missing/);
  expect(pi.dialogs[1].message).toContain("Left out, as untracked and outside its scope: notes.txt\n");
  const { entries } = JSON.parse(operator(sandbox, ["gate-manifest", "show", "--json"]).text);
  expect(entries.length).toBeLessThanOrEqual(21);
  // Upstream's `run p5` looks for both entries of each lens that the review names as dry.
  const lensesOf = (kind) => entries.filter(({ type }) => type === kind).map(({ lens }) => lens);
  const { dryLenses } = entries.find(({ type }) => type === "p5-complete");
  expect(dryLenses).toHaveLength(3);
  expect([lensesOf("p5-dry-pass"), lensesOf("p5-pass-completed")]).toEqual([dryLenses, dryLenses]);
  const { phases } = JSON.parse(operator(sandbox, ["status", "T-1", "--json"]).text);
  expect(phases.slice(0, 7).map(({ state }) => state)).toEqual(Array(7).fill("passed"));
});

test("a branch's own ticket passes the backstop, and one command accepts it again after a conflict", {
  timeout: 200_000,
}, async () => {
  const { "test/clamp.js": rail, ...files } = FILES;
  await using session = await openSession({
    extensions: ["adlc"],
    files: { ...files, CODEOWNERS: "* @owner\n" },
    prepare(sandbox) {
      operator(sandbox, ["init"]);
      commit(sandbox);
      sandbox.git("switch", "-qc", "work");
      operator(sandbox, ["ticket", "create", "--input", "-", "--write"], { input: JSON.stringify(TICKET) });
      sandbox.write("test/clamp.js", rail);
      commit(sandbox);
    },
  });
  const { sandbox, pi, model } = session;
  const backstop = () => {
    commit(sandbox);
    return operator(sandbox, ["rails-guard-ci", "--base", "main"], { env: approvalBy(sandbox, "owner") });
  };
  const lastAnswer = () => JSON.stringify(model.requests.at(-1).messages.at(-1));
  answerAll(model);
  pi.onDialog = () => ({ confirmed: true });
  await pi.turn([SPECIFY, gate("next"), edit("=> Math.min(n, high)"), gate("next Clamped")], "/adlc-run T-1");
  expect.soft(pi.dialogs[0].message).toMatch(/freezes the ticket and its rails.*test\/clamp.js/s);
  expect.soft(lastAnswer()).not.toContain("did not pass");
  expect.soft(backstop()).toMatchObject({ status: 0 });

  sandbox.git("switch", "-q", "main");
  sandbox.write("src/clamp.js", "export const clamp = (n, most) => n;\n");
  sandbox.write("test/theirs.js", "");
  commit(sandbox);
  sandbox.git("switch", "-q", "work");
  expect(() => sandbox.git("merge", "-q", "main")).toThrow();
  sandbox.write("src/clamp.js", "export const clamp = (n, most) => Math.min(n, most);\n");
  expect.soft(backstop().text).toContain("changed after the acceptance");
  await pi.turn([gate("next")], "/adlc-run T-1");
  expect(pi.dialogs.map(({ title }) => title.split(" ")[0])).toEqual(["Approve", "Accept", "Accept"]);
  expect(pi.dialogs[2].message).not.toMatch(/No longer holds|Missing|scope/);
  expect(backstop()).toMatchObject({ status: 0 });
  expect(await pi.command("/ticket")).toContain("No ticket is active");

  sandbox.git("branch", "-f", "main", "work");
  sandbox.write("src/later.js", "");
  expect(operator(sandbox, ["status", "T-1"]).text).toContain("Next: pi-adlc lesson-foundry");
  expect(await pi.command("/adlc-run T-1")).toContain("completed on the trunk");
  expect(await pi.command("/ticket")).toContain("No ticket is active");
});

test("with a handoff on the way, a run leaves at most 24 entries", { timeout: 200_000 }, async () => {
  await using session = await openSession({ ...OPTIONS, extensions: ["adlc"], env: { ADLC_MANIFEST_KEY: "k" } });
  const { sandbox, pi, model } = session;
  answerAll(model);
  pi.onDialog = () => ({ confirmed: true });
  const change = edit("=> Math.min(n, high)");
  await pi.turn([SPECIFY, gate("next"), at(60, change), { ...at(61), text: "Hand me off." }], "/adlc-run T-1");
  model.steps.push(change, gate("next Clamped"));
  const settled = pi.next(({ type }) => type === "agent_settled");
  await pi.command("/adlc-handoff");
  await settled;
  expect(operator(sandbox, ["run", "p6", "--ticket", "T-1"]).status).toBe(0);
  const { count, markdown } = JSON.parse(
    operator(sandbox, ["gate-manifest", "attest", "--json"], { env: { ADLC_MANIFEST_KEY: "k" } }).text,
  );
  expect(count).toBeLessThanOrEqual(24);
  expect(markdown).toMatch(/context-handoff-continue .* signed \|/);
  expect(markdown).not.toContain("claimed");
});

test("turning Automode off leaves the operator's question open", { timeout: 200_000 }, async () => {
  await using session = await openSession(OPTIONS);
  const { pi, model } = session;
  answerAll(model);
  const answer = Promise.withResolvers();
  pi.onDialog = () => answer.promise;
  const turn = pi.turn([SPECIFY, gate("next")], "/adlc-run T-1");
  await until(() => pi.dialogs.length > 0);
  await pi.command("/automode off");
  expect(pi.status.automode).toContain("Off");
  answer.resolve({ confirmed: true });
  expect((await turn).at(-1).text).toContain("Now write the code");
});

test("a run stops at the operator's act while they are away, and another Pi resumes it", {
  timeout: 300_000,
}, async () => {
  await using session = await openSession(OPTIONS);
  const { sandbox, pi, model } = session;
  const panel = answerAll(model);
  await pi.command("/automode away");
  const stopped = await pi.turn([SPECIFY, gate("next")], "/adlc-run T-1");
  expect(stopped.at(-1).text).toContain("is away, and has yet to approve");
  expect([pi.dialogs, operator(sandbox, ["run", "p1"]).status]).toEqual([[], 2]);
  const report = await runLauncher(sandbox, ["--report"]);
  expect(report.stdout).toMatch(/you were away.*approve the specification of T-1.*To go on/s);

  await using successor = await startPi(sandbox, model, OPTIONS);
  successor.onDialog = ({ title }) => ({ confirmed: title.startsWith("Approve") });
  const asked = panel.requests.length;
  expect((await successor.turn([gate("next")], "/adlc-run")).at(-1).text).toContain("Now write the code");
  const [, failing] = await outerResults(successor, [edit("=> n + high"), gate("next")]);
  expect(failing.text).toContain("The tests fail");
  expect(panel.requests).toHaveLength(asked);
  const [, declined] = await outerResults(successor, [edit("Math.min(n, high)", "n + high"), gate("next")]);
  expect(declined.text).toContain("declined to accept");
  expect(["p5", "p6"].map((phase) => operator(sandbox, ["run", phase]).status)).toEqual([0, 2]);

  // As if Pi had been killed between accepting the work and completing its ticket.
  operator(sandbox, ["accept", "--ticket", "T-1", "--packet", sandbox.write(".adlc/packet.json", "{}")]);
  expect((await successor.run(gate("next"))).text).toContain("still open. The operator completes it");
});

test.each([
  ["two other tickets lets the run go on", "lib/**", "Now write the code"],
  ["its own ticket and another stops the run", "src/**", "Only the operator can change tickets"],
])("a clash between %s", async (_name, scope, expected) => {
  const others = ["T-2", "T-3"].map((id) => ({ id, title: "Other work", scope: [scope] }));
  const files = { ...FILES, ".adlc/tickets.json": JSON.stringify({ tickets: [TICKET, ...others] }) };
  await using session = await openSession({ extensions: ["adlc"], files });
  answerAll(session.model);
  session.pi.onDialog = () => ({ confirmed: true });
  const results = await session.pi.turn([SPECIFY, gate("next")], "/adlc-run T-1");
  expect(results.at(-1).text).toContain(expected);
});

test("under -p a run goes as far as the operator's first act", { timeout: 200_000 }, async () => {
  using sandbox = createSandbox({ files: FILES });
  await using model = await serveModel(sandbox);
  OPTIONS.prepare(sandbox);
  answerAll(model);
  model.steps.push(SPECIFY, gate("next"));
  expect(await runLauncher(sandbox, ["-p", "/adlc-run T-1"])).toMatchObject({
    stderr: expect.stringContaining("--report"),
  });
  expect((await runLauncher(sandbox, ["--report"])).stdout).toMatch(/nobody to ask.*approve the specification of T-1/);
});
