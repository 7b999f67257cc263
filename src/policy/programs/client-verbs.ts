// Finds the verb of a client's command line: in its name, its subcommands or its options.
import { Arguments } from "../../shell/arguments.ts";
import { isAmong } from "../../shell/tables.ts";
import {
  isHarmfulKind,
  isHarmfulVerb,
  isServiceThing,
  kindOfVerb,
  type VerbKind,
  wordsOfName,
} from "../service-verbs.ts";
import { type Certainty, withoutExtension } from "./client-signs.ts";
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

/** Their values are texts, patterns or paths, which may hold any word. */
const TEXT_OPTIONS = `-m -k -g -q --message --name --title --filter --grep --query --state --status --type --format --out
  --output`;
const SUBCOMMAND = /^[a-zA-Z][\w:-]{0,60}$/;
/** As in `vm.destroy` and `shop.Orders/DeleteAll`. Only the end counts, since `delete.ts` is a file. */
const QUALIFIED_NAME = /^\w{1,40}(?:\.\w{1,40}){0,6}(?:\.(\w{1,40})|\/([A-Z]\w{0,60}))$/;
/** As in `anyadm 'ban req.url ~ .'`. */
const STATEMENT = /^(\w{1,40})(?: |:\w+=)/;
/** The values of options count among them. */
const MOST_SUBCOMMANDS = 8;
const ONLY_PRETENDS = "--check --list --describe --simulate --pretend --what-if --preview";

export function onlyPretends(name: string, argv: readonly string[]): boolean {
  const args = new Arguments(name, argv, TEXT_OPTIONS);
  // Elsewhere than at the end, `-h` names a host. Some clients end a harmful verb's line with `status` to look at it.
  const endsWithLook = argv.at(-1) === "-h" || (args.operands.length > 2 && isAmong(argv.at(-1), "status show"));
  return isDryRunOrHelp(args) || endsWithLook || args.hasInFull(ONLY_PRETENDS);
}

/** The words of the program's name, and then those of each subcommand. */
type Levels = readonly string[][];

/** The first verb. An option that destroys overrides a milder one. */
export function findVerb(name: string, argv: readonly string[], certainty: Certainty): Verb | undefined {
  // To a client, `-q` or `-k` is as often a switch, and the verb comes next.
  const isSwitch = (arg: string, at: number) =>
    certainty !== "unknown" && isAmong(arg, "-k -q") && isHarmfulVerb(argv[at + 1] ?? "");
  const withoutSwitches = argv.filter((arg, at) => !isSwitch(arg, at));
  const { operands } = new Arguments(name, withoutSwitches, TEXT_OPTIONS);
  const subcommands = operands
    .map((operand) => subcommandIn(operand, certainty))
    .filter((word) => SUBCOMMAND.test(word))
    .slice(0, MOST_SUBCOMMANDS);
  const levels = [withoutExtension(name), ...subcommands].map(wordsOfName);
  const words = levels.flat();
  const topic = levels[1]?.[0];
  const isNoun = (index: number) => certainty !== "unknown" && isNounBeforeHarm(levels, index);
  const at = levels.findIndex((_, index) => kindAt(levels, index) !== undefined && !isNoun(index));
  const kind = kindAt(levels, at);

  const byOption = kindOfOptions(argv);
  const isMild = kind === undefined || kind === "changes" || (kind === "makes" && certainty === "sure");
  if (isMild && byOption) {
    return { kind: byOption, words, topic, isFirst: false, hasTarget: false, isOption: true };
  }
  if (kind === undefined) return undefined;
  const isFirst = at <= 1 && kindOfFirstWord(levels[at]) !== undefined;
  return { kind, words, topic, isFirst, hasTarget: operands.length > at, isOption: false };
}

/** The part of an operand that may hold a verb. */
function subcommandIn(operand: string, certainty: Certainty): string {
  const startOfStatement = STATEMENT.exec(operand)?.[1];
  if (startOfStatement && certainty !== "unknown") return startOfStatement;
  const [, lastName, method] = QUALIFIED_NAME.exec(operand) ?? [];
  const end = method ?? lastName ?? "";
  return wordsOfName(end).some(kindOfVerb) ? end : operand;
}

