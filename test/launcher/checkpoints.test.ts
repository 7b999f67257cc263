import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runIn, runLauncher, setAutomode } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { type Pi, startPi } from "../support/pi.ts";
import { createSandbox } from "../support/sandbox.ts";
import { bash, call, serveModel } from "../support/scripted-model.ts";
import { openTerminal } from "../support/terminal.ts";
import { layTripwire } from "../support/tripwire.ts";

const FAULTY = join(import.meta.dirname, "fixtures/faulty-launcher.js");
const MARK = call("write", { path: "ran", content: "ran" });
const FAULTS = {
  throws: "<inline:automode> failed to load: boom",
  "extra throws": "<inline:2> failed to load: boom",
  "no hook": "the gate registered no tool_call hook",
  silent: "the gate sent no health receipt",
  uninitialized: "the gate did not initialize",
  partial: "the gate does not guard bash",
  "start throws": "the gate failed to start: boom",
  "bash taken": "bash is not the supervised one",
};

async function prepare() {
  const owned = new AsyncDisposableStack();
  const sandbox = owned.use(createSandbox());
  const model = owned.use(await serveModel(sandbox));
  sandbox.env.FAULT_FILE = join(sandbox.root, "fault");
  const breakGate = (fault: string) => sandbox.write(sandbox.env.FAULT_FILE, fault);
  return Object.assign(owned, { sandbox, model, breakGate });
}

test.each(Object.entries(FAULTS))("at start-up, %s: exits 1 before any request", async (fault, reason) => {
  await using setting = await prepare();
  const { sandbox, model, breakGate } = setting;
  breakGate(fault);
  model.steps.push(MARK);
  const { exitCode, stderr } = await runIn(sandbox, [process.execPath, FAULTY, "-p", "Go."]);
  expect(stderr).toContain(`pi-automode: GateVerificationError: ${reason}\n`);
  expect([exitCode, model.requests.length, existsSync(sandbox.path("ran"))]).toEqual([1, 0, false]);
});

test("settings that are not valid stop the launch, and never become Off", async () => {
  await using setting = await prepare();
  const { sandbox, model } = setting;
  sandbox.write(join(sandbox.agentDir, "automode.json"), "{ enabled", 0o600);
  const { exitCode, stderr } = await runLauncher(sandbox, ["-p", "Go."]);
  expect(stderr).toMatch(/GateVerificationError: .*automode\.json/);
  expect(String(stderr).match(/automode\.json/g)).toHaveLength(1);
  expect([exitCode, model.requests.length]).toEqual([1, 0]);
});

const REPLACEMENTS = {
  "/reload": async () => ({ type: "prompt", message: "/test-reload" }),
  "/new": async () => ({ type: "new_session" }),
  "/resume": async (pi: Pi) => ({
    type: "switch_session",
    sessionPath: (await pi.send({ type: "get_state" })).data.sessionFile,
  }),
  "/fork": async (pi: Pi) => ({
    type: "fork",
    entryId: (await pi.send({ type: "get_fork_messages" })).data.messages[0].entryId,
  }),
};

describe.each(Object.entries(REPLACEMENTS))("after %s", (_name, request) => {
  test.each(["throws", "silent"])("a gate that is %s ends Pi with its jobs settled", async (fault) => {
    await using setting = await prepare();
    const { sandbox, model, breakGate } = setting;
    setAutomode(sandbox, { enabled: false });
    using job = layTripwire(sandbox.root);
    await using pi = await startPi(sandbox, model, { program: FAULTY });
    // A keeper that was merely abandoned would still be waiting to kill this when Pi had gone.
    await pi.run(bash(job.arm(`setsid -f sh -c 'trap "" TERM; echo ready >&9; exec sleep 90'`)));
    await job.ready();
    breakGate(fault);
    await expect(pi.send(await request(pi))).rejects.toThrow(FAULTS[fault]);
    expect([(await pi.closed).code, job.isHeld()]).toEqual([1, false]);
    expect(pi.stderr).toContain("stopped job 1");
  });
});

test("a session from another directory is guarded as that directory", async () => {
  await using setting = await prepare();
  const { sandbox, model } = setting;
  const other = join(sandbox.home, "other");
  mkdirSync(other);
  const sessionPath = join(sandbox.root, "other.jsonl");
  await runLauncher(sandbox, ["--session", sessionPath, "-p", "Hello."], { cwd: other });
  await using pi = await startPi(sandbox, model, { program: FAULTY });
  await pi.send({ type: "switch_session", sessionPath });
  expect(sandbox.read(`${sandbox.env.FAULT_FILE}.workspaces`)).toBe(`${sandbox.workspace}\n${other}\n`);
  const results = await pi.turn([MARK, call("write", { path: sandbox.path("ran"), content: "" })]);
  expect(results.map(({ isError }) => isError)).toEqual([false, true]);
  expect([existsSync(join(other, "ran")), existsSync(sandbox.path("ran"))]).toEqual([true, false]);
});

test("if onFatal returns, the failed session still runs no tool", async () => {
  await using setting = await prepare();
  const { sandbox, model, breakGate } = setting;
  breakGate("silent");
  await using pi = await startPi(sandbox, model, { program: FAULTY, env: { RECORD_FATAL: "1" } });
  expect(await pi.run(MARK)).toMatchObject({ isError: true, text: expect.stringContaining("not verified") });
  expect(pi.stderr).toContain("recorded GateVerificationError: the gate sent no health receipt");
  expect(existsSync(sandbox.path("ran"))).toBe(false);
});

test.each([
  ["/reload", "throws"],
  ["/new", "silent"],
  ["/import", "no hook"],
  ["start-up", "partial"],
])("in a terminal, a failure at %s restores it and leaves the reason", needs("tmux"), async (command, fault) => {
  await using setting = await prepare();
  const { sandbox, breakGate } = setting;
  const saved = join(sandbox.root, "saved.jsonl");
  if (command === "/import") await runLauncher(sandbox, ["--session", saved, "-p", "Hello."]);
  if (command === "start-up") breakGate(fault);
  using terminal = openTerminal(sandbox, [process.execPath, FAULTY]);
  if (command !== "start-up") {
    await terminal.shows("Automode: On");
    breakGate(fault);
    await terminal.enter(command === "/import" ? `/import ${saved}` : command);
    if (command === "/import") await terminal.shows("Yes").then(() => terminal.press("Enter"));
  }
  expect(await terminal.shows("[exit 1]")).toContain(`GateVerificationError: ${FAULTS[fault]}`);
  const [modes, tty] = terminal.tmux("display", "-p", "#{alternate_on}#{cursor_flag} #{pane_tty}").trim().split(" ");
  expect(modes).toBe("01");
  expect((await runIn(sandbox, ["stty", "-a", "-F", tty])).stdout).toMatch(/ icanon .* echo /s);
});
