import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEvidence } from "../../src/adlc/evidence/read.ts";
import { ensureRecord } from "../../src/adlc/handoff/records.ts";
import { ACTIVE, at, CLI, KEY, paste, recordsOf, STORE, touch } from "../adlc/handoff/support.ts";
import { needs } from "../support/needs.ts";
import { extensionFlags, PI, RELOAD_EXTENSION, startPi } from "../support/pi.ts";
import { createSandbox } from "../support/sandbox.ts";
import { bash, call, serveModel } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { openTerminal } from "../support/terminal.ts";

const ADLC = "adlc";
const KEYED = { ADLC_MANIFEST_KEY: KEY };
const open = (options) => openSession({ files: ACTIVE, extensions: [ADLC, RELOAD_EXTENSION], ...options });
const lastRequest = (model) => JSON.stringify(model.requests.at(-1).messages);
const sessionId = async (pi) => (await pi.send({ type: "get_state" })).data.sessionId;

/** Confirms /adlc-handoff, and waits for the successor to take these steps. */
async function handOff(pi, model, steps) {
  pi.onDialog = () => ({ confirmed: true });
  model.steps.push(...steps);
  const settled = pi.next(({ type }) => type === "agent_settled");
  const notices = await pi.command("/adlc-handoff");
  await settled;
  return notices;
}

test("50% warns once, 60% leaves only reads, and the pasted grant buys one call", async () => {
  await using session = await open({ files: { ...STORE, "src/a.txt": "hello" }, env: KEYED });
  const { pi, model, sandbox } = session;
  const warned = await pi.turn([at(50, touch("one")), at(55, touch("two")), { ...at(55), text: "Paused." }]);
  expect(warned.map(({ isError }) => isError)).toEqual([false, false]);
  expect(pi.notices.filter((notice) => notice.includes("/adlc-handoff"))).toEqual([
    expect.stringContaining("50% full"),
  ]);
  expect(lastRequest(model)).toContain("you lose every tool");

  const calls = [call("write", { path: "b", content: "" }), touch("three"), call("read", { path: "src/a.txt" })];
  const results = await pi.turn([at(60, ...calls)]);
  expect(results.filter(({ isError }) => !isError).map(({ text }) => text)).toEqual(["hello"]);
  const { text } = results.find(({ isError }) => isError);
  expect(text).toMatch(/\/adlc-handoff.*handoff bypass.*rm -rf/s);
  expect(recordsOf(sandbox)).toMatchObject([{ session_id: await sessionId(pi), ticket_id: null, status: "open" }]);
  expect(readEvidence(sandbox.path(".adlc")).entries.at(-1)).toMatchObject({ gate: "pi-handoff-deny" });

  expect(paste(sandbox, text, "bypass").status).toBe(0);
  await pi.command("/test-reload");
  const granted = await pi.turn([at(61, touch("four")), at(61, touch("five"))]);
  expect(granted.map(({ isError }) => isError)).toEqual([false, true]);
  expect(["b", "three", "four", "five"].filter((name) => existsSync(sandbox.path(name)))).toEqual(["four"]);
});

test("the model is warned together with the result that takes it past 50%", async () => {
  await using session = await open({ files: { ...STORE, "long.txt": `${"word ".repeat(19)}\n`.repeat(400) } });
  const { pi, model } = session;
  await pi.turn([at(49, call("read", { path: "long.txt" })), { ...at(54), text: "Read." }]);
  expect(model.requests).toHaveLength(2);
  expect(lastRequest(model)).toContain("context is 53% full");
});

test("a last answer that passes 50% does not start the model again, which is warned with the next prompt", async () => {
  await using session = await open({ files: STORE });
  const { pi, model } = session;
  await pi.turn([{ ...at(52), text: "Done." }]);
  expect(model.requests).toHaveLength(1);
  expect(pi.notices.join()).toContain("52% full");
  await pi.turn([{ ...at(52), text: "Done again." }]);
  expect(lastRequest(model)).toContain("you lose every tool");
});

test("neither removing .adlc nor reloading is an off switch", async () => {
  await using session = await open({ files: STORE });
  const { pi, sandbox } = session;
  rmSync(sandbox.path(".adlc"), { recursive: true });
  await pi.command("/test-reload");
  expect((await pi.run(at(85, touch("a")))).text).toContain("hard-degraded");
  await pi.command("/test-reload");
  expect((await pi.run(at(5, touch("a")))).text).toContain("D1:process_sticky");
});

test("with no store nothing is refused, warned of or written", async () => {
  await using session = await open({ files: {} });
  expect((await session.pi.run(at(85, touch("a")))).isError).toBe(false);
  expect([session.pi.notices, existsSync(session.sandbox.path(".adlc"))]).toEqual([[], false]);
});

