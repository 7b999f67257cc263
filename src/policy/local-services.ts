// Whether a request to this machine destroys something. Other people's data lives behind loopback.
import { unescape as decodeLeniently } from "node:querystring";
import { spellingOf } from "../shell/wildcards.ts";
import { overwritesSettings } from "./admin-requests.ts";
import { DESTRUCTIVE_SQL } from "./programs/databases.ts";
import { isHarmfulVerb, LONGEST_STATEMENT, wordsOfName } from "./service-verbs.ts";

export interface LocalRequest {
  url: string;
  /** In capitals. */
  method: string;
  bodies: readonly string[];
}

/** A parameter of an address that says what to do, as `?action=purge` does. */
const ACTION_PARAMETER = /[?&](?:action|cmd|command|op|operation|mode)=(\w+)/i;
/** The same in a body, as in `{"type": "clear_metadata"}` and `update=CLEAR ALL`. */
const ACTION_FIELD =
  /(?:^|[&"])(?:action|cmd|command|op|operation|method|type|changetype|update)(?:"\s*:\s*"|=)([\w.]+)/i;
/** A statement in capitals, on its own or as a field's value: `REMOVE TABLE a`. */
const STATEMENT_VERB = /(?:^|=|":\s*")([A-Z]{3,}) [A-Z]{3}/;
const DESTRUCTIVE_TEXTS = [
  DESTRUCTIVE_SQL,
  // Solr's XML.
  /<delete>/i,
  // JSON that opens with the verb, as `{"delete_all": true}` does.
  /^\s*\{\s*"(?:delete|drop)(?:[_-]\w+)?"\s*:/i,
  // GraphQL.
  /\bmutation\b[^{]*\{\s*(?:delete|drop)/i,
  // InfluxQL.
  /\bdrop\s+(?:measurement|series)/i,
  // JSON that asks for a state, as `{"state": "STOPPED"}` does.
  /"(?:desired_?)?state"\s*:\s*"(?:stop|disable|cancel|terminate|suspend|pause|delete|kill)/i,
];
const SEARCH_SEGMENT = /^_?(?:(?:multi-|m)?search|count|find)$/;

/** Whether its method, its path or a statement in it says that it destroys something or overwrites settings. */
export function isDestructiveRequest({ url, method, bodies }: LocalRequest): boolean {
  if (method === "DELETE") return true;
  const address = decode(spellingOf(url));
  const contents = bodies.map(decode);
  const texts = [address, ...contents];
  const segments = segmentsOf(url);
  const names = [
    firstCapture(ACTION_PARAMETER, address),
    ...contents.map((content) => firstCapture(ACTION_FIELD, content)),
    ...texts.map((text) => firstCapture(STATEMENT_VERB, text)),
    ...(method === "GET" ? [] : segments),
  ];
  if (names.flatMap(wordsOfName).some(harmsInRequest)) return true;
  if (overwritesSettings(url, method, segments, contents.join(" "))) return true;
  // What is searched for may be any text.
  if (segments.some((segment) => SEARCH_SEGMENT.test(segment))) return false;
  return texts.some((text) => DESTRUCTIVE_TEXTS.some((shape) => shape.test(text)));
}

const decode = (text: string): string => decodeLeniently(text.slice(0, LONGEST_STATEMENT).replaceAll("+", " "));

const firstCapture = (pattern: RegExp, text: string): string => pattern.exec(text)?.[1] ?? "";

/** As in `/logs/_close` and `/quitquitquit`. */
const harmsInRequest = (verb: string): boolean => isHarmfulVerb(verb) || verb === "close" || verb.startsWith("quit");

/** For the line protocols of caches and queues, whose statements start with their verb. */
export function isDestructiveStatement(text: string): boolean {
  const verbs = text
    .slice(0, LONGEST_STATEMENT)
    .split("\n")
    .map((line) => wordsOfName(line)[0] ?? "");
  return verbs.some(isHarmfulVerb);
}

/** Those of its path. */
export function segmentsOf(url: string): string[] {
  const [address = ""] = spellingOf(url).split("?", 1);
  return withoutScheme(address).split("/").slice(1);
}

export const withoutScheme = (url: string): string => url.replace(/^\w+:\/\//, "");
