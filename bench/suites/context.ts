// The startup context's handlers, as Pi calls them, with a stand-in for `ak`.
import { once } from "node:events";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { context } from "../../dist/extensions.cjs";
import { start } from "../../dist/index.js";
import { createSociety } from "../../test/context/society.ts";
import { checkTarget, printTimings, race, summarize, timed } from "../measure.ts";

const WAIT_MS = 50;
const TIMEOUT_MS = 40;
using society = createSociety();
Object.assign(process.env, society.env);

async function openSession(settings = {}) {
  for (const [name, value] of Object.entries(settings)) process.env[`PI_SOCIETY_CONTEXT_${name}`] = String(value);
  const handlers = {};
  const sessionManager = SessionManager.inMemory(society.repo);
  let shown = "";
  const ui = { setStatus() {}, notify() {}, editor: (_title, text) => (shown = text) };
  const ctx = { cwd: society.repo, hasUI: true, ui, sessionManager };
  const on = (name, handler) => (handlers[name] = [...(handlers[name] ?? []), handler]);
  await context({ on, registerCommand: (name, { handler }) => on(name, handler) });
  const call = (name, input) => handlers[name].map((handler) => handler(input, ctx)).at(-1);
  return {
    sessionManager,
    emit: (name) => call(name, { reason: "startup" }),
    refresh: () => call("society-context", "refresh").then(() => shown),
    [Symbol.asyncDispose]: () => call("session_shutdown", { reason: "quit" }),
  };
}

async function startOnce() {
  await using session = await openSession();
  return await timed(() => session.emit("session_start"));
}

const first = summarize([(await startOnce()).ms]);
const starts = await race({ "later sessions": startOnce }, { rounds: 100 });
printTimings("session_start", { "the first in a process": first, ...starts });
checkTarget("the first session_start", first.median, { atMost: 2 }, " ms");
checkTarget("a later session_start", starts["later sessions"].median, { atMost: 2 }, " ms");

for (const length of [0, 2000]) {
  await using session = await openSession();
  await session.emit("session_start");
  if (!(await session.refresh()).includes("source_health: healthy")) throw new Error("The packet is not healthy");
  const { message } = await session.emit("before_agent_start");
  session.sessionManager.appendCustomMessageEntry(message.customType, message.content, false, message.details);
  for (let at = 0; at < length; at++)
    session.sessionManager.appendMessage({ role: "user", content: "Go on.", timestamp: at });
  const timings = await race({ prompt: () => session.emit("before_agent_start") });
  printTimings(`A fresh packet, ${length} messages into the session`, timings);
  checkTarget("added to a prompt", timings.prompt.median, { atMost: 1 }, " ms");
}

const hanging = society.write("../hanging-ak", "#!/bin/sh\nexec sleep 60\n", 0o755);
{
  await using session = await openSession({ AK: hanging, FULL_WAIT_MS: WAIT_MS });
  const timings = await race({ prompt: () => session.emit("before_agent_start") }, { rounds: 40 });
  printTimings(`A prompt that may wait ${WAIT_MS} ms for a hanging ak`, timings);
  checkTarget("beyond the setting", timings.prompt.median - WAIT_MS, { atMost: 5 }, " ms");
}

for (const others of [0, 3000]) {
  await using crowd = start("bash", ["-c", `for i in $(seq ${others}); do sleep 60 & done; echo ready; wait`]);
  await once(crowd.stdout, "data");
  await using session = await openSession({ AK: hanging, COMMAND_TIMEOUT_MS: TIMEOUT_MS });
  await session.emit("session_start");
  const timeOut = async () => ({
    ms: Number(/(\d+) ms, timeout, cleanup settled/.exec(await session.refresh())[1]) - TIMEOUT_MS,
  });
  await timeOut();
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const timings = await race({ "from the deadline to the proof": timeOut }, { rounds: 40 });
  stalls.disable();
  printTimings(`A reader times out, ${others} other processes running (whole ms)`, timings);
  console.log(`  longest gap in the event loop: ${(stalls.max / 1e6).toFixed(1)} ms`);
  checkTarget("proved gone", timings["from the deadline to the proof"].median, { atMost: 10 }, " ms");
}
