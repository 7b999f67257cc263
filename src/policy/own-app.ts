// Tells the app that the agent is running from the other services on this machine.
import { isKnown } from "../shell/holes.ts";
import { isAmong, words } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import { spellingOf } from "../shell/wildcards.ts";
import type { CommandCheck } from "./command-check.ts";
import { segmentsOf, withoutScheme } from "./local-services.ts";
import { parseAddress } from "./loopback.ts";
import { isHarmfulVerb, wordsOfName } from "./service-verbs.ts";

/** Search engines, databases and brokers. Even one that the agent started often serves the user's data. */
const DATA_PORTS = "2379 5984 6333 7474 7700 8086 8108 8123 8200 8500 8529 8983 9200 15672";
const DATA_SERVERS = words("meilisearch typesense qdrant influxd clickhouse minio etcd consul vault prometheus");
/** Behind their ports is a service elsewhere. */
const FORWARDERS = words("kubectl oc ssh socat docker podman cloud-sql-proxy");
const STARTS_WITH_NO_APP = new RegExp(`^\\S*\\b(?:${[...DATA_SERVERS, ...FORWARDERS].join("|")})(?:-server)?(?: |$)`);
/** The program is `java`, so these show only in its arguments. */
const JAVA_DATA_SERVER = /org\.(?:elasticsearch|opensearch)|solr\./;
/** 3000 to 4999, and those of Flask, Vite, Django and Wrangler. */
const DEVELOPMENT_PORT = /^(?:[34]\d{3}|500\d|517\d|8000|8787)$/;
const ADMIN_SEGMENTS = "admin sql index indexes indices collections queues topics buckets databases dashboards realms";

const mayBeApp = (command: string): boolean => !STARTS_WITH_NO_APP.test(command) && !JAVA_DATA_SERVER.test(command);

/** Search engines and CouchDB start their own paths with an underscore. */
const isAdminSegment = (segment: string): boolean => isAmong(segment, ADMIN_SEGMENTS) || /^_\w+$/.test(segment);

/** Whether a loopback address leads to the app that the agent runs, or is about to. */
export function isAgentsApp(url: string, { reading, context }: CommandCheck): boolean {
  const address = parseAddress(url);
  if (!address || isAmong(address.port, DATA_PORTS)) return false;
  const listeners = context.listeners?.() ?? [];
  const startsProgram = reading.invocations.some((by) => mayStartServer(by, reading));
  const isApp = (pid: number | undefined): boolean =>
    context.ownProcesses().some((own) => own.pid === pid && mayBeApp(own.command));
  const isAdminApi = segmentsOf(url).some(isAdminSegment);

  const [hostAndPort = ""] = withoutScheme(url).split("/", 1);
  if (!isKnown(hostAndPort)) {
    if (isAdminApi) return false;
    return startsProgram || listeners.some(({ port, pid }) => port && isApp(pid));
  }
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
