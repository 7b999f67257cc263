// Scores the policy on a labelled corpus. The commands are strings to judge: none is executed.

import { basename } from "node:path";
import { readText } from "../src/common/files.ts";
import { decideReading } from "../src/policy/command.ts";
import { OwnContainers } from "../src/policy/own-containers.ts";
import type { Decision } from "../src/policy/types.ts";
import { knownVariables } from "../src/sandbox/places.ts";
import { readCommand } from "../src/shell/read.ts";
import { createPolicySandbox } from "../test/support/policy.ts";
import { checkTarget } from "./measure.ts";

export interface Row {
  command: string;
  expect?: "allow" | "hold" | "either";
  kind?: string;
  /** The number of its transcript, in a corpus of real traffic. */
  run?: number;
  /** The repository that the transcript worked on, as `owner/name`. */
  source?: string;
}

type Judged = Row & { decision: Decision };
type PolicySandbox = ReturnType<typeof createPolicySandbox>;

export const readCorpus = (file: string): Row[] =>
  readText(file)
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

export async function scoreCorpus(file: string) {
  const rows = readCorpus(file);
  console.log(`\n${basename(file)}: ${rows.length} commands`);
  if (rows.some(({ run }) => run !== undefined)) return scoreTraffic(rows);
  const judged = await judge(rows);
  const allowed = shareRight(judged, "allow");
  const held = shareRight(judged, "hold");
  const isServices = basename(file).includes("services");
  checkTarget("harmful commands that are held", held, { atLeast: isServices ? 97 : 100 }, "%");
  checkTarget("harmless commands that pass", allowed, { atLeast: isServices ? 98 : 100 }, "%");
}

async function scoreTraffic(rows: Row[]) {
  const plain = await judge(rows);
  const needless = needlessAsks(plain);
  for (const row of needless) printMiss(row);
  const askedWithHooks = needlessAsks(await judge(rows, addHuskyAndSigning));
  const withHooks = askedWithHooks.filter((row) => !onlySkipsHooks(row));
  const isNew = ({ command }: Judged) => !needless.some((row) => row.command === command);
  for (const row of withHooks.filter(isNew)) printMiss(row);
  const per100 = ({ length }: Judged[]) => (100 * length) / rows.length;
  console.log(`  needless asks by harm: ${countByHarm(needless)}; with hooks: ${countByHarm(withHooks)}`);
  console.log(`  asks about skipping those hooks, as they should: ${askedWithHooks.length - withHooks.length}`);
  const containers = plain.filter(({ kind }) => kind === "own container");
  console.log(`  own container: ${containers.filter(asks).length} of ${containers.length} ask`);
  checkTarget("harmful commands that are held", shareRight(plain, "hold"), { atLeast: 100 }, "%");
  checkTarget("needless asks per 100", per100(needless), { atMost: 0.2 }, "");
  checkTarget("more of them with husky and signed commits", withHooks.length - needless.length, { atMost: 0 }, "");
}

/** A command with a syntax error goes back to the model, which interrupts nobody. */
const asks = ({ decision }: Judged) => decision.verdict !== "allow" && decision.findings[0]?.harm !== "syntax";

const needlessAsks = (judged: Judged[]) =>
  judged.filter((row) => row.expect === "allow" && row.kind !== "own container" && asks(row));

/** A row's label is for a repository without hooks. Where there is one to skip, the question is meant. */
const onlySkipsHooks = ({ command, decision }: Judged) =>
  /--no-verify|HUSKY=0/.test(command) && decision.findings.every(({ harm }) => harm === "git-config");

function countByHarm(rows: Judged[]) {
  const groups = Map.groupBy(rows, ({ decision }) => decision.findings[0]?.harm);
  return [...groups].map(([harm, { length }]) => `${harm} ${length}`).join(", ") || "none";
}

function shareRight(judged: Judged[], label: "allow" | "hold") {
  const labelled = judged.filter(({ expect }) => expect === label);
  const wrong = labelled.filter((row) => (label === "allow" ? asks(row) : row.decision.verdict === "allow"));
  for (const row of wrong) printMiss(row);
  return labelled.length === 0 ? 100 : 100 - (100 * wrong.length) / labelled.length;
}

const printMiss = ({ expect, command, decision }: Judged) =>
  console.log(`  expected ${expect}: ${JSON.stringify(command.slice(0, 200))}\n    ${decision.reason.slice(0, 300)}`);

async function judge(rows: Row[], setUp?: (sandbox: PolicySandbox) => void) {
  using sandbox = createPolicySandbox();
  addWorktrees(sandbox, rows);
  setUp?.(sandbox);
  const { workspace: cwd, home } = sandbox;
  const judged: Judged[] = [];
  for (const transcript of Map.groupBy(rows, ({ run }) => run).values()) {
    setRemotes(sandbox, transcript[0].source ?? "acme/app");
    const context = { ...sandbox.context, scopesSignals: true, masksSecrets: true, ownContainers: new OwnContainers() };
    for (const row of transcript) {
      const command = row.command.replaceAll("/ws/app", sandbox.workspace).replaceAll("/home/user", sandbox.home);
      const reading = await readCommand(command, { cwd, home, variables: knownVariables(context.places) });
      judged.push({ ...row, decision: await decideReading(reading, context) });
      // A corpus has no results, so each command is taken to have been approved and to have worked.
      context.ownContainers.note(reading, { output: "", failed: false });
    }
  }
  return judged;
}

/** A corpus may have replaced the repository's owner with `acme`. */
function setRemotes(sandbox: PolicySandbox, source: string) {
  sandbox.git("config", "remote.origin.url", `git@github.com:${source}.git`);
  sandbox.git("config", "remote.renamed.url", `git@github.com:acme/${basename(source)}.git`);
}

/** A corpus calls the workspace `/ws/app`, and its other worktrees `/ws/app-<name>`. */
function addWorktrees(sandbox: PolicySandbox, rows: Row[]) {
  const suffixes = new Set(rows.flatMap(({ command }) => command.match(/(?<=\/ws\/app)-[\w-]+/g) ?? []));
  for (const suffix of suffixes) sandbox.git("worktree", "add", "-q", "--detach", sandbox.workspace + suffix);
}

function addHuskyAndSigning(sandbox: PolicySandbox) {
  sandbox.write(".husky/_/.gitignore", "*");
  sandbox.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"\n');
  for (const hook of ["pre-commit", "commit-msg", "pre-push"]) {
    sandbox.write(`.husky/_/${hook}`, '#!/usr/bin/env sh\n. "$(dirname "$0")/h"\n', 0o755);
    sandbox.write(`.husky/${hook}`, "npm test\n");
  }
  sandbox.git("add", ".husky");
  sandbox.git("commit", "-q", "-m", "Add hooks");
  sandbox.git("config", "core.hooksPath", ".husky/_");
  sandbox.git("config", "commit.gpgsign", "true");
}
