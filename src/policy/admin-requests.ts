// Whether a request overwrites how a service on this machine is set up. Such a request has no harmful verb: it
// replaces a setting, and the old value is gone.
import { isAmong } from "../shell/tables.ts";
import { parseAddress } from "./loopback.ts";
import { kindOfVerb, wordsOfName } from "./service-verbs.ts";
import { isReport } from "./service-words.ts";

/** Where search engines, databases, brokers, gateways and monitors take orders by default. */
const ADMIN_PORTS = `2019 2379 4646 5984 6333 7700 8001 8083 8086 8108 8200 8444 8474 8500 8529 8983 9093 9180 9200
  9644 9901 15672`;
/** The words of a path that leads to settings. */
const SETTINGS = `settings config configs configuration policy policies acl acls security permissions password aliases
  maintenance silences load kv`;
/** The words of a path that leads to records, which an app under development writes all day. */
const RECORDS = "doc docs documents bulk points update create";
/** As in `enabled=false` and `{"disabled": true}`. */
const SWITCHES_OFF = /\b(?:enabled?|active)["\s:=]+false|\b(?:disabled|paused|read_?only)["\s:=]+true/i;

export function overwritesSettings(url: string, method: string, segments: readonly string[], body: string): boolean {
  if (!isAmong(method, "PUT PATCH POST")) return false;
  const port = parseAddress(url)?.port ?? "";
  const isAdminApi = isAmong(port, ADMIN_PORTS) || segments.some(isAdminSegment);
  // An app takes posts to any path. So elsewhere only PUT and PATCH count, and only on a port that is unusual for an app.
  if (!isAdminApi && (isUsualPortOfApp(port) || method === "POST")) return false;
  const pathWords = segments.flatMap(wordsOfName);
  const lastWords = wordsOfName(segments.at(-1) ?? "");
  if (onlyLooks(method, lastWords) || pathWords.some((word) => isAmong(word, RECORDS))) return false;
  if (SWITCHES_OFF.test(body) || pathWords.some((word) => isAmong(word, SETTINGS))) return true;
  const endsWithChange = lastWords.some((word) => kindOfVerb(word) === "changes");
  return isAdminApi && (endsWithChange || replacesResource(method, segments));
}

/** Search engines and CouchDB start their own paths with an underscore. */
const isAdminSegment = (segment: string): boolean => segment === "admin" || segment.startsWith("_");

const isUsualPortOfApp = (port: string): boolean => Number(port) <= 8000 || isAmong(port, "8080 8787 8888");

/** A query is often sent by POST. The path of a PUT may end in any name, such as `logs`, so there only a verb counts. */
function onlyLooks(method: string, lastWords: readonly string[]): boolean {
  if (method === "POST") return lastWords.some(isReport) || lastWords.includes("range");
  return lastWords.some((word) => kindOfVerb(word) === "looks");
}

function replacesResource(method: string, segments: readonly string[]): boolean {
  if (method !== "PUT") return method === "PATCH";
  // A PUT to a short path makes an index or a collection, and fails if there is one.
  return segments.length > 2 || segments.some(isAdminSegment);
}
