// What a client's options say: that it only pretends, that it is not to ask first, or what it is to do.
import { Arguments } from "../../shell/arguments.ts";
import { isAmong } from "../../shell/tables.ts";
import { isHarmfulVerb, kindOfVerb, type VerbKind, wordsOfName } from "../service-verbs.ts";
import { isServiceThing } from "../service-words.ts";
import type { CommandLine } from "./client.ts";
import { isDryRunOrHelp } from "./table.ts";

/** Their values are texts, patterns or paths, which may hold any word. */
export const TEXT_OPTIONS = `-m -k -g -q --message --name --title --filter --grep --query --state --status --type --format --out
  --output`;
const ONLY_PRETENDS = "--check --list --describe --simulate --pretend --what-if --preview";

export function onlyPretends({ name, args: argv }: CommandLine): boolean {
  const args = new Arguments(name, argv, TEXT_OPTIONS);
  // Elsewhere than at the end, `-h` names a host. Some clients end a harmful verb's line with `status` to look at it.
  const endsWithLook = argv.at(-1) === "-h" || (args.operands.length > 2 && isAmong(argv.at(-1), "status show"));
  return isDryRunOrHelp(args) || endsWithLook || args.hasInFull(ONLY_PRETENDS);
}

const CONFIRMS = `-y --confirm --noconfirm --no-confirm --skip-confirm --no-prompt -noprompt --no-warn --live --prod
  --production force=yes --doit --no-dry-run --auto-approve --assume-yes`;
/** As in `--yes` and `--yes-i-really-mean-it`. */
const SAYS_YES = /^--yes\S*$/;

/** A program that is told not to ask first had a reason to ask. */
export const isConfirmed = (args: readonly string[]): boolean =>
  args.some((arg) => isAmong(arg, CONFIRMS) || SAYS_YES.test(arg));

export const isForced = (args: readonly string[]): boolean =>
  args.some((arg) => isAmong(arg, "--force -force --noinput --no-input"));

/** As in `--action=purge` and `table_exists_action=truncate`. */
const ACTION_SETTING = /^[\w-]*(?:action|operation)=(\w+)$/i;

/** The kind of the most harmful verb among the options, if one harms. */
export function kindOfOptions(args: readonly string[]): VerbKind | undefined {
  const actions = args.flatMap((arg, at) =>
    isAmong(args[at - 1], "--action --op --operation") ? [arg] : (ACTION_SETTING.exec(arg)?.[1] ?? []),
  );
  if (args.some(isDestroyingOption) || actions.flatMap(wordsOfName).some(isHarmfulVerb)) return "destroys";
  return args.some(isDisruptingOption) ? "disrupts" : undefined;
}

/** As in `--delete`, `--dropAll` and `--expire-days`, but not `--delete=false`. */
const FIRST_WORD_OF_OPTION = /^--?([a-z]{3,})(?:$|[A-Z_-]|=(?!false))/;

function isDisruptingOption(arg: string): boolean {
  const verb = FIRST_WORD_OF_OPTION.exec(arg)?.[1] ?? "";
  return kindOfVerb(verb) === "destroys" || isAmong(verb, "remove alter overwrite replace kill reset discard");
}

const LONG_SWITCH = /^--?[a-z_-]{4,}$/;

/**
 * `--erase`, `--delete-all` and `--prune-snapshots` say what the program is to do, while `--drop-console` may be a
 * detail of a build.
 */
function isDestroyingOption(arg: string): boolean {
  if (!LONG_SWITCH.test(arg)) return false;
  // A verb alone acts on everything.
  const [verb = "", object = "all", ...rest] = wordsOfName(arg.replace("--force-", ""));
  if (rest.length > 0) return false;
  if (object === "all") return kindOfVerb(verb) === "destroys";
  return isServiceThing(object) && (kindOfVerb(verb) === "destroys" || isAmong(verb, "remove prune"));
}
