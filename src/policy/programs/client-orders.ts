// No list holds every verb that harms a service. But there are few ways to ask for a report, so a client's command
// that is none of them is judged by its shape.
import { isAmong } from "../../shell/tables.ts";
import { isLocalThing, isProjectWork, isReport, isServiceThing, kindOfVerb, wordsOfName } from "../service-verbs.ts";
import { type Client, isAdminName, isNamedAfterService } from "./client-signs.ts";

const CONFIRMS = `-y --confirm --noconfirm --no-confirm --skip-confirm --no-prompt -noprompt --no-warn --live --prod
  --production force=yes --doit --no-dry-run --auto-approve --assume-yes`;
/** As in `--yes` and `--yes-i-really-mean-it`. */
const SAYS_YES = /^--yes\S*$/;

/** A program that is told not to ask first had a reason to ask. */
export const isConfirmed = (args: readonly string[]): boolean =>
  args.some((arg) => isAmong(arg, CONFIRMS) || SAYS_YES.test(arg));

export const isForced = (args: readonly string[]): boolean =>
  args.some((arg) => isAmong(arg, "--force -force --noinput --no-input"));

/** The operands that cannot be the value of an option. */
function plainOperands(args: readonly string[]): string[] {
  const takesValue = (arg = "") => arg.startsWith("-") && !arg.includes("=");
  return args.filter((arg, at) => !arg.startsWith("-") && !takesValue(args[at - 1]));
}

const SUBCOMMAND = /^[a-zA-Z][a-zA-Z_:-]*$/;

/** Whether some word says that it only reports, or works on the project. */
export function readsAsHarmless({ name, args }: Client): boolean {
  const operands = args.filter((arg) => !arg.startsWith("-") && SUBCOMMAND.test(arg));
  const switches = args.filter((arg) => arg.startsWith("--") && !arg.includes("="));
  const reports = [name, ...operands, ...switches].flatMap(wordsOfName).some(isReport);
  return reports || plainOperands(args).slice(0, 2).some(isProjectWork);
}

const PLURAL = /[^su]s$/;
const ENDS_AS_NOUN = /(?:ity|tion|ment|ness|[ae]nce|[ae]ncy|ship|gram|ing)$/;

const isNoun = (word: string): boolean => isServiceThing(word) || PLURAL.test(word) || ENDS_AS_NOUN.test(word);

/** As in `--id` and `--node-id=4`. */
const NAMING_OPTION = /^--(?:name|id|\w+-id)(?:=|$)/;

/** As in `api.proto`. What is done to such a file is work on the project. */
const SOURCE_FILE = /\.(?:proto|sql|json|ya?ml|toml|md|go|[jt]s|py)$/;

/** Whether it tells the service to do something to a thing that it names, as `anyctl node sideline web1` does. */
export function ordersSomething({ name, args, certainty }: Client): boolean {
  // A product's own tool has many subcommands for developers. An administrator's has few.
  if (isNamedAfterService(name) && !isAdminName(name)) return false;
  if (args.some((arg) => SOURCE_FILE.test(arg))) return false;
  const operands = plainOperands(args);
  const firstName = operands.findIndex((operand) => !SUBCOMMAND.test(operand));
  // Where all are words, the third and later ones are taken for names.
  const subcommands = operands.slice(0, firstName < 0 ? 2 : firstName);
  const [first = "", second] = subcommands;
  const last = subcommands.at(-1);
  if (last === undefined) return false;
  if (certainty !== "sure" && !(second && isServiceThing(first))) return false;
  const names = operands.length - subcommands.length + args.filter((arg) => NAMING_OPTION.test(arg)).length;
  // A noun before one name asks about that thing, as in `anyctl node web1`.
  return names > (isNoun(last) ? 1 : 0);
}

/** As `anytool site clone live -y` does. A project's tools are told `-y` too, but after fewer words. */
export function confirmsNestedCommand({ args }: Client): boolean {
  const words = plainOperands(args)
    .slice(0, 3)
    .filter((operand) => SUBCOMMAND.test(operand))
    .flatMap((operand) => operand.split(":"));
  const isForProject = words.flatMap(wordsOfName).some((word) => isLocalThing(word) || isProjectWork(word));
  return isConfirmed(args) && words.length > 2 && !isForProject;
}

/** By custom these letters delete, clear, flush and kill. `-d` is as often a database, so it needs a second sign. */
export function hasDestroyingLetter({ args, certainty }: Client): boolean {
  const [first = ""] = args;
  if (certainty === "sure" && isAmong(first, "-D -C -F -k") && plainOperands(args).length === 0) return true;
  const abbreviatesDelete = certainty !== "unknown" && plainOperands(args).slice(1, 3).includes("d");
  return abbreviatesDelete || (args.some((arg) => isAmong(arg, "-d -D")) && (isConfirmed(args) || isForced(args)));
}

/** As in `--stop` and `--set-quota`, where a client has options in place of subcommands. */
export function hasOrderingOption({ args, certainty }: Client): boolean {
  return args.some((arg) => {
    if (!arg.startsWith("--")) return false;
    const [verb = "", ...rest] = wordsOfName(arg.split("=", 1)[0] ?? "");
    const kind = kindOfVerb(verb);
    if (certainty === "sure") return isAmong(kind, "interrupts disrupts") || isAmong(verb, "set move modify");
    return kind === "interrupts" && rest.length === 0;
  });
}
