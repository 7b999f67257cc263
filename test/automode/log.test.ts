import { execFile } from "node:child_process";
import { statSync, symlinkSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { DecisionLog } from "../../src/automode/log.ts";
import { writeAtomically } from "../../src/common/files.ts";
import { withFileLock } from "../../src/common/lock.ts";
import { createSandbox, repository } from "../support/sandbox.ts";

const entry = (args) => ({
  action: { requestId: "1", tool: "bash", args, cwd: "/" },
  outcome: "allowed",
  source: "policy",
  reason: "",
});
const bounds = { logMaxEntries: 1000, logRetentionDays: 7 };

test("is bounded in entries, age and the size of an entry", async () => {
  using sandbox = createSandbox({ git: false });
  const log = new DecisionLog(sandbox.agentDir);
  sandbox.write(log.path, `${JSON.stringify({ time: "2001-01-01T00:00:00Z", ...entry("old") })}\n{"torn`, 0o644);
  await log.append(entry(`${"x".repeat(1990)} ghp_${"s".repeat(36)} ${"y".repeat(2 ** 20)}`), bounds);
  expect(log.read()).toMatchObject([{ action: { args: expect.stringMatching(/^xxx/) } }]);
  expect(statSync(log.path).size).toBeLessThan(3000);
  expect(statSync(log.path).mode & 0o777).toBe(0o600);
  expect(sandbox.read(log.path)).not.toMatch(/old|torn|ghp_/);
  for (let count = 0; count < 35; count++) {
    await log.append(entry(`n${count}`), { ...bounds, logMaxEntries: 10 });
    expect(log.read().length).toBeLessThanOrEqual(10);
    expect(log.read()[0].action.args).toBe(`n${count}`);
  }
});

test("allowed calls do not crowd out refusals, nor refusals the newest calls", async () => {
  using sandbox = createSandbox({ git: false });
  const log = new DecisionLog(sandbox.agentDir);
  const appendMany = async (outcome, many) => {
    for (let count = 0; count < many; count++) {
      await log.append({ ...entry(`${outcome} ${count}`), outcome }, { ...bounds, logMaxEntries: 10 });
    }
    return log.read().map(({ action }) => action.args);
  };
  await appendMany("blocked", 2);
  expect((await appendMany("allowed", 30)).slice(-2)).toEqual(["blocked 1", "blocked 0"]);
  await appendMany("blocked", 30);
  expect((await appendMany("allowed", 30)).slice(0, 4)).toEqual([29, 28, 27, 26].map((n) => `allowed ${n}`));
});

test("does not write through a link", async () => {
  using sandbox = createSandbox({ git: false, files: { other: "mine" } });
  const log = new DecisionLog(sandbox.agentDir);
  symlinkSync(sandbox.path("other"), log.path);
  await log.append(entry("ls"), bounds);
  expect([sandbox.read("other"), log.read().length]).toEqual(["mine", 1]);
});

test("a line that is added while another Pi rewrites the log is there once afterwards", async () => {
  using sandbox = createSandbox({ git: false });
  const log = new DecisionLog(sandbox.agentDir);
  await log.append(entry("first"), bounds);
  for (const [name, readsLate] of Object.entries({ second: false, third: true })) {
    let appended;
    await withFileLock(`${log.path}.lock`, () => {
      const early = sandbox.read(log.path);
      appended = log.append(entry(name), bounds);
      writeAtomically(log.path, readsLate ? sandbox.read(log.path) : early);
    });
    await appended;
  }
  expect(log.read().map(({ action }) => action.args)).toEqual(["third", "second", "first"]);
});

test("loses nothing when several processes write at once", async () => {
  using sandbox = createSandbox({ git: false });
  const program = `
    import { DecisionLog } from ${JSON.stringify(`${repository}/src/automode/log.ts`)};
    const log = new DecisionLog(process.argv[1]);
    for (let count = 0; count < 100; count++) await log.append(${JSON.stringify(entry("ls"))}, ${JSON.stringify(bounds)});`;
  const write = () =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", program, sandbox.agentDir], {
      timeout: 60_000,
    });
  await Promise.all([write(), write(), write(), write()]);
  expect(new DecisionLog(sandbox.agentDir).read()).toHaveLength(400);
});
