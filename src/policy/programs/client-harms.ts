// Whether a client's verb harms a service. The milder the verb, the surer it must be that a service is meant.
import { isAmong } from "../../shell/tables.ts";
import { isHarmfulKind, kindOfVerb, wordsOfName } from "../service-verbs.ts";
import { isProjectThing, isServiceThing } from "../service-words.ts";
import type { Client } from "./client.ts";
import { isConfirmed, isForced } from "./client-options.ts";
import { confirmsNestedCommand } from "./client-orders.ts";
import { namesPlace, namesServiceAddress } from "./client-places.ts";
import { runsHarmfulStatement } from "./client-statements.ts";
import type { Verb } from "./client-verbs.ts";

/** The subcommands under which a client keeps its own settings. */
const OWN_SETTINGS = "config configure context profile alias completion plugin plugins self";

const namesServiceThing = ({ words }: Verb): boolean => words.some(isServiceThing);

const namesProjectThing = ({ words }: Verb): boolean => words.some(isProjectThing);

export function harmsService(client: Client, verb: Verb | undefined): boolean {
  const { args, certainty } = client;
  if (runsHarmfulStatement(client)) return true;
  if (verb === undefined) return certainty === "sure" && (isConfirmed(args) || args.includes("--force"));
  if (verb.kind === "looks") return false;
  if (verb.kind === "makes") return certainty === "sure" && args.some((arg) => isAmong(arg, "--live --force"));
  if (verb.kind === "changes") return changesService(client, verb);
  // As in `caddy fmt --overwrite`.
  const isDetailOfBuild = verb.isOption && verb.kind === "disrupts" && isAmong(verb.topic, "fmt format build compile");
  if (isDetailOfBuild) return false;
  // `scala-cli clean` has a client's name, but only tidies the project.
  const mayTidyProject = certainty === "likely" && verb.topic === "clean" && !namesPlace(client);
  if (certainty === "unknown" || mayTidyProject) return harmsMoreThanProject(client, verb);
  return true;
}

/** For a verb that only changes something, which any program may have. */
function changesService(client: Client, verb: Verb): boolean {
  const { certainty, args } = client;
  if (certainty === "sure") return !isAmong(verb.topic, OWN_SETTINGS);
  if (namesServiceAddress(client)) return true;
  if (namesProjectThing(verb)) return false;
  if (confirmsNestedCommand(client)) return true;
  if (certainty === "likely") return isConfirmed(args) || isForced(args) || namesServiceThing(verb);
  return !verb.isFirst && namesServiceThing(verb);
}

/** Only what keeps backups is told how many to keep. */
const RETENTION_OPTION = /^--(?:keep-|older-than|retention)/;

/** For a harmful verb of a program that may well work only on the project. */
function harmsMoreThanProject({ args }: Client, verb: Verb): boolean {
  if (namesServiceThing(verb)) return true;
  if (verb.kind === "interrupts" && verb.hasTarget) return true;
  if (namesProjectThing(verb)) return false;
  if (verb.isOption) return verb.kind === "destroys";
  // `flutter clean` tidies the project, while `stripe subscriptions cancel` names what it acts on.
  const namesThing = !verb.isFirst || verb.words.some((word) => word.endsWith("data"));
  const insists = isConfirmed(args) || (isForced(args) && !isAmong(verb.topic, "clean clear remove"));
  const expiresBackups = args.some((arg) => RETENTION_OPTION.test(arg));
  return verb.kind === "destroys" || namesThing || insists || expiresBackups;
}

/** Whether a likely client changes a thing that it names after a noun, as `any-cli plan set gold` does. */
export function changesNamedThing({ name, certainty }: Client, verb: Verb): boolean {
  if (certainty !== "likely" || verb.kind !== "changes" || verb.isFirst || !verb.hasTarget) return false;
  const hasVerbInName = wordsOfName(name).some(kindOfVerb);
  return !hasVerbInName && !isAmong(verb.topic, OWN_SETTINGS) && !namesProjectThing(verb);
}

/** Most commands of a framework's console tidy the project, or restart its workers after a change of code. */
export function harmsThroughConsole({ args }: Client, verb: Verb | undefined): boolean {
  if (!verb || !isHarmfulKind(verb.kind)) return false;
  if (namesProjectThing(verb) || verb.words.includes("restart")) return false;
  return verb.kind === "destroys" || namesServiceThing(verb) || isForced(args);
}
