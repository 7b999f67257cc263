// The places at which a command line says that its service is: addresses, hosts, clusters, buckets and the like.
import { isAmong, words } from "../../shell/tables.ts";
import { isLoopback, parseAddress } from "../loopback.ts";
import { type CommandLine, lastWordOf, withoutOption } from "./client.ts";

const URL_OF_SERVICE = /^(?!file:)[a-z][\w+:]*:\/\//;
const LOCALHOST = /^localhost\b/;
const HOST_AND_PORT = /^[\w.-]+:\d{2,5}$/;

/** On its own, or as in `--server=db:5432`. */
export function isAddress(arg: string): boolean {
  const value = withoutOption(arg);
  return URL_OF_SERVICE.test(value) || LOCALHOST.test(value) || HOST_AND_PORT.test(value);
}

const PLACE_WORDS =
  words(`host hosts url controller controllers server servers endpoint endpoints addr address uri dsn broker
  brokers cluster namespace realm tenant org organization account region repo db database bucket topic queue`);
/** As in `--host`, `--bootstrap-server=a` and `-db.name`. */
const PLACE_OPTION = new RegExp(`^--?(?:[\\w-]+[-.])?(?:${PLACE_WORDS.join("|")})(?:[=.]|$)`);

/** As in `root@nas:tank`, `nas::/srv` and `system/secret@db`. A package's `name@1.2` is none. */
const LOGINS_AT_HOST = [/^[\w.-]+@[a-z][\w.-]*:/, /^[\w.-]+::\//, /^\w+\/\w+@[a-z]+$/];
const IP_ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}$/;

/** A host, a zone or a mailbox. Other endings, such as `.sh` and `.app`, are those of files too. */
const DOMAIN = /^[\w@.-]+\.(?:com|net|org|io|internal|example|invalid)$/;

const PLACE_SHAPES = [...LOGINS_AT_HOST, IP_ADDRESS, DOMAIN];

const isPlace = (arg: string): boolean => isAddress(arg) || PLACE_SHAPES.some((shape) => shape.test(arg));

export const isPlaceOption = (arg: string): boolean => isAmong(arg, "-h -H") || PLACE_OPTION.test(arg);

/** The last word of a variable such as `NOMAD_ADDR`. */
const PLACE_VARIABLES = "addr address host hosts url uri endpoint endpoints server servers brokers dsn repository";

/** The places that the command line names: on their own, after an option or in a variable. */
export function placesIn({ args, env }: CommandLine): string[] {
  const inArguments = args.flatMap((arg, at) => {
    if (isPlace(arg)) return [arg];
    if (!isPlaceOption(arg)) return [];
    return [arg.includes("=") ? arg : (args[at + 1] ?? "")];
  });
  const inVariables = [...env].filter(([name]) => isAmong(lastWordOf(name), PLACE_VARIABLES)).map(([, value]) => value);
  return [...inArguments, ...inVariables].map(withoutOption);
}

/** A development server is given `0.0.0.0` to listen on. */
export const isThisMachine = (place: string): boolean => isLoopback(place) || place.includes("0.0.0.0");

export const namesPlace = (line: CommandLine): boolean => placesIn(line).length > 0;

export const namesServiceAddress = (line: CommandLine): boolean => placesIn(line).some(isServiceAddress);

const WEB_ADDRESS = /^https?:/;

/** Any program may be given a web page or `localhost`, while `redis://` or `https://gw:8444` is a service's. */
function isServiceAddress(place: string): boolean {
  if (!isAddress(place) || LOCALHOST.test(place)) return false;
  if (!WEB_ADDRESS.test(place)) return true;
  return !isThisMachine(place) && Boolean(parseAddress(place)?.port);
}
