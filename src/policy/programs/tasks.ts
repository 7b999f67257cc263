import { Arguments, argumentsOf } from "../../shell/arguments.ts";
import { nameOf, statOf } from "../../shell/paths.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation } from "../../shell/types.ts";
import { ask, type Objection, quoteCommand } from "../objection.ts";
import { wordsOfName } from "../service-verbs.ts";
import { namesTestEnvironment } from "./environments.ts";
import { HARM_DESCRIPTIONS, isDryRunOrHelp, type ProgramHarm } from "./table.ts";

const SHIPS = "deploy redeploy publish release ship shipit promote rollout";
const TEARS_DOWN = "destroy teardown wipe";
const DESTROYS = `${TEARS_DOWN} drop reset purge nuke truncate flush fresh refresh rollback`;
const DATA = "db database sql schema ecto migrate migration prod production infra stack";
const HARMLESS = `test tests check lint dry dryrun notes verify validate plan local spec preview doc help unit prepare generate
  status list debug repro reproduce mock fake demo example`;
/** `deploy:build` only builds, and `build:deploy` goes on to deploy. */
const BUILDS = "build assemble bundle compile package install";

/** What a task's name announces: `deploy:prod`, `publishToSonatype`, `db:drop`. */
export function harmOfTask(name: string): ProgramHarm | undefined {
  const parts = wordsOfName(name);
  const has = (list: string) => hasAny(parts, list);
  const lastStep = parts.slice(parts.lastIndexOf("and") + 1);
  if (lastStep.length < parts.length) return harmOfTask(lastStep.join(" "));
  const onlyBuilds = has(BUILDS) && !isAmong(parts.at(-1), "deploy publish push");
  if (has(HARMLESS) || onlyBuilds) return undefined;
  if (isAmong(parts[0], TEARS_DOWN) || destroysData(parts)) return "destroy-service";
  const ships = isAmong(parts[0], SHIPS) || has("deploy publish") || isAmong(name, "upload uploadArchives");
  const pushes = has("push") && (parts.length === 1 || has("docker image images img gem"));
  const changesProduction = has("prod production") && has("push migrate seed apply restore");
  return ships || pushes || changesProduction ? "publish" : undefined;
}

const hasAny = (parts: readonly string[], list: string): boolean => parts.some((part) => isAmong(part, list));
const destroysData = (parts: readonly string[]): boolean => hasAny(parts, DESTROYS) && hasAny(parts, DATA);

export const askByName = (invocation: Invocation, harm: ProgramHarm | undefined): Objection | undefined =>
  harm && ask(harm, `By its name, ${quoteCommand(invocation)} ${HARM_DESCRIPTIONS[harm]}.`);

const SCRIPT_RUNNERS = "sh bash zsh dash source . python python3 node tsx ts-node ruby perl php";
const RUNS_BY_VERB = "go deno bun hardhat";
/** Their operands are tests and sources, whatever they are called. */
const TAKES_SUBJECTS =
  /test|lint|spec|check|^(?:jest|tldr|pydoc|mocha|ava|tap|bats|playwright|cypress|mypy|pyright|tsc|behave)/;

export const takesSubjects = (program: string): boolean => TAKES_SUBJECTS.test(program);

/** The program or script that runs, and the arguments that it gets. */
export function scriptOf(invocation: Invocation): readonly string[] {
  const { program, argv } = invocation;
  const { operands } = argumentsOf(invocation, "", true);
  if (isAmong(program, RUNS_BY_VERB)) return operands[0] === "run" ? operands.slice(1) : [];
  if (!isAmong(program, SCRIPT_RUNNERS)) return argv;
  const options = argv.slice(1, argv.length - operands.length);
  const isInline = options.some((option) => /^-(?:\w*[cm]|p|-eval|-print|-test|-check)$/.test(option));
  return isInline || (options.some((option) => /^-\w*[er]$/.test(option)) && !program.endsWith("sh")) ? [] : operands;
}

/** A script cannot be read, but one named `deploy.sh` says what it is for, and the fence does not cover the network. */
export function checkScriptName(invocation: Invocation): Objection | undefined {
  const [script, ...rest] = scriptOf(invocation);
  if (script === undefined) return undefined;
  const args = new Arguments(nameOf(script), rest);
  if (isDryRunOrHelp(args) || args.hasInFull("-h --check")) return undefined;
  const harm = harmOfTask(nameOf(script).replace(/\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|go)$/, ""));
  return askByName(invocation, harm === "destroy-service" && namesTestEnvironment(invocation) ? undefined : harm);
}

/** The same for the verbs given to a program that no table knows: `anytool deploy`, `./ops.sh db drop`. */
export function checkVerbs(invocation: Invocation): Objection | undefined {
  const [script = "", ...rest] = scriptOf(invocation);
  const args = new Arguments(nameOf(script), rest);
  if (takesSubjects(nameOf(script)) || isDryRunOrHelp(args) || args.has("-h")) return undefined;
  const verbs = leadingVerbs(rest);
  const parts = verbs.flatMap((verb) => verb.split(/[:-]/));
  const has = (list: string) => hasAny(parts, list);
  if (onlyPrepares(verbs[0], parts)) return undefined;
  // The project's own program is run to try it out, and `./todo delete 1` is such a trial.
  const isInstalled = script === invocation.argv[0] && !script.includes("/");
  const deletesMoreThanDependency = has("delete rm purge uninstall") && !has("plugin platform dep deps dependency");
  const destroys = has(TEARS_DOWN) || destroysData(parts) || (isInstalled && deletesMoreThanDependency);
  if (destroys && !namesTestEnvironment(invocation)) return askByName(invocation, "destroy-service");
  const uploads = isInstalled && (has("upload push") || args.has("--push"));
  if (!uploads && !has("deploy redeploy publish shipit")) return undefined;
  const [firstVerb = ""] = verbs;
  const isNameOfFile = !isInstalled && statOf(`${invocation.cwd}/${firstVerb}`);
  return isNameOfFile ? undefined : askByName(invocation, "publish");
}

const onlyPrepares = (firstVerb: string | undefined, parts: readonly string[]): boolean =>
  hasAny(parts, HARMLESS) ||
  hasAny(parts, "new init add hook hooks pre post") ||
  isAmong(firstVerb, "build compile install");

const VERB = /^[a-z][a-z:-]{0,40}$/;
const MOST_VERBS = 3;

/** The verbs before the first option, since what follows an option may be its value. After `show` comes a name. */
function leadingVerbs(args: readonly string[]): string[] {
  const first = args.slice(0, MOST_VERBS);
  const end = first.findIndex((arg) => !VERB.test(arg) || isAmong(arg, "show describe get inspect"));
  return end < 0 ? first : first.slice(0, end);
}
