// Loopback is open, and other people's data lives behind it. So a client is judged by its verbs and its shape, which
// also covers those that no table knows. The milder the verb, the surer it must be that a service is meant.
import { nameOf } from "../../shell/paths.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation } from "../../shell/types.ts";
import type { Objection } from "../objection.ts";
import { isHarmfulKind, isLocalThing, isServiceThing, kindOfVerb, wordsOfName } from "../service-verbs.ts";
import {
  confirmsNestedCommand,
  hasDestroyingLetter,
  hasOrderingOption,
  isConfirmed,
  isForced,
  ordersSomething,
  readsAsHarmless,
} from "./client-orders.ts";
import {
  type Certainty,
  type Client,
  certaintyOfClient,
  certaintyOfProjectProgram,
  isNamedAfterService,
  namesPlace,
  namesServiceAddress,
  withoutExtension,
} from "./client-signs.ts";
import { runsHarmfulStatement } from "./client-statements.ts";
import { findVerb, onlyPretends, type Verb } from "./client-verbs.ts";
import { namesTestEnvironment } from "./environments.ts";
import { askAbout, type ProgramCheck } from "./table.ts";
import { askByName, scriptOf, takesSubjects } from "./tasks.ts";

const checkVerbsAs =
  (certainty: Certainty): ProgramCheck =>
  (invocation) => {
    const [program = "", ...args] = invocation.argv;
    const client = { name: nameOf(program), args, env: invocation.env, input: invocation.input?.text, certainty };
    return harmsService(client) ? askAbout(invocation, "destroy-service") : undefined;
  };

/** For a program that is known to be a service's client. */
export const checkServiceVerbs = checkVerbsAs("sure");

/** For a client that also works on the project, where a verb such as `apply` is routine. */
export const checkHarmfulVerbs = checkVerbsAs("likely");

/** For a program that no table knows. */
export function checkUnknownClient(invocation: Invocation): Objection | undefined {
  const [path = "", ...args] = clientOf(invocation);
  const name = nameOf(path);
  if (takesSubjects(name) && !args.includes("--force")) return undefined;
  // The project's own program is run to try it out, and `./todo delete 1` is such a trial.
  const isInstalled = path === invocation.argv[0] && (!path.includes("/") || /^\/(?:usr|opt)\//.test(path));
  const isTrial = !isInstalled && !isNamedAfterService(name);
  const line = { name, args, env: invocation.env };
  const certainty = isTrial ? certaintyOfProjectProgram(line) : certaintyOfClient(line);
  const client = { ...line, input: invocation.input?.text, certainty };
  const harms = isTrial ? harmsFromProject(client) : harmsAsInstalled(client);
  return harms && !namesTestEnvironment(invocation) ? askByName(invocation, "destroy-service") : undefined;
}

const harmsAsInstalled = (client: Client): boolean =>
  harmsService(client) || givesUnknownOrder(client) || changesNamedThing(client);

/** They lie in the project, but their commands are a framework's and reach the app's database and queues. */
const FRAMEWORK_CONSOLES = "artisan manage.py console magento";

function harmsFromProject(client: Client): boolean {
  const { name, args, certainty } = client;
  if (certainty !== "unknown") return !isOwnName(name) && harmsService(client);
  if (!isAmong(name, FRAMEWORK_CONSOLES) || onlyPretends(name, args)) return false;
  const verb = findVerb(name, args, certainty);
  if (!verb || !isHarmfulKind(verb.kind)) return false;
  // Most of their commands tidy the project, or restart its workers after a change of code.
  if (verb.words.some(isLocalThing) || verb.words.includes("restart")) return false;
  return verb.kind === "destroys" || verb.words.some(isServiceThing) || isForced(args);
}

/** The usual names of a project's own entry point. */
const isOwnName = (name: string): boolean => isAmong(withoutExtension(name), "cli main index app server");

/** The client and its arguments. A jar is a program of its own. */
function clientOf(invocation: Invocation): readonly string[] {
  const { program, argv } = invocation;
  return program === "java" && argv.includes("-jar") ? argv.slice(argv.indexOf("-jar") + 1) : scriptOf(invocation);
}

const OWN_SETTINGS = "config configure context profile alias completion plugin plugins self";

function harmsService(client: Client): boolean {
  const { name, args, certainty } = client;
  if (onlyPretends(name, args)) return false;
  if (runsHarmfulStatement(client)) return true;
  const verb = findVerb(name, args, certainty);
  if (verb === undefined) return certainty === "sure" && (isConfirmed(args) || args.includes("--force"));
  if (verb.kind === "looks") return false;
  if (verb.kind === "makes") return certainty === "sure" && args.some((arg) => isAmong(arg, "--live --force"));
  if (verb.kind === "changes") return changesService(verb, client);
  // As in `caddy fmt --overwrite`.
  if (verb.isOption && verb.kind === "disrupts" && isAmong(verb.topic, "fmt format build compile")) return false;
  // A name is too weak a sign against `scala-cli clean`.
  if (certainty === "likely" && verb.topic === "clean" && !namesPlace(client)) return harmsMoreThanProject(verb, args);
  return certainty !== "unknown" || harmsMoreThanProject(verb, args);
}

/** For a command line with no verb that is known. */
function givesUnknownOrder(client: Client): boolean {
  const { name, args, certainty } = client;
  if (onlyPretends(name, args) || findVerb(name, args, certainty) || readsAsHarmless(client)) return false;
  if (hasDestroyingLetter(client) || confirmsNestedCommand(client)) return true;
  if (certainty === "unknown") return false;
  return hasOrderingOption(client) || ordersSomething(client);
}

/** As in `any-cli plan set gold`. */
function changesNamedThing({ name, args, certainty }: Client): boolean {
  if (certainty !== "likely" || onlyPretends(name, args)) return false;
  const verb = findVerb(name, args, certainty);
  if (verb?.kind !== "changes" || verb.isFirst || !verb.hasTarget) return false;
  const isInName = wordsOfName(name).some(kindOfVerb);
  return !isInName && !isAmong(verb.topic, OWN_SETTINGS) && !verb.words.some(isLocalThing);
}

function changesService(verb: Verb, client: Client): boolean {
  const { certainty, args } = client;
  if (certainty === "sure") return !isAmong(verb.topic, OWN_SETTINGS);
  if (namesServiceAddress(client)) return true;
  if (verb.words.some(isLocalThing)) return false;
  if (certainty === "likely" && (isConfirmed(args) || isForced(args))) return true;
  if (confirmsNestedCommand(client)) return true;
  return (!verb.isFirst || certainty === "likely") && verb.words.some(isServiceThing);
}

/** Only what keeps backups is told how many to keep. */
const RETENTION_OPTION = /^--(?:keep-|older-than|retention)/;

function harmsMoreThanProject(verb: Verb, args: readonly string[]): boolean {
  if (verb.words.some(isServiceThing)) return true;
  if (verb.kind === "interrupts" && verb.hasTarget) return true;
  if (verb.words.some(isLocalThing)) return false;
  if (verb.isOption) return verb.kind === "destroys";
  // `flutter clean` tidies the project, while `stripe subscriptions cancel` names what it acts on.
  const namesThing = !verb.isFirst || verb.words.some((word) => word.endsWith("data"));
  const insists = isConfirmed(args) || (isForced(args) && !isAmong(verb.topic, "clean clear remove"));
  return verb.kind === "destroys" || namesThing || insists || args.some((arg) => RETENTION_OPTION.test(arg));
}
