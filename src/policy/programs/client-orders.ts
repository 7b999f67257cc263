// No list holds every verb that harms a service. But there are few ways to ask for a report, so a client's command
// that is none of them is judged by its shape.
import { isAmong } from "../../shell/tables.ts";
import { kindOfVerb, wordsOfName } from "../service-verbs.ts";
import { isProjectThing, isProjectWork, isReport, isServiceThing } from "../service-words.ts";
import { type Client, withoutValue } from "./client.ts";
import { isAdminName, isNamedAfterService, isSureByName } from "./client-names.ts";
import { isConfirmed, isForced } from "./client-options.ts";

/** Whether a command line with no known verb has the shape of an order to a service. */
export function hasShapeOfOrder(client: Client): boolean {
  if (readsAsHarmless(client)) return false;
  if (hasDestroyingLetter(client) || confirmsNestedCommand(client)) return true;
  if (client.certainty === "unknown") return false;
  return hasOrderingOption(client) || actsOnNamedThing(client);
}

/** The operands that cannot be the value of an option. */
function plainOperands(args: readonly string[]): string[] {
  const takesValue = (arg = "") => arg.startsWith("-") && !arg.includes("=");
  return args.filter((arg, at) => !arg.startsWith("-") && !takesValue(args[at - 1]));
}

/** A name such as `web1` or `a.txt` is none. */
const PLAIN_WORD = /^[a-zA-Z][a-zA-Z_:-]*$/;

/** Whether some word says that it only reports, or works on the project. */
function readsAsHarmless({ name, args }: Client): boolean {
  const operands = args.filter((arg) => !arg.startsWith("-") && PLAIN_WORD.test(arg));
  const switches = args.filter((arg) => arg.startsWith("--") && !arg.includes("="));
  const reports = [name, ...operands, ...switches].flatMap(wordsOfName).some(isReport);
  return reports || plainOperands(args).slice(0, 2).some(isProjectWork);
}

/** By custom these letters delete, clear, flush and kill. */
const DESTROYING_LETTERS = "-D -C -F -k";

function hasDestroyingLetter({ name, args, certainty }: Client): boolean {
  const operands = plainOperands(args);
  const isLetterTheVerb = isAmong(args[0], DESTROYING_LETTERS) && operands.length === 0;
  // A login is too weak a sign here: tools that set a service up take one too, as `initdb -D data --auth=trust` does.
  if (isSureByName(name) && isLetterTheVerb) return true;
  // As in `anyctl pool d main`.
  const abbreviatesDelete = operands.slice(1, 3).includes("d");
  if (certainty !== "unknown" && abbreviatesDelete) return true;
  // `-d` is as often a database, so it needs a second sign.
  return args.some((arg) => isAmong(arg, "-d -D")) && (isConfirmed(args) || isForced(args));
}

/** As `anytool site clone live -y` does. A project's tools are told `-y` too, but after fewer words. */
export function confirmsNestedCommand({ args }: Client): boolean {
  const words = plainOperands(args)
    .slice(0, 3)
    .filter((operand) => PLAIN_WORD.test(operand))
    .flatMap((operand) => operand.split(":"));
  const isForProject = words.flatMap(wordsOfName).some((word) => isProjectThing(word) || isProjectWork(word));
  return isConfirmed(args) && words.length > 2 && !isForProject;
}

/** As in `--stop` and `--set-quota`, where a client has options in place of subcommands. */
function hasOrderingOption({ args, certainty }: Client): boolean {
  return args.some((arg) => {
    if (!arg.startsWith("--")) return false;
    const [verb = "", ...rest] = wordsOfName(withoutValue(arg));
    const kind = kindOfVerb(verb);
    if (certainty === "sure") return isAmong(kind, "interrupts disrupts") || isAmong(verb, "set move modify");
    return kind === "interrupts" && rest.length === 0;
  });
}

const PLURAL = /[^su]s$/;
const ENDS_AS_NOUN = /(?:ity|tion|ment|ness|[ae]nce|[ae]ncy|ship|gram|ing)$/;

const isNoun = (word: string): boolean => isServiceThing(word) || PLURAL.test(word) || ENDS_AS_NOUN.test(word);

/** As in `--id` and `--node-id=4`. */
const NAMING_OPTION = /^--(?:name|id|\w+-id)(?:=|$)/;

/** As in `api.proto`. What is done to such a file is work on the project. */
const SOURCE_FILE = /\.(?:proto|sql|json|ya?ml|toml|md|go|[jt]s|py)$/;

/** Whether it tells the service to do something to a thing that it names, as `anyctl node sideline web1` does. */
function actsOnNamedThing({ name, args, certainty }: Client): boolean {
  // A product's own tool has many subcommands for developers. An administrator's has few.
  if (isNamedAfterService(name) && !isAdminName(name)) return false;
  if (args.some((arg) => SOURCE_FILE.test(arg))) return false;
  const { subcommands, names } = splitAtFirstName(plainOperands(args));
  const lastSubcommand = subcommands.at(-1);
  if (lastSubcommand === undefined) return false;
  const startsWithServiceThing = subcommands.length > 1 && isServiceThing(subcommands[0] ?? "");
  if (certainty !== "sure" && !startsWithServiceThing) return false;
  const nameCount = names.length + args.filter((arg) => NAMING_OPTION.test(arg)).length;
  // A noun before one name asks about that thing, as in `anyctl node web1`.
  return isNoun(lastSubcommand) ? nameCount > 1 : nameCount > 0;
}

/** Where all operands are plain words, the third and later ones are taken for names. */
function splitAtFirstName(operands: readonly string[]): { subcommands: string[]; names: string[] } {
  const found = operands.findIndex((operand) => !PLAIN_WORD.test(operand));
  const firstName = found < 0 ? 2 : found;
  return { subcommands: operands.slice(0, firstName), names: operands.slice(firstName) };
}
