// Weighs the signs that a program is the client of a service.
import { isAmong } from "../../shell/tables.ts";
import { type Certainty, type CommandLine, lastWordOf, withoutOption, withoutValue } from "./client.ts";
import { isClientName, isDatabaseName, isNamedAfterTrade, isSureByName } from "./client-names.ts";
import { isAddress, isPlaceOption, isThisMachine, placesIn } from "./client-places.ts";

/** A client is `sure` by a service's name, an administrator's or two weak signs, and `likely` by one weak sign. */
export function certaintyOfClient(line: CommandLine): Certainty {
  const { name } = line;
  if (isSureByName(name)) return "sure";
  const places = placesIn(line);
  const weakSigns = [
    isClientName(name),
    isDatabaseName(name) || isNamedAfterTrade(name),
    places.some((place) => !isThisMachine(place)),
    logsIn(line),
    namesProduction(line),
  ].filter(Boolean);
  if (weakSigns.length >= 2) return "sure";
  // A place on this machine makes it likely, but never helps to make it sure.
  return weakSigns.length > 0 || places.length > 0 ? "likely" : "unknown";
}

/** A project's own program shows less by its options, since it is tried out with every one that it has. */
export function certaintyOfProjectProgram({ name, args }: CommandLine): Certainty {
  if (isSureByName(name)) return "sure";
  const saysWhere = args.some((arg) => isAddress(arg) || isPlaceOption(arg));
  return saysWhere || isClientName(name) || isDatabaseName(name) ? "likely" : "unknown";
}

/** The last word of an option or a variable, as in `--db-password` and `VAULT_TOKEN`. */
const LOGIN_WORDS = "user username password passwd token apikey auth credentials";
const API_KEY = /api[-_]key$/i;

function logsIn({ args, env }: CommandLine): boolean {
  const options = args.filter((arg) => arg.startsWith("-")).map(withoutValue);
  const isLogin = (name: string) => isAmong(lastWordOf(name), LOGIN_WORDS) || API_KEY.test(name);
  const hasUserAndPassword = options.includes("-u") && options.includes("-p");
  return hasUserAndPassword || [...options, ...env.keys()].some(isLogin);
}

const namesProduction = ({ args }: CommandLine): boolean =>
  args.some((arg) => isAmong(withoutOption(arg), "prod prd production"));
