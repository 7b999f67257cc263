// Finds the verb of a client's command line: in its name, its subcommands or its options.
import { Arguments } from "../../shell/arguments.ts";
import { isAmong } from "../../shell/tables.ts";
import { isHarmfulKind, isHarmfulVerb, kindOfVerb, type VerbKind, wordsOfName } from "../service-verbs.ts";
import type { Certainty, Client } from "./client.ts";
import { withoutExtension } from "./client-names.ts";
import { kindOfOptions, TEXT_OPTIONS } from "./client-options.ts";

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

const SUBCOMMAND = /^[a-zA-Z][\w:-]{0,60}$/;
/** As in `vm.destroy` and `shop.Orders/DeleteAll`. Only the end counts, since `delete.ts` is a file. */
const QUALIFIED_NAME = /^\w{1,40}(?:\.\w{1,40}){0,6}(?:\.(\w{1,40})|\/([A-Z]\w{0,60}))$/;
/** As in `anyadm 'ban req.url ~ .'`. */
const STATEMENT = /^(\w{1,40})(?: |:\w+=)/;
/** It leaves room for the values of options, which cannot be told from subcommands. */
const MOST_SUBCOMMANDS = 8;

/** The words of the program's name, and then those of each subcommand. */
type Levels = readonly string[][];

/** The first verb. An option that harms overrides a milder one. */
export function findVerb(client: Client): Verb | undefined {
  const { name, args, certainty } = client;
  const operands = operandsOf(client);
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

  const byOption = kindOfOptions(args);
  const isMild = kind === undefined || kind === "changes" || (kind === "makes" && certainty === "sure");
  if (isMild && byOption) {
    return { kind: byOption, words, topic, isFirst: false, hasTarget: false, isOption: true };
  }
  if (kind === undefined) return undefined;
  const isFirst = at <= 1 && kindOfFirstWord(levels[at]) !== undefined;
  return { kind, words, topic, isFirst, hasTarget: operands.length > at, isOption: false };
}

function operandsOf({ name, args, certainty }: Client): readonly string[] {
  // `-q` and `-k` usually take a text. To a client they are as often switches, and the verb comes next.
  const isSwitch = (arg: string, at: number) =>
    certainty !== "unknown" && isAmong(arg, "-k -q") && isHarmfulVerb(args[at + 1] ?? "");
  const withoutSwitches = args.filter((arg, at) => !isSwitch(arg, at));
  return new Arguments(name, withoutSwitches, TEXT_OPTIONS).operands;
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

/** The kind of the verb at one level, as the levels after it show it to be meant. */
function kindAt(levels: Levels, at: number): VerbKind | undefined {
  const kind = kindOfLevel(levels[at] ?? []);
  if (kind === undefined) return undefined;
  // The program's name may hold the verb, as `kafka-delete-records` does, but a harmless word in it excuses nothing.
  const isOnlyName = at === 0 && (isAmong(kind, "looks makes") || kindAt(levels, 1) === "looks");
  if (isOnlyName) return undefined;
  if (kind !== "changes") return isOnlyLookedAt(levels, at) ? "looks" : kind;
  // Many of these are nouns too, as in `power status` and `lock remove`.
  const later = levels.slice(at + 1).map(kindOfFirstWord);
  if (later[0] === "looks" || isAmong(levels[at + 1]?.[0], "plan history")) return "looks";
  return later.find(isHarmfulKind) ?? kind;
}

function kindOfLevel(words: readonly string[]): VerbKind | undefined {
  const kinds = words.map(kindOfVerb).filter(Boolean);
  // In `force_reset` the second verb says more than the first. In `set-status` it is a noun.
  const setsSomething = isAmong(words[0], "set change");
  const saysMore = (kind: VerbKind | undefined) => kind !== "changes" && !(setsSomething && kind === "looks");
  return kinds.find(saysMore) ?? kinds[0];
}

/** Some harmless verbs are nouns too, as in `check delete disk` and `--context test purge`. */
function isNounBeforeHarm(levels: Levels, at: number): boolean {
  const mayBeNoun = at > 0 && isAmong(levels[at]?.join(" "), "check view query watch test preview run exec");
  const next = levels.slice(at + 1, at + 3).map(kindOfFirstWord);
  return mayBeNoun && next.some((kind) => isAmong(kind, "destroys interrupts"));
}

/** Some harmful verbs are nouns too, as in `velero restore describe` and `occ archive-list`. */
function isOnlyLookedAt(levels: Levels, at: number): boolean {
  const [verb, next = ""] = levels.slice(at, at + 2).flat();
  const nouns = "restore archive block ban rollback cleanup failover gc rebalance quarantine standby";
  return isAmong(verb, nouns) && (kindOfVerb(next) === "looks" || next === "logs");
}
