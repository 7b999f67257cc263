// Loopback is open, and other people's data lives behind it. So a client is judged by its verbs and its shape, which
// also covers those that no table knows.
import { nameOf } from "../../shell/paths.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation } from "../../shell/types.ts";
import type { Objection } from "../objection.ts";
import type { Certainty, Client } from "./client.ts";
import { changesNamedThing, harmsService, harmsThroughConsole } from "./client-harms.ts";
import { isNamedAfterService, withoutExtension } from "./client-names.ts";
import { onlyPretends } from "./client-options.ts";
import { hasShapeOfOrder } from "./client-orders.ts";
import { certaintyOfClient, certaintyOfProjectProgram } from "./client-signs.ts";
import { findVerb } from "./client-verbs.ts";
import { namesTestEnvironment } from "./environments.ts";
import { askAbout, type ProgramCheck } from "./table.ts";
import { askByName, scriptOf, takesSubjects } from "./tasks.ts";

const checkVerbsAs =
  (certainty: Certainty): ProgramCheck =>
  (invocation) => {
    const [program = "", ...args] = invocation.argv;
    const client = { name: nameOf(program), args, env: invocation.env, input: invocation.input?.text, certainty };
    if (onlyPretends(client)) return undefined;
    return harmsService(client, findVerb(client)) ? askAbout(invocation, "destroy-service") : undefined;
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
  const line = { name, args, env: invocation.env };
  if (onlyPretends(line)) return undefined;
  // The project's own program is run to try it out, as in `./todo delete 1`, so fewer of its commands ask.
  const isProjectProgram = !isInstalled(path, invocation) && !isNamedAfterService(name);
  const certainty = isProjectProgram ? certaintyOfProjectProgram(line) : certaintyOfClient(line);
  const client = { ...line, input: invocation.input?.text, certainty };
  const harms = isProjectProgram ? projectProgramHarms(client) : installedProgramHarms(client);
  return harms && !namesTestEnvironment(invocation) ? askByName(invocation, "destroy-service") : undefined;
}

/** The client and its arguments. A jar is a program of its own. */
function clientOf(invocation: Invocation): readonly string[] {
  const { program, argv } = invocation;
  return program === "java" && argv.includes("-jar") ? argv.slice(argv.indexOf("-jar") + 1) : scriptOf(invocation);
}

const SYSTEM_FOLDER = /^\/(?:usr|opt)\//;

/** Whether it is started with no interpreter before it, and from the `PATH` or a folder of the system. */
const isInstalled = (path: string, { argv }: Invocation): boolean =>
  path === argv[0] && (!path.includes("/") || SYSTEM_FOLDER.test(path));

function installedProgramHarms(client: Client): boolean {
  const verb = findVerb(client);
  if (harmsService(client, verb)) return true;
  return verb ? changesNamedThing(client, verb) : hasShapeOfOrder(client);
}

/** The usual names of a project's own entry point. */
const ENTRY_POINTS = "cli main index app server";
/** They lie in the project, but their commands are a framework's and reach the app's database and queues. */
const FRAMEWORK_CONSOLES = "artisan manage.py console magento";

function projectProgramHarms(client: Client): boolean {
  const { name, certainty } = client;
  if (isAmong(withoutExtension(name), ENTRY_POINTS)) return false;
  if (certainty !== "unknown") return harmsService(client, findVerb(client));
  return isAmong(name, FRAMEWORK_CONSOLES) && harmsThroughConsole(client, findVerb(client));
}
