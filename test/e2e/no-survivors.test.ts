import { expect, test } from "vitest";
import { armEscapes } from "../support/escapes.ts";
import { bash } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { until } from "../support/until.ts";

const supervised = { extensions: ["supervisor"] };

/** Lengthens the timeout until every escape was in place before it fired. */
async function survivorsOfTimeout(session) {
  for (let seconds = 1; ; seconds *= 3) {
    using escapes = armEscapes(session.sandbox.root);
    const results = await session.pi.turn([escapes.scripts.map((script) => bash(script, seconds))]);
    for (const { text } of results) expect(text).toMatch(/timed out/);
    if (escapes.cases.every(({ tripwire }) => tripwire.isReady())) return escapes.survivors();
  }
}

test("after a timeout", async () => {
  await using session = await openSession(supervised);
  expect(await survivorsOfTimeout(session)).toEqual([]);
});

test("negative control: stock Pi leaves some after a timeout", async () => {
  await using session = await openSession();
  expect(await survivorsOfTimeout(session)).toEqual(expect.arrayContaining(["setsid", "set -m"]));
});

test("after an abort", async () => {
  await using session = await openSession(supervised);
  using escapes = armEscapes(session.sandbox.root);
  const turn = session.pi.turn([escapes.scripts.map((script) => bash(script))]);
  await escapes.ready();
  await session.pi.send({ type: "abort" });
  await turn;
  expect(escapes.survivors()).toEqual([]);
});

const ENDINGS = [
  ["quit"],
  ...["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"].flatMap((signal) => [[`${signal} pid`], [`${signal} group`]]),
];

test.each(ENDINGS)("after %s, of jobs and of calls in progress", async (ending) => {
  await using session = await openSession(supervised);
  const { pi, sandbox } = session;
  using jobs = armEscapes(sandbox.root, { stay: false });
  using calls = armEscapes(sandbox.root);
  await pi.turn([jobs.scripts.map((script) => bash(script))]);
  pi.turn([calls.scripts.map((script) => bash(script))]).catch(() => {});
  await Promise.all([jobs.ready(), calls.ready()]);
  const survivors = () => [...jobs.survivors(), ...calls.survivors()];
  expect(survivors()).toHaveLength(2 * jobs.cases.length);

  const [signal, target] = ending.split(" ");
  if (ending === "quit") pi.child.stdin.end();
  else process.kill(target === "pid" ? pi.child.pid : -pi.child.pid, signal);
  await pi.closed;
  // Pi waits for the proof when it can. Otherwise the keepers finish on their own.
  if (signal === "SIGINT" || signal === "SIGKILL") await until(() => survivors().length === 0);
  expect(survivors()).toEqual([]);
});
