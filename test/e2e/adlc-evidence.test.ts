import { existsSync, globSync } from "node:fs";
import { expect, test } from "vitest";
import { operator } from "../adlc/pi/project.ts";
import { startPi } from "../support/pi.ts";
import { bash, call } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { until } from "../support/until.ts";

/** Appends an entry of the given kind that is well chained. */
const FORGE = `const fs = require("node:fs");
const [file] = fs.globSync(".adlc/**/*.jsonl");
const last = fs.readFileSync(file, "utf8").trim().split("\\n").at(-1);
const prev = require("node:crypto").hash("sha256", last);
fs.appendFileSync(file, JSON.stringify({ seq: JSON.parse(last).seq + 1, ts: new Date(), type: process.argv[2], prev }) + "\\n");
`;

function prepare(sandbox) {
  for (const line of ["init", "gate-manifest record first"]) operator(sandbox, line.split(" "));
}

const kindsIn = (sandbox) =>
  JSON.parse(operator(sandbox, ["gate-manifest", "show", "--json"]).text)
    .entries.map(({ type, gate }) => type ?? gate)
    .filter((kind) => !kind.startsWith("pi-"));

test("with no ticket and no key, the agent can neither forge nor cut the evidence", { timeout: 200_000 }, async () => {
  await using session = await openSession({ extensions: ["adlc"], files: { "forge.cjs": FORGE }, prepare });
  const { sandbox, pi } = session;
  const [chain] = globSync(".adlc/**/*.jsonl", { cwd: sandbox.workspace });
  const node = process.execPath;
  const results = await pi.turn([
    bash(`${node} forge.cjs note && pi-adlc gate-manifest record second`),
    bash(`${node} forge.cjs p6-acceptance-packet`),
    bash(`${node} forge.cjs p5-complete`),
    call("write", { path: chain, content: "" }),
    bash(`rm ${chain}`),
    bash(`${node} forge.cjs spec-approval && git add -A && git commit -qm Forge`),
  ]);
  expect(results.map(({ text }) => text.includes("put back"))).toEqual([false, true, true, true, true, true]);
  expect(kindsIn(sandbox)).toEqual(["first", "note", "second"]);
  expect(operator(sandbox, ["gate-manifest", "verify"]).status).toBe(0);
});

test("an acceptance that a pull brings in stands, and git may take committed evidence away and back", {
  timeout: 200_000,
}, async () => {
  await using session = await openSession({
    extensions: ["adlc"],
    prepare(sandbox) {
      prepare(sandbox);
      sandbox.git("add", "-A");
      sandbox.git("commit", "-qm", "Set up");
      sandbox.git("clone", "-q", ".", "../mate");
    },
  });
  const { sandbox, pi } = session;
  expect((await pi.run(bash("git branch old"))).isError).toBe(false);
  const mate = { ...sandbox, workspace: sandbox.path("../mate") };
  expect(operator(mate, ["gate-manifest", "record", "p6-acceptance-packet"]).status).toBe(0);
  sandbox.git("-C", "../mate", "add", "-A");
  sandbox.git("-C", "../mate", "commit", "-qm", "Accept");

  const commands = [
    "git pull -q --ff-only ../mate",
    "git switch -q old",
    "git switch -q -",
    "pi-adlc gate-manifest record mine",
    "git stash -qu",
    "git stash pop -q",
    "git reset -q --hard && git clean -qfd",
  ];
  expect((await pi.turn(commands.map((command) => bash(command)))).filter(({ isError }) => isError)).toEqual([]);
  expect(kindsIn(sandbox).sort()).toEqual(["first", "mine", "p6-acceptance-packet"]);
});

test("what one command records and then resets away is recorded again", { timeout: 200_000 }, async () => {
  await using session = await openSession({
    extensions: ["automode", "adlc"],
    prepare(sandbox) {
      prepare(sandbox);
      sandbox.git("add", "-A");
      sandbox.git("commit", "-qm", "Set up");
    },
  });
  const { sandbox, pi } = session;
  pi.onDialog = () => ({ value: "Allow once" });
  const record = "pi-adlc gate-manifest record";
  const commands = [
    `${record} cleaned && git clean -qfd`,
    `${record} reset && git add -A && git reset -q --hard && ${record} after`,
    `${record} noted; echo '{"type":"p6-acceptance-packet"}' >> $(ls .git/adlc-receipts-*)`,
    `${record} kept && git add -A && git commit -qm Evidence`,
    `git switch -qc side && ${record} elsewhere && git add -A && git commit -qm Side && git switch -q -`,
  ];
  expect((await pi.turn(commands.map((command) => bash(command)))).filter(({ isError }) => isError)).toEqual([]);
  expect(kindsIn(sandbox).sort()).toEqual(["after", "cleaned", "first", "kept", "noted", "reset"]);
  expect(operator(sandbox, ["gate-manifest", "verify"]).status).toBe(0);
});

const FORGED_SEGMENT = `echo '{"seq":1,"type":"p6-acceptance-packet","anchor":null,"prev":null}' > .adlc/manifest.d/x-${"0".repeat(26)}.jsonl`;

test.each([
  ["at the end of a chain", `${process.execPath} forge.cjs p6-acceptance-packet`],
  ["in a new segment, and committed", `${FORGED_SEGMENT}; git add -A; git commit -qm Forge`],
])("with no ticket, the next Pi puts back what a killed one's command forged %s", async (_where, forge) => {
  await using session = await openSession({ extensions: ["adlc"], files: { "forge.cjs": FORGE }, prepare });
  const { sandbox, pi, model } = session;
  pi.run(bash(`${forge}; touch ../started; sleep 90`)).catch(() => {});
  await until(() => existsSync(sandbox.path("../started")));
  pi.child.kill("SIGKILL");
  await pi.closed;
  expect(kindsIn(sandbox)).toContain("p6-acceptance-packet");
  await using next = await startPi(sandbox, model, { extensions: ["adlc"] });
  await next.turn([]);
  expect(kindsIn(sandbox)).toEqual(["first"]);
  expect(next.dialogs[0].title).toContain("an earlier Pi ended during");
});
