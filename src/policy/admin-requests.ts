// Whether a request overwrites how a service on this machine is set up. Such a request has no harmful verb: it
// replaces a setting, and the old value is gone.
import { isAmong } from "../shell/tables.ts";
import { parseAddress } from "./loopback.ts";
import { isReport, kindOfVerb, wordsOfName } from "./service-verbs.ts";

/** Where search engines, databases, brokers, gateways and monitors take orders by default. */
const ADMIN_PORTS = `2019 2379 4646 5984 6333 7700 8001 8083 8086 8108 8200 8444 8474 8500 8529 8983 9093 9180 9200 9644
  9901 15672`;
const SETTINGS = `settings config configs configuration policy policies acl acls security permissions password aliases
  maintenance silences load kv`;
/** Writing these is what an app under development does all day. */
const RECORDS = "doc docs documents bulk points update create";
/** As in `enabled=false` and `{"disabled": true}`. */
const SWITCHES_OFF = /\b(?:enabled?|active)["\s:=]+false|\b(?:disabled|paused|read_?only)["\s:=]+true/i;

/** Search engines and CouchDB start their own paths with an underscore. */
const isAdminSegment = (segment: string): boolean => segment === "admin" || segment.startsWith("_");

const isUsualForApp = (port: string): boolean => Number(port) <= 8000 || isAmong(port, "8080 8787 8888");

/** A question is posted. What is put may have any name, such as `logs`. */
function onlyAsks(method: string, lastWords: readonly string[]): boolean {
  if (method === "POST") return lastWords.some(isReport) || lastWords.includes("range");
  return lastWords.some((word) => kindOfVerb(word) === "looks");
}

export function overwritesSettings(url: string, method: string, segments: readonly string[], body: string): boolean {
  if (!isAmong(method, "PUT PATCH POST")) return false;
  const port = parseAddress(url)?.port ?? "";
  const isAdminApi = isAmong(port, ADMIN_PORTS) || segments.some(isAdminSegment);
  // Elsewhere only a plain overwrite counts, since an app takes posts to any path.
  if (!isAdminApi && (isUsualForApp(port) || method === "POST")) return false;
  const path = segments.flatMap(wordsOfName);
  const lastWords = wordsOfName(segments.at(-1) ?? "");
  if (onlyAsks(method, lastWords) || path.some((word) => isAmong(word, RECORDS))) return false;
  if (SWITCHES_OFF.test(body) || path.some((word) => isAmong(word, SETTINGS))) return true;
  return isAdminApi && (replacesResource(method, segments) || lastWords.some((word) => kindOfVerb(word) === "changes"));
}

/** A short path is put to make an index or a collection, which fails if there is one. */
function replacesResource(method: string, segments: readonly string[]): boolean {
  return method === "PATCH" || (method === "PUT" && (segments.length > 2 || segments.some(isAdminSegment)));
}