const kindOfFirstWord = (words: readonly string[] = []): VerbKind | undefined => kindOfVerb(words[0] ?? "");

/** The program's name may hold the verb too, as `kafka-delete-records` does. */
function kindAt(levels: Levels, at: number): VerbKind | undefined {
  const kinds = (levels[at] ?? []).map(kindOfVerb).filter(Boolean);
  // In `force_reset`, the second verb says more, but in `set-status` it is a noun.
  const setsSomething = isAmong(levels[at]?.[0], "set change");
  const kind = kinds.find((each) => each !== "changes" && !(setsSomething && each === "looks")) ?? kinds[0];
  if (kind === undefined) return undefined;
  const isOnlyName = at === 0 && (isAmong(kind, "looks makes") || kindAt(levels, 1) === "looks");
  if (isOnlyName) return undefined;
  if (kind !== "changes") return isOnlyLookedAt(levels, at) ? "looks" : kind;
  // Many of these are nouns too, as in `power status` and `lock remove`.
  const later = levels.slice(at + 1).map(kindOfFirstWord);
  if (later[0] === "looks" || isAmong(levels[at + 1]?.[0], "plan history")) return "looks";
  return later.find(isHarmfulKind) ?? kind;
}

/** As in `check delete disk` and `--context test purge`. */
function isNounBeforeHarm(levels: Levels, at: number): boolean {
  const isNoun = at > 0 && isAmong(levels[at]?.join(" "), "check view query watch test preview run exec");
  const next = levels.slice(at + 1, at + 3).map(kindOfFirstWord);
  return isNoun && next.some((kind) => isAmong(kind, "destroys interrupts"));
}

/** Some verbs are nouns too, as in `velero restore describe` and `occ archive-list`. */
function isOnlyLookedAt(levels: Levels, at: number): boolean {
  const [verb, next = ""] = levels.slice(at, at + 2).flat();
  const nouns = "restore archive block ban rollback cleanup failover gc rebalance quarantine standby";
  return isAmong(verb, nouns) && (kindOfVerb(next) === "looks" || next === "logs");
}

/** As in `--action=purge` and `table_exists_action=truncate`. */
const ACTION_SETTING = /^[\w-]*(?:action|operation)=(\w+)$/i;

function kindOfOptions(argv: readonly string[]): VerbKind | undefined {
  const actions = argv.flatMap((arg, at) =>
    isAmong(argv[at - 1], "--action --op --operation") ? [arg] : (ACTION_SETTING.exec(arg)?.[1] ?? []),
  );
  if (argv.some(isDestroyingOption) || actions.flatMap(wordsOfName).some(isHarmfulVerb)) return "destroys";
  return argv.some(isHarmfulOption) ? "disrupts" : undefined;
}

/** As in `--delete`, `--dropAll` and `--expire-days`, but not `--delete=false`. */
const FIRST_WORD_OF_OPTION = /^--?([a-z]{3,})(?:$|[A-Z_-]|=(?!false))/;

function isHarmfulOption(arg: string): boolean {
  const verb = FIRST_WORD_OF_OPTION.exec(arg)?.[1] ?? "";
  return kindOfVerb(verb) === "destroys" || isAmong(verb, "remove alter overwrite replace kill reset discard");
}

/**
 * `--erase`, `--delete-all` and `--prune-snapshots` say what the program is to do, while `--drop-console` may be a
 * detail of a build.
 */
function isDestroyingOption(arg: string): boolean {
  if (!/^--?[a-z_-]{4,}$/.test(arg)) return false;
  const [verb = "", object = "all", ...rest] = wordsOfName(arg.replace("--force-", ""));
  if (rest.length > 0) return false;
  if (object === "all") return kindOfVerb(verb) === "destroys";
  return isServiceThing(object) && (kindOfVerb(verb) === "destroys" || isAmong(verb, "remove prune"));
}
