// Loopback is open, and other people's data lives behind it. So a client is judged by its verbs and its shape, which
// also covers those that no table knows. The milder the verb, the surer it must be that a service is meant.
import { nameOf } from "../../shell/paths.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation } from "../../shell/types.ts";
import type { Objection } from "../objection.ts";
import { type Certainty, type Client, certaintyOfClient, isAddress, withoutExtension } from "./client-signs.ts";
import { runsHarmfulStatement } from "./client-statements.ts";
import { findVerb, onlyPretends, type Verb } from "./client-verbs.ts";
import { namesTestEnvironment } from "./environments.ts";
import { askAbout, type ProgramCheck } from "./table.ts";
import { askByName, scriptOf, takesSubjects } from "./tasks.ts";

const checkVerbsAs =
  (certainty: Certainty): ProgramCheck =>
  (invocation) => {
    const [program = "", ...args] = invocation.argv;
    const harms = harmsService({ name: nameOf(program), args, input: invocation.input?.text, certainty });
    return harms ? askAbout(invocation, "destroy-service") : undefined;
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
  const certainty = certaintyOfClient(name, args);
  // The project's own program is run to try it out, and `./todo delete 1` is such a trial.
  const isInstalled = path === invocation.argv[0] && (!path.includes("/") || /^\/(?:usr|opt)\//.test(path));
  if (!isInstalled && (certainty === "unknown" || isOwnName(name))) return undefined;
  const harms = harmsService({ name, args, input: invocation.input?.text, certainty });
  return harms && !namesTestEnvironment(invocation) ? askByName(invocation, "destroy-service") : undefined;
}

/** The usual names of a project's own entry point. */
const isOwnName = (name: string): boolean => isAmong(withoutExtension(name), "cli main index app server");

/** The client and its arguments. A jar is a program of its own. */
function clientOf(invocation: Invocation): readonly string[] {
  const { program, argv } = invocation;
  return program === "java" && argv.includes("-jar") ? argv.slice(argv.indexOf("-jar") + 1) : scriptOf(invocation);
}

/** What tools keep for the project or for themselves. */
const LOCAL_THINGS = `cache caches build builds dist output outputs dep deps dependency dependencies package packages pkg
  plugin plugins module modules toolchain env venv config label labels tag hook hooks coverage cookies browser tab import imports`;
const OWN_SETTINGS = "config configure context profile alias completion plugin plugins self";
const SERVICE_THINGS = `db database table index indices queue topic stream bucket cluster node member user volume pool zone
  snapshot backup job pipeline workflow tenant site server service vm repo account application instance`;
const CONFIRMS = "-y --confirm --noconfirm --no-confirm --no-prompt --no-warn --live --prod --production force=yes";
/** As in `--yes` and `--yes-i-really-mean-it`. */
const SAYS_YES = /^--yes\S*$/;
/** Any program may be given such an address, while `redis://` or `db:5432` is a service's. */
const WEB_OR_LOCALHOST = /(?:^|=)(?:https?:|localhost)/;

function harmsService(client: Client): boolean {
  const { name, args, certainty } = client;
  if (onlyPretends(name, args)) return false;
  if (runsHarmfulStatement(client)) return true;
  const verb = findVerb(name, args, certainty);
  const isConfirmed = args.some((arg) => isAmong(arg, CONFIRMS) || SAYS_YES.test(arg));
  // A client that is told not to ask first had a reason to ask.
  if (verb === undefined) return certainty === "sure" && (isConfirmed || args.includes("--force"));
  if (verb.kind === "looks") return false;
  if (verb.kind === "makes") return certainty === "sure" && args.some((arg) => isAmong(arg, "--live --force"));
  if (verb.kind === "changes") return changesService(verb, client);
  return certainty !== "unknown" || harmsMoreThanProject(verb, isConfirmed);
}

const mentions = ({ words }: Verb, things: string): boolean => words.some((word) => isAmong(word, things));

function changesService(verb: Verb, { certainty, args }: Client): boolean {
  if (certainty === "sure") return !isAmong(verb.topic, OWN_SETTINGS);
  const namesService = args.some((arg) => isAddress(arg) && !WEB_OR_LOCALHOST.test(arg));
  if (namesService) return true;
  return !verb.isFirst && mentions(verb, SERVICE_THINGS) && !mentions(verb, LOCAL_THINGS);
}

function harmsMoreThanProject(verb: Verb, isConfirmed: boolean): boolean {
  if (mentions(verb, SERVICE_THINGS)) return true;
  if (verb.kind === "interrupts" && verb.hasTarget) return true;
  if (mentions(verb, LOCAL_THINGS)) return false;
  if (verb.isOption) return verb.kind === "destroys";
  // `flutter clean` tidies the project, while `stripe subscriptions cancel` names what it acts on.
  const namesThing = !verb.isFirst || verb.words.some((word) => word.endsWith("data"));
  return verb.kind === "destroys" || namesThing || isConfirmed;
}
