// Requests to this machine. Other people's data lives behind loopback, and so does the app that the agent is running.
import { unescape as decodeLeniently } from "node:querystring";
import { isKnown } from "../shell/holes.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import { spellingOf } from "../shell/wildcards.ts";
import type { CommandCheck } from "./command-check.ts";
import { parseAddress } from "./loopback.ts";
import { DESTRUCTIVE_SQL } from "./programs/databases.ts";
import { isHarmfulVerb, wordsOfName } from "./service-verbs.ts";

export interface LocalRequest {
  url: string;
  /** In capitals. */
  method: string;
  bodies: readonly string[];
}

const ACTION_PARAMETER = /[?&](?:action|cmd|command|op|operation|mode)=(\w+)/i;
const DELETING_DOCUMENT =
  /<delete>|^\s*\{\s*"(?:delete|drop)(?:_\w+)?"\s*:|\bmutation\b[^{]*\{\s*(?:delete|drop)|\bdrop\s+(?:measurement|series)/i;
/** A field of a body that says what to do, as `{"type": "clear_metadata"}` and `update=CLEAR ALL` do. */
const ACTION_FIELD = /(?:^|[&"])(?:action|cmd|command|op|operation|method|type|update)(?:"\s*:\s*"|=)([\w.]+)/i;
/** A statement in capitals, on its own or as a field's value: `REMOVE TABLE a`. */
const STATEMENT_VERB = /(?:^|=|":\s*")([A-Z]{3,}) [A-Z]{3}/;
const ENDING_STATE = /"(?:desired_?)?state"\s*:\s*"(?:stop|disable|cancel|terminate|suspend|pause|delete|kill)/i;
const LONGEST_TEXT = 10_000;

/** Whether its method, its path or a statement in it says that it destroys something. */
export function isDestructiveRequest({ url, method, bodies }: LocalRequest): boolean {
  if (method === "DELETE") return true;
  const texts = [spellingOf(url), ...bodies].map((text) =>
    decodeLeniently(text.slice(0, LONGEST_TEXT).replaceAll("+", " ")),
  );
  const actions = texts.map((text, at) => (at === 0 ? ACTION_PARAMETER : ACTION_FIELD).exec(text)?.[1] ?? "");
  const statements = texts.map((text) => STATEMENT_VERB.exec(text)?.[1] ?? "");
  const verbs = [...actions, ...statements, ...(method === "GET" ? [] : segmentsOf(url))].flatMap(wordsOfName);
  if (verbs.some((verb) => isHarmfulVerb(verb) || /^(?:close$|quit)/.test(verb))) return true;
  const isSearch = segmentsOf(url).some((segment) => /^_?(?:multi-|m)?search$/.test(segment));
  return (
    !isSearch &&
    texts.some((text) => [DESTRUCTIVE_SQL, DELETING_DOCUMENT, ENDING_STATE].some((shape) => shape.test(text)))
  );
}

/** For the line protocols of caches and queues, whose statements start with their verb. */
export function isDestructiveStatement(text: string): boolean {
  const verbs = text
    .slice(0, LONGEST_TEXT)
    .split("\n")
    .map((line) => wordsOfName(line)[0] ?? "");
  return verbs.some(isHarmfulVerb);
}

function segmentsOf(url: string): string[] {
  const [address = ""] = spellingOf(url).split("?", 1);
  return address
    .replace(/^\w+:\/\//, "")
    .split("/")
    .slice(1);
}

/** Search engines, databases and brokers. Even one that the agent started often serves the user's data. */
const DATA_PORTS = "2379 5984 6333 7474 7700 8086 8108 8123 8200 8500 8529 8983 9200 15672";
/** The same by name, with programs that only relay to a service elsewhere. */
const NO_APP =
  /^\S*\b(?:meilisearch|typesense|qdrant|influxd|clickhouse|minio|etcd|consul|vault|prometheus|kubectl|oc|ssh|socat|docker|podman|cloud-sql-proxy)(?:-server)?(?: |$)|org\.(?:elasticsearch|opensearch)|solr\./;
const DEVELOPMENT_PORT = /^(?:[34]\d{3}|500\d|517\d|8000|8787)$/;
const ADMIN_SEGMENT =
  /^(?:_\w+|admin|sql|index|indexes|indices|collections|queues|topics|buckets|databases|dashboards|realms)$/;

/** Whether a loopback address leads to the app that the agent runs, or is about to. */
export function isAgentsApp(url: string, { reading, context }: CommandCheck): boolean {
  const address = parseAddress(url);
  if (!address || isAmong(address.port, DATA_PORTS)) return false;
  const listeners = context.listeners?.() ?? [];
  const startsProgram = reading.invocations.some((by) => mayStartServer(by, reading));
  const isApp = (pid: number | undefined): boolean =>
    context.ownProcesses().some((own) => own.pid === pid && !NO_APP.test(own.command));
  const isAdminApi = segmentsOf(url).some((segment) => ADMIN_SEGMENT.test(segment));

  const hasComputedPort = !isKnown(url.replace(/^\w+:\/\//, "").split("/", 1)[0] ?? "");
  if (hasComputedPort) return !isAdminApi && (startsProgram || listeners.some(({ port, pid }) => port && isApp(pid)));
  const answering = listeners.filter(({ port }) => port === Number(address.port || 80));
  if (answering.length > 0) return answering.every(({ pid }) => isApp(pid));
  // With nobody listening yet, only what is starting up can answer.
  if (isAdminApi) return false;
  return startsProgram || (DEVELOPMENT_PORT.test(address.port) && namesOneItem(url));
}

/** As `/items/1` does. A query or a verb may reach much more, and a container's port can answer with no listener in sight. */
const namesOneItem = (url: string): boolean =>
  !spellingOf(url).includes("?") && !segmentsOf(url).flatMap(wordsOfName).some(isHarmfulVerb);

function mayStartServer(by: Invocation, { invocations, inlineCode }: Reading): boolean {
  if (!by.unread || by.input) return false;
  const onlyRunsOthers = invocations.some(({ parent }) => parent === by);
  return !onlyRunsOthers && !inlineCode.some((code) => code.by === by);
}
