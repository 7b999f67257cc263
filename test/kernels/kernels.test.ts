// On a machine that lacks something, we claim less, say so, and keep what we still claim.

import { once } from "node:events";
import { chmodSync, cpSync, existsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { armEscapes, GROUP_LEAVERS } from "../support/escapes.ts";
import { LAUNCHER, runIn } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { bash, serveModel } from "../support/scripted-model.ts";
import { DOCKER, deny, PID_NAMESPACE, tools, withHidepid, withLandlock } from "./forcing.ts";

const HOST = join(import.meta.dirname, "fixtures/host.js");
const CALLS = { pidfd: [424, 434], close_range: [436], Landlock: [444, 445, 446] };
const RESTRICT_SELF = 446;

// `timeout` waits for its own child alone, so orphans stay zombies.
const UNREAPED = [...PID_NAMESPACE, "timeout", "200"];

const BAD_KEEPER = ["env", `PI_TETHER_PREBUILD=${tools}`];

beforeAll(() => {
  for (const name of ["tether.node", "tether-keeper"]) {
    cpSync(join(repository, "build/Release", name), join(tools, "build/Release", name));
  }
  chmodSync(join(tools, "build/Release/tether-keeper"), 0o644);
});

const LACKS = { pidfd: "No pidfd", close_range: "No close_range", Landlock: "No fence" };
const filtered = ["ENOSYS", "EPERM"].flatMap((errno) =>
  [...Object.keys(CALLS).map((name) => [name]), Object.keys(CALLS)].map((names) => ({
    name: `${names.join(", ")}: ${errno}`,
    prefix: deny(
      constants.errno[errno],
      names.flatMap((name) => CALLS[name]),
    ),
    // A fence without pidfd has no broker.
    lacks: [...names.map((name) => LACKS[name]), ...(String(names) === "pidfd" ? ["No network limit"] : [])],
    reach: "tree",
    hasFence: !names.includes("Landlock"),
  })),
);
const whole = { lacks: [], reach: "tree", hasFence: true };
const portable = { lacks: ["No native back end"], reach: "group", hasFence: false };
const NO_REAPING = "No reaping by PID 1";
const MACHINES = [
  ...filtered,
  { name: "Landlock ABI 1", prefix: withLandlock(1), lacks: ["No fence"], reach: "tree", hasFence: false },
  ...[2, 3, 4, 5].map((abi) => ({ name: `Landlock ABI ${abi}`, prefix: withLandlock(abi), ...whole })),
  { name: "hidepid", prefix: withHidepid("invisible"), ...whole },
  { name: "a filter like Docker's", prefix: DOCKER, ...whole, lacks: ["No network limit"] },
  { name: "a keeper that cannot be executed", prefix: BAD_KEEPER, ...portable },
  { name: "a PID 1 that never reaps", prefix: UNREAPED, lacks: [NO_REAPING], reach: "tree", hasFence: true },
  {
    name: "that PID 1 and that keeper",
    prefix: [...UNREAPED, ...BAD_KEEPER],
    ...portable,
    lacks: [NO_REAPING, ...portable.lacks],
  },
];

describe.each(MACHINES)("$name", ({ prefix, lacks, reach, hasFence }) => {
  const needed = prefix[0] === "unshare" ? needs("PID namespaces") : {};

  test("--check names what is lacking and proves the rest", needed, async () => {
    using sandbox = createSandbox();
    const report = JSON.parse(
      (await runIn(sandbox, [...prefix, process.execPath, LAUNCHER, "--check", "--json"])).stdout,
    );
    expect(report).toMatchObject({
      ok: true,
      containment: { reach, proved: true },
      fence: { available: hasFence, proved: hasFence },
    });
    const named = report.lacks.map(({ lack }) => lack.split(":")[0]).filter((lack) => lack.startsWith("No "));
    // The machine that runs the tests may itself be a container without an init.
    expect(named.filter((lack) => lack !== NO_REAPING || lacks.includes(lack))).toEqual(lacks);
    if (reach === "group") expect(report.backend.reason).toMatch(/keeper.*EACCES|EACCES.*keeper/);
  });

  test("what is claimed holds", needed, async () => {
    using sandbox = createSandbox();
    using escapes = armEscapes(sandbox.root);
    const leakDescriptor = ["sh", "-c", 'exec 7</dev/null; exec "$@"', "sh"];
    const host = runIn(sandbox, [...prefix, ...leakDescriptor, process.execPath, HOST, ...escapes.scripts], {
      input: undefined,
    });
    await escapes.ready();
    host.stdin.write("stop\n");
    const report = JSON.parse(String(await once(host.stdout, "data")));
    expect(escapes.survivors()).toEqual(reach === "tree" ? [] : GROUP_LEAVERS);
    expect(report).toEqual({
      outcomes: [`${reach} settled`],
      descriptors: ["0", "1", "2"],
      fenced: hasFence ? "nonzero_exit" : "launch_failure",
    });
    expect(existsSync(sandbox.path("escaped"))).toBe(false);
    host.stdin.end();
    await host;
  });
});

test.each([
  ["with Landlock, unread code runs", [], true],
  ["without Landlock, unread code is not run unasked", deny(constants.errno.ENOSYS, CALLS.Landlock), false],
  ["where Landlock is offered and then refused, it does not run", deny(constants.errno.EPERM, [RESTRICT_SELF]), false],
])("%s", async (_name, prefix, runs) => {
  using sandbox = createSandbox({ files: { "build.js": "require('fs').writeFileSync('built', '')" } });
  await using model = await serveModel(sandbox);
  model.steps.push(bash("node build.js"));
  expect((await runIn(sandbox, [...prefix, process.execPath, LAUNCHER, "-p", "Go."])).exitCode).toBe(0);
  expect(existsSync(sandbox.path("built"))).toBe(runs);
  expect(model.requests.at(-1).messages.at(-1).role).toBe("tool");
});

test("--check does not blame a PID 1 that reaps", needs("PID namespaces"), async () => {
  using sandbox = createSandbox();
  const shellAsInit = [...PID_NAMESPACE, "bash", "-c", '"$@"; exit', "bash"];
  const { stdout } = await runIn(sandbox, [...shellAsInit, process.execPath, LAUNCHER, "--check", "--json"]);
  expect(JSON.parse(stdout).backend.initReaps).toBe(true);
});

test("--check fails where the kernel says that it fences and does not", async () => {
  using sandbox = createSandbox();
  const { exitCode, stdout } = await runIn(sandbox, [
    ...deny(0, [RESTRICT_SELF]),
    process.execPath,
    LAUNCHER,
    "--check",
  ]);
  expect(stdout).toMatch(/^Fence +FAILED: a fenced command could write outside the workspace/m);
  expect(exitCode).toBe(1);
});
