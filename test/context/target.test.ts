import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { describePlace, guessPlace } from "../../src/context/place.ts";
import { readSettings } from "../../src/context/settings.ts";
import { locate } from "../../src/context/target.ts";
import { createSandbox } from "../support/sandbox.ts";

test.each([
  ["COMMAND_TIMEOUT_MS", "commandTimeoutMs", 45_000],
  ["REFRESH_TIMEOUT_MS", "refreshTimeoutMs", 120_000],
  ["TTL_MS", "ttlMs", 300_000],
  ["RETRY_BASE_MS", "retryBaseMs", 15_000],
  ["RETRY_CAP_MS", "retryCapMs", 120_000],
  ["FULL_WAIT_MS", "fullWaitMs", 250],
  ["MAX_TASKS", "maxTasks", 5],
  ["MAX_GIT_LINES", "maxGitLines", 12],
  ["MAX_WARNINGS", "maxWarnings", 10],
])("%s takes zero and digits, and nothing else", (name, key, fallback) => {
  const read = (value) => readSettings({ [`PI_SOCIETY_CONTEXT_${name}`]: value })[key];
  expect(["0", " 7 "].map(read)).toEqual([0, 7]);
  for (const value of [undefined, "", "-1", "1.5", "1e3", "0x10", "5s", "2147483648"])
    expect(read(value)).toBe(fallback);
});

test.each([
  ["PI_SOCIETY_STARTUP_CONTEXT", "enabled", true],
  ["PI_SOCIETY_CONTEXT_INJECT_OUTSIDE", "injectOutside", false],
  ["PI_SOCIETY_CONTEXT_NOTIFY_OUTSIDE", "notifyOutside", false],
])("%s is a switch", (name, key, fallback) => {
  const read = (value) => readSettings({ [name]: value })[key];
  expect(["0", " OFF", "false", "1", "Yes", "", "maybe"].map(read)).toEqual([
    false,
    false,
    false,
    true,
    true,
    fallback,
    fallback,
  ]);
});

test("the scope follows real paths", () => {
  using sandbox = createSandbox();
  const { home, workspace } = sandbox;
  sandbox.write("../ai-society/core/README.md", "");
  symlinkSync(join(home, "ai-society/core"), join(home, "link"));
  const scope = (cwd, roots?) => locate(join(home, cwd), { HOME: home, PI_SOCIETY_CONTEXT_ROOTS: roots }).scope;
  expect(["ai-society", "link", "ai-society-old", "project"].map((cwd) => scope(cwd))).toEqual([
    "society",
    "society",
    "outside",
    "outside",
  ]);
  expect([workspace, `:${home}/`, ":.", `${workspace}s`].map((roots) => scope("project", roots))).toEqual([
    "git",
    "git",
    "outside",
    "outside",
  ]);
  expect([scope("link", home), scope(".pi", home)]).toEqual(["society", "outside"]);
});

test("ak is the named one, then the legacy one, then one on an absolute PATH entry", () => {
  using sandbox = createSandbox({ git: false });
  const cwd = dirname(sandbox.write("../ai-society/ak", "", 0o755));
  const installed = sandbox.write("../bin/ak", "", 0o755);
  const find = (env) => locate(cwd, { HOME: sandbox.home, ...env }).ak;
  expect(find({ PI_SOCIETY_CONTEXT_AK: "./mine", AGENT_KERNEL: "/old" })).toBe(join(cwd, "mine"));
  expect(find({ PI_SOCIETY_CONTEXT_AK: " ", AGENT_KERNEL: "/old" })).toBe("/old");
  expect([find({ PATH: `:.:${dirname(installed)}` }), find({ PATH: ":." })]).toEqual([installed, undefined]);
});

test("identity and pointers come from the path", () => {
  using sandbox = createSandbox({ git: false });
  const root = join(sandbox.home, "ai-society");
  const target = (cwd) => locate(join(root, cwd), { HOME: sandbox.home });
  const identities = ["", "core/maps/src", "acme/infra/dns", "softwareco/owned/tides/a/b"].map(
    (cwd) => guessPlace(target(cwd)).identity,
  );
  expect(identities).toEqual([".", "core/maps", "acme/infra", "softwareco/owned/tides"]);
  expect(describePlace(target("acme/infra/dns"), join(root, "acme/infra/dns")).identity).toBe("acme/infra/dns");
  expect(describePlace(target("acme"), sandbox.home).identity).toBeUndefined();
  const [capabilityMap, ...pointers] = [
    "repo-capability-map.md",
    "maps/src/README.md",
    "maps/AGENTS.md",
    "maps/README.terse.md",
  ].map((path) => sandbox.write(join(root, "core", path), ""));
  sandbox.write(join(root, "core/AGENTS.md"), "");
  expect(guessPlace(target("core/maps/src"))).toMatchObject({ capabilityMap, pointers });
});
