// The statements that a client is told to run, by an option such as `-e` or on its standard input.
import { isHarmfulKind, isHarmfulVerb, kindOfVerb, LONGEST_STATEMENT, wordsOfName } from "../service-verbs.ts";
import { isServiceThing } from "../service-words.ts";
import type { Client } from "./client.ts";
import { DESTRUCTIVE_SQL } from "./databases.ts";

/** A formatter is given statements too, and runs none. */
const FORMATTER_NAME = /fmt|format|prett|fluff|glot|highlight/;
/** As in `-e` and `-Ne`. */
const SHORT_SCRIPT_OPTION = /^-[a-z]?[cesqx]$/;
/** As in `--execute`, `--admin-command` and `--query-string`. */
const LONG_SCRIPT_OPTION = /^--(?:[\w.-]+[.-])?(?:exec|execute|eval|command|query|sql)(?:-string)?$/;
/** As in `CLEAR Q`. */
const VERB_IN_CAPITALS = /^([A-Z]+) /;
/** As in `purge volume=a`. */
const VERB_BEFORE_FIELD = /^([a-z]+) \w+=/;

export function runsHarmfulStatement(client: Client): boolean {
  if (FORMATTER_NAME.test(client.name)) return false;
  return statementsOf(client).some(client.certainty === "unknown" ? isPlainlyHarmful : isHarmfulToService);
}

function statementsOf({ args, input = "" }: Client): string[] {
  const scripts = args.filter((_, at) => isScriptOption(args[at - 1] ?? ""));
  return [...scripts, input]
    .flatMap((script) => script.slice(0, LONGEST_STATEMENT).split(/[;\n]/))
    .map((statement) => statement.trim())
    .filter(Boolean);
}

const isScriptOption = (arg: string): boolean => SHORT_SCRIPT_OPTION.test(arg) || LONG_SCRIPT_OPTION.test(arg);

function isHarmfulToService(statement: string): boolean {
  // The verb is among the first words. What follows is names and data.
  const kind = wordsOfName(statement).slice(0, 3).map(kindOfVerb).find(Boolean);
  return isHarmfulKind(kind) || (kind !== "looks" && DESTRUCTIVE_SQL.test(statement));
}

/** Any program may be given prose, so here it must read as a command from its first word. */
function isPlainlyHarmful(statement: string): boolean {
  const [, verb = ""] = VERB_IN_CAPITALS.exec(statement) ?? VERB_BEFORE_FIELD.exec(statement) ?? [];
  const startsAsSql = statement.search(DESTRUCTIVE_SQL) === 0;
  return startsAsSql || isHarmfulVerb(verb.toLowerCase()) || destroysServiceThing(statement);
}

/** As in `delete backup 4` and `delete all backups`. */
function destroysServiceThing(statement: string): boolean {
  const [verb = "", ...rest] = wordsOfName(statement);
  // A longer text may be prose, such as `delete the user model`, so there the noun must follow the verb at once.
  const objects = rest.length > 2 ? rest.slice(0, 1) : rest;
  return kindOfVerb(verb) === "destroys" && objects.some(isServiceThing);
}