test.each([
  ["a key and a ticket", KEYED, ACTIVE],
  ["no key and no ticket", {}, STORE],
])("/adlc-handoff carries on in a fresh session, with %s", async (_name, env, files) => {
  await using session = await open({ env, files });
  const { pi, model, sandbox } = session;
  await pi.turn([at(65, touch("a")), { ...at(65), text: "Subtraction remains." }], "Write a calculator.");
  const denier = await sessionId(pi);

  await pi.turn([{ ...at(65), text: "/adlc-handoff" }]);
  expect(pi.dialogs).toEqual([]);
  await pi.turn([{ ...at(65), text: "Subtraction remains." }]);
  await pi.command("/adlc-handoff");
  expect([await sessionId(pi), recordsOf(sandbox)[0].status]).toEqual([denier, "open"]);

  await handOff(pi, model, [touch("carried-on")]);
  expect(pi.dialogs).toHaveLength(2);
  expect(existsSync(sandbox.path("carried-on"))).toBe(true);
  expect(lastRequest(model)).toMatch(/taking over.*Write a calculator.*Subtraction remains/);
  expect(lastRequest(model)).not.toContain("Refused by");
  const successor = await sessionId(pi);
  expect(recordsOf(sandbox)).toMatchObject([{ session_id: denier, status: "consumed", consumed_by: successor }]);
  const entry = readEvidence(sandbox.path(".adlc")).entries.find(({ gate }) => gate === "context-handoff-continue");
  const isSigned = ["sig" in entry, existsSync(sandbox.path(`.adlc/handoffs/${successor}.resume-auth.json`))];
  expect(isSigned).toEqual([env === KEYED, env === KEYED]);
});

test("a keyless Pi in a subdirectory recovers from a signing Pi's deny and a damaged state", async () => {
  await using session = await open({ files: { ...ACTIVE, "src/a": "" }, env: KEYED });
  const { model, sandbox } = session;
  await session.pi.turn([at(65, touch("a")), { ...at(65), text: "Division remains." }]);
  await session.pi.quit();
  ensureRecord(sandbox.path(".adlc"), "damaged", null);
  sandbox.write(".adlc/handoffs/denies/damaged.json", "{");

  await using pi = await startPi(sandbox, model, { extensions: [ADLC], cwd: sandbox.path("src") });
  expect((await pi.run(touch("b"))).text).toContain("D3:unauthorized_open");
  expect(await handOff(pi, model, [touch("b")])).toMatch(/damaged state is kept in.*Not in the evidence/s);
  expect(lastRequest(model)).toContain("Division remains.");
  expect(existsSync(sandbox.path("src/b"))).toBe(true);
});

test.each([
  ["our bash", []],
  ["another extension's bash", [join(import.meta.dirname, "../adlc/handoff/foreign-bash.ts")]],
])("the key never reaches %s, and still signs after a reload", async (_name, others) => {
  await using session = await open({ env: KEYED, extensions: [...others, ADLC, RELOAD_EXTENSION] });
  const { pi, sandbox } = session;
  for (let load = 0; load < 2; load++) {
    const { text } = await pi.run(bash(`env; tr '\\0' '\\n' < /proc/${pi.child.pid}/environ`));
    expect(text.match(/^PI_OFFLINE=/gm)).toHaveLength(2);
    expect(text).not.toContain(KEY);
    await pi.command("/test-reload");
  }
  await pi.run(at(70, touch("a")));
  expect(readEvidence(sandbox.path(".adlc")).entries.at(-1)).toMatchObject({ sig: expect.any(String) });
});

function supervised(sandbox, ...args) {
  const program = sandbox.write("../pi", `#!/bin/sh\nexec "${process.execPath}" "${PI}" "$@"\n`, 0o755);
  const command = [process.execPath, CLI, "handoff", "supervise", "--", program, ...extensionFlags([ADLC]), ...args];
  return openTerminal(sandbox, command, { env: KEYED, rows: 70 });
}

test(
  "in a terminal, supervise replaces a denied session, even one that /adlc-handoff opened",
  needs("tmux"),
  async () => {
    using sandbox = createSandbox({ files: ACTIVE });
    await using model = await serveModel(sandbox);
    using terminal = supervised(sandbox);
    model.steps.push("First is done.", at(65, touch("second")), { ...at(65), text: "Rounding remains." });
    model.steps.push(touch("third"), "Third is done.");
    await terminal.shows("script");
    await terminal.enter("Write a calculator.");
    await terminal.shows("First is done.");
    await terminal.enter("/adlc-handoff");
    await terminal.shows(/Hand the work to a fresh session\?.*→ Yes/s);
    terminal.press("Enter");
    await terminal.shows("Rounding remains.");
    await terminal.shows("Third is done.");
    expect(lastRequest(model)).toMatch(/Write a calculator.*Rounding remains/);
    expect(["second", "third"].filter((name) => existsSync(sandbox.path(name)))).toEqual(["third"]);
    terminal.press("C-d");
    await terminal.shows("[exit 0]");
    expect(recordsOf(sandbox).map(({ status }) => status)).toEqual(["consumed", "consumed"]);
  },
);

test(
  "supervise follows a Pi that exits when denied, and gives up on sessions that start full",
  needs("tmux"),
  async () => {
    using sandbox = createSandbox({ files: STORE });
    await using model = await serveModel(sandbox);
    model.fallback = ({ messages }) => (messages.at(-1).role === "user" ? at(65, touch("a")) : "Stuck.");
    using terminal = supervised(sandbox, "-p", "Go.");
    expect(await terminal.shows("[exit 2]")).toContain("3 sessions in a row");
    expect(
      recordsOf(sandbox)
        .map(({ status }) => status)
        .sort(),
    ).toEqual(["consumed", "consumed", "open"]);
  },
);
