// What ADLC adds to a call, measured around its own handlers inside the real Pi.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { appendEvidence } from "../../src/adlc/evidence/append.ts";
import { createStore } from "../../src/adlc/tickets/maintain.ts";
import { shardName, storedForm } from "../../src/adlc/tickets/ticket.ts";
import { repository } from "../../test/support/sandbox.ts";
import { bash, call } from "../../test/support/scripted-model.ts";
import { openSession } from "../../test/support/session.ts";
import { projectFiles, TICKET } from "../../test/support/ticket.ts";
import { checkTarget, printTimings, race, summarize } from "../measure.ts";

const ROUNDS = 60;

// Sums, for each call, the time in ADLC's handlers and in its stage's watch step, which supervised bash calls.
const TIMED_ADLC = `
import * as piModule from "@earendil-works/pi-coding-agent";
import { createRequire } from "node:module";
const { adlc } = createRequire(import.meta.url)("${join(repository, "dist/extensions.cjs")}");
export default async (pi) => {
  const costs = [];
  const timed = (step) => async (...args) => {
    const startedAt = performance.now();
    try { return await step(...args); } finally { costs[costs.length - 1] += performance.now() - startedAt; }
  };
  pi.on("tool_call", () => void costs.push(0));
  await adlc({ ...pi, on: (event, handler) => pi.on(event, /^tool_/.test(event) ? timed(handler) : handler) }, piModule);
  pi.on("session_start", (_event, ctx) => {
    const stage = globalThis[Symbol.for("pi-tether.sessions")].get(ctx.sessionManager).pipeline.lastToJoin.get("rails");
    const { watch } = stage;
    const timedWatch = timed(watch);
    // For other tools it runs inside the handler of tool_call, which is timed already.
    stage.watch = (call) => (call.tool === "bash" ? timedWatch(call) : watch(call));
  });
  pi.registerCommand("costs", { handler: async (_args, ctx) => ctx.ui.notify(JSON.stringify(costs.splice(0))) });
};`;

async function fill(sandbox, { files, tickets, entries, rails = 100 }) {
  for (let n = 0; n < files; n++) sandbox.write(`src/m${n % 50}/d${n % 1000}/f${n}.js`, `export const n = ${n};\n`);
  for (let n = 0; n < rails; n++) sandbox.write(`test/g${n % 5}/t${n}.js`, `test(${n});\n`.repeat(200));
  createStore(sandbox.workspace);
  for (let n = 1; n <= tickets; n++)
    sandbox.write(`.adlc/tickets/${shardName(`T${n}`)}`, storedForm({ ...TICKET, id: `T${n}` }));
  await appendEvidence(
    sandbox.path(".adlc"),
    Array.from({ length: entries }, (_, n) => ({ gate: "note", data: { n } })),
  );
  sandbox.write("../timed-adlc.ts", TIMED_ADLC);
  sandbox.git("add", "-A");
  sandbox.git("-c", "gc.auto=0", "commit", "-qm", "Fill");
}

async function measure(size: { files: number; tickets: number; entries: number; rails?: number }) {
  const prepare = (sandbox) => fill(sandbox, size);
  await using session = await openSession({ extensions: ["../timed-adlc.ts"], env: { ADLC_TICKET: "T1" }, prepare });
  const { pi, sandbox } = session;
  async function costOf(step: (n: number) => object) {
    const results = await pi.turn(Array.from({ length: ROUNDS }, (_, n) => step(n)));
    if (results.some(({ isError }) => isError)) throw new Error(results.find(({ isError }) => isError).text);
    return summarize(JSON.parse(await pi.command("/costs")).slice(10));
  }
  const times = {
    "mutating shell call": await costOf((n) => bash(`echo ${n} >> src/m0/d0/f0.js`)),
    "read-only shell call": await costOf((n) => bash(`grep -c n src/m${n % 50}/d${n % 50}/f${n % 50}.js | head -1`)),
    read: await costOf(() => call("read", { path: "test/g0/t0.js" })),
    write: await costOf((n) =>
      call("write", { path: `src/new${n}.js`, content: `export const n = ${n};\n`.repeat(100) }),
    ),
    ...(await race(
      { "git status": () => spawnSync("git", ["status", "--porcelain"], { cwd: sandbox.workspace, env: sandbox.env }) },
      { rounds: 9, warmUp: 2 },
    )),
  };
  await pi.run(bash("sleep 600 &"));
  times["read beside a job"] = await costOf(() => call("read", { path: "test/g0/t0.js" }));
  printTimings(
    `${size.files.toLocaleString("en")} files, ${(size.rails ?? 100).toLocaleString("en")} rails, ${size.tickets} tickets, ${size.entries} entries of evidence`,
    times,
  );
  return times;
}

const small = await measure({ files: 10_000, tickets: 10, entries: 100 });
const large = await measure({ files: 100_000, tickets: 10, entries: 100 });
const shellCost = large["mutating shell call"].median;
checkTarget("a mutating call against git status", shellCost / large["git status"].median, { atMost: 0.25 });
checkTarget("against 10,000 files", shellCost / small["mutating shell call"].median, { atMost: 2 });

const busy = await measure({ files: 1000, tickets: 1000, entries: 10_000 });
checkTarget("a read", busy.read.median, { atMost: 0.2 }, " ms");
checkTarget("a read-only command", busy["read-only shell call"].median, { atMost: 0.2 }, " ms");
checkTarget("a write", busy.write.median, { atMost: 1 }, " ms");

const manyRails = await measure({ files: 1000, tickets: 10, entries: 100, rails: 10_000 });
const growth = manyRails["read beside a job"].median / busy["read beside a job"].median;
checkTarget("a read beside a job, with 100 times the rails", growth, { atMost: 2 });

/** Milliseconds for a call that moves this many files, each with a suppression marker. */
async function moveMarkedFiles(count: number): Promise<number> {
  const marked = Array.from({ length: count }, (_, n) => [`src/old/f${n}.js`, `// @ts-ignore ${n}\nwork(${n});\n`]);
  const files = { ...projectFiles(), ...Object.fromEntries(marked) };
  await using session = await openSession({ extensions: ["adlc"], files });
  await session.pi.run(bash("touch src/warm"));
  const startedAt = performance.now();
  const { text, isError } = await session.pi.run(bash("mv src/old src/new"));
  if (isError) throw new Error(text);
  return performance.now() - startedAt;
}

const [few, many] = [await moveMarkedFiles(400), await moveMarkedFiles(4000)];
console.log(`moving files with markers: ${few.toFixed(0)} ms for 400, ${many.toFixed(0)} ms for 4,000`);
checkTarget("moving ten times the files with markers", many / few, { atMost: 12 });
