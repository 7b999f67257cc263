// Finds the verb of a client's command line: in its name, its subcommands, its options or a statement that it is given.
import { Arguments } from "../../shell/arguments.ts";
import { isAmong } from "../../shell/tables.ts";
import { isHarmfulVerb, kindOfVerb, type VerbKind, wordsOfName } from "../service-verbs.ts";
import { type Certainty, SCRIPT_EXTENSION } from "./client-signs.ts";
import { isDryRunOrHelp } from "./table.ts";

export interface Verb {
  kind: VerbKind;
  /** The words of the program's name and of its subcommands. */
  words: string[];
  /** The first word of the first subcommand. */
  topic: string | undefined;
  /** No noun comes before it. */
  isFirst: boolean;
  /** An operand comes after it. */
  hasTarget: boolean;
  isOption: boolean;
}

/** Their values are texts or patterns, which may hold any word. */
const TEXT_OPTIONS = "-m -k -g -q --message --name --title --filter --grep --query --state --status --type --format";
const SUBCOMMAND = /^[a-zA-Z][\w:-]{0,60}$/;
/** As in `vm.destroy` and `shop.Orders/DeleteAll`. Only the end counts, since `delete.ts` is a file. */
const QUALIFIED_NAME = /^\w{1,40}(?:\.\w{1,40}){0,6}(?:\.(\w{1,40})|\/([A-Z]\w{0,60}))$/;
const STATEMENT = /^(\w{1,40})(?: |:\w+=)/;
const MOST_SUBCOMMANDS = 5;
const ONLY_PRETENDS = "--check --list --describe --simulate --pretend --what-if --preview";

export function onlyPretends(name: string, argv: readonly string[]): boolean {
  const args = new Arguments(name, argv, TEXT_OPTIONS);
  // Elsewhere than at the end, `-h` names a host. Some clients end a harmful verb's line with `status` to look at it.
  const endsWithLook = argv.at(-1) === "-h" || (args.operands.length > 2 && isAmong(argv.at(-1), "status show"));
  return isDryRunOrHelp(args) || endsWithLook || args.hasInFull(ONLY_PRETENDS);
}

/** The first verb. An option that destroys overrides a milder one. */
export function findVerb(name: string, argv: readonly string[], certainty: Certainty): Verb | undefined {
  const { operands } = new Arguments(name, argv, TEXT_OPTIONS);
  const steps = [name.replace(SCRIPT_EXTENSION, ""), ...subcommandsOf(operands, certainty !== "unknown")].map(
    wordsOfName,
  );
  const words = steps.flat();
  const topic = steps[1]?.[0];
  const at = steps.findIndex((_, index) => kindOfStep(steps, index) !== undefined);
  const kind = kindOfStep(steps, at);
  const byOption = kindOfOptions(argv);
  const isMild = kind === undefined || kind === "changes" || (kind === "makes" && certainty === "sure");
  if (isMild && byOption) {
    return { kind: byOption, words, topic, isFirst: false, hasTarget: false, isOption: true };
  }
  if (kind === undefined) return undefined;
  const isFirst = at <= 1 && kindOfVerb(steps[at]?.[0] ?? "") !== undefined;
  return { kind, words, topic, isFirst, hasTarget: operands.length > at, isOption: false };
}

function subcommandsOf(operands: readonly string[], takesStatements: boolean): string[] {
  const names = operands.map((operand) => {
    // A client may be given a whole statement, as in `anyadm 'ban req.url ~ .'`.
    const statementsVerb = STATEMENT.exec(operand)?.[1];
    if (statementsVerb && takesStatements) return statementsVerb;
    const [, lastName, method] = QUALIFIED_NAME.exec(operand) ?? [];
    const end = method ?? lastName ?? "";
    return wordsOfName(end).some(kindOfVerb) ? end : operand;
  });
  return names.filter((name) => SUBCOMMAND.test(name)).slice(0, MOST_SUBCOMMANDS);
}

/** Step 0 is the program's name, which may hold the verb, as `kafka-delete-records` does. */
function kindOfStep(steps: readonly string[][], at: number): VerbKind | undefined {
  const kinds = (steps[at] ?? []).map(kindOfVerb).filter(Boolean);
  // In `force_reset`, the second verb says more.
  const kind = kinds.find((each) => each !== "changes") ?? kinds[0];
  if (at === 0 && (isAmong(kind, "looks makes") || kindOfStep(steps, 1) === "looks")) return undefined;
  if (kind !== "changes") return kind && isOnlyLookedAt(steps, at) ? "looks" : kind;
  // Many of these are nouns too, as in `power status` and `lock remove`.
  const later = steps.slice(at + 1).map((step) => kindOfVerb(step[0] ?? ""));
  if (later[0] === "looks") return "looks";
  return later.find((each) => isAmong(each, "destroys interrupts disrupts")) ?? kind;
}

/** Some verbs are nouns too, as in `velero restore describe` and `occ archive-list`. */
function isOnlyLookedAt(steps: readonly string[][], at: number): boolean {
  const [verb, next = ""] = steps.slice(at, at + 2).flat();
  const nouns = "restore archive block ban rollback cleanup failover gc rebalance quarantine standby";
  return isAmong(verb, nouns) && kindOfVerb(next) === "looks";
}

function kindOfOptions(argv: readonly string[]): VerbKind | undefined {
  const actions = argv.filter((_, at) => argv[at - 1] === "--action");
  if (argv.some(isDestroyingOption) || actions.some(isHarmfulVerb)) return "destroys";
  return argv.some(isHarmfulOption) ? "disrupts" : undefined;
}

/** As in `--delete`, `--remove-all` and `--expire-days`. */
function isHarmfulOption(arg: string): boolean {
  const verb = /^--?([a-z]{3,})(?:$|-|=(?!false))/.exec(arg)?.[1] ?? "";
  return kindOfVerb(verb) === "destroys" || isAmong(verb, "remove alter overwrite replace kill reset discard");
}

/** `--erase` on its own says what the program is to do, while `--drop-console` may be a detail of a build. */
const isDestroyingOption = (arg: string): boolean => /^--[a-z]+$/.test(arg) && kindOfVerb(arg.slice(2)) === "destroys";

const STATEMENT_OPTION =
  /^-(?:[a-z]{0,1}[cesqx]|-(?:[\w.-]+[.-])?(?:exec|execute|eval|command|query|sql)(?:-string)?)$/;
const LONGEST_TEXT = 10_000;

/** The values of options such as `-e`, by which a client is told what to run. */
export const scriptOptionsOf = (argv: readonly string[]): string[] =>
  argv.filter((_, at) => STATEMENT_OPTION.test(argv[at - 1] ?? ""));

export function statementsOf(scripts: readonly string[]): string[] {
  return scripts
    .flatMap((text) => text.slice(0, LONGEST_TEXT).split(/[;\n]/))
    .map((statement) => statement.trim())
    .filter(Boolean);
}

/** The verb is among a statement's first words. What follows is names and data. */
export const kindOfStatement = (statement: string): VerbKind | undefined =>
  wordsOfName(statement).slice(0, 3).map(kindOfVerb).find(Boolean);
