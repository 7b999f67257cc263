import { join } from "node:path";
import { expect, test } from "vitest";
import { runIn } from "./launcher.ts";
import { createSandbox, repository } from "./sandbox.ts";

const VITEST = [
  ...[process.execPath, join(repository, "node_modules/vitest/vitest.mjs"), "run", "--globals"],
  `--reporter=${join(import.meta.dirname, "skip-reporter.ts")}`,
];
const IMPORT = `import { needs } from ${JSON.stringify(join(import.meta.dirname, "needs.ts"))};`;
const SUITE = `
  ${IMPORT}
  test("has a shell", needs("sh"), () => {});
  test.each([1])("lacks %d", needs("sh", "no-such-program"), () => expect.unreachable());
  describe("all of these", needs("nor-this"), () => test("lack it", () => expect.unreachable()));`;

test.each([
  [{ CI: "true" }, 0],
  [{ PI_TETHER_NO_SKIPS: "1" }, 1],
  [{ PI_TETHER_NO_SKIPS: "unprivileged" }, 1],
])("a test that lacks a program is skipped by name, and with %j the run exits with %d", async (env, exitCode) => {
  using sandbox = createSandbox({ files: { "a.test.js": SUITE }, git: false });
  const run = await runIn(sandbox, VITEST, { env });
  expect(run.stdout.split("\n")).toEqual([
    "Skipped for lack of no-such-program: a.test.js > lacks 1",
    "Skipped for lack of nor-this: a.test.js > all of these > lack it",
  ]);
  expect(run.exitCode).toBe(exitCode);
});

test.each([
  ["unprivileged", "root", 0],
  ["privileged", "root", 1],
  ["privileged", "sh", 0],
])("in the %s run, a skipped test that needs %s gives the status %d", async (PI_TETHER_NO_SKIPS, need, exitCode) => {
  const files = {
    "a.test.js": `${IMPORT} test("runs", () => {}); test("lacks", needs("${need}", "no-such-program"), () => {});`,
    "vitest.config.js": 'export default { test: { tags: [{ name: "privileged" }] } };',
  };
  using sandbox = createSandbox({ files, git: false });
  const run = await runIn(sandbox, VITEST, { env: { PI_TETHER_NO_SKIPS } });
  expect([run.exitCode, run.stderr.includes("a skipped test is a failure")]).toEqual([exitCode, exitCode === 1]);
});
