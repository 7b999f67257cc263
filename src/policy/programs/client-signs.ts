// How a command line shows that its program is the client of a service.
import { isAmong, words } from "../../shell/tables.ts";
import { isLoopback, parseAddress } from "../loopback.ts";
import { wordsOfName } from "../service-verbs.ts";

/** Services, and clients whose names say nothing. A program counts if its name, or its name's first word, is here. */
const SERVICE_NAMES = `
  aql arangosh beeline cbq chroma couchbase crash edgedb fdbcli gel hbase hive impala influxd milvus mongoimport myloader
  mysqlsh neo4j percona presto pt repmgr rethinkdb scylla surreal tiup trino vacuumdb vtctldclient weaviate yb ysqlsh
  activemq artemis confluent emqx kaf kafka kcl mosquitto mqtt nsq pulsar rabbitmq rq
  barman bup burp duplicacy duplicity kopia rustic tarsnap wal ceph garage gluster ipfs rados radosgw rbd seaweedfs weed
  airflow argo azkaban dagster databricks flink kestra luigi mlflow oozie prefect storm temporal
  bk buildkite circleci concourse drone jenkins spin teamcity tkn woodpecker
  condor qalter sacctmgr scontrol crm pcs monit govc ipmitool pct pvesh pvesm qm xe
  auth0 bao boundary ipa keycloak ldapmodify ldapmodrdn ldappasswd okta ory samba
  caddy cilium cscli exim headscale knotc kong linkerd nsd pdnsutil postqueue postsuper tailscale traefik varnish
  akamai algolia amtool asterisk contentful datadog directus drush fastly gitea forgejo grafana hasura jf jfrog jira
  mimirtool newrelic occ pagerduty pd sanity sentry sf sfdx stripe twilio unleash wp zabbix`;

const ADMIN_NAME = /.(?:ctl|ctrl|adm|admin|admin?tools?|mgr|[-_]control)$|^kadmin/i;
/** Tools that work on the project are often called this too. */
const CLIENT_NAME = /.(?:[-_]?cli|[-_]client)$/i;
const DATABASE_NAME = /sql(?:sh)?$|db(?:$|[-_])/;
/** A tool is often named after its trade or its service, as `mariabackup` and `borgmatic` are. */
const TRADES =
  words(`backup borg restic btr zfs snapshot dns dhcp ldap bgp vpn proxy gateway cluster kube k8s etcd consul
  kafka rabbit amqp mq queue broker redis mongo elastic opensearch solr search s3 storage bucket mail`);
/** These are too short to look for inside a word. */
const SHORT_TRADES = "pg db es zk ha lb ci ca vm k0s k3s";

const namesTrade = (name: string): boolean =>
  TRADES.some((trade) => name.includes(trade)) || name.split(/[-_]/).some((word) => isAmong(word, SHORT_TRADES));

const OPTION_BEFORE_VALUE = /^--[\w-]+=/;
const URL_OF_SERVICE = /^(?!file:)[a-z][\w+:]*:\/\//;
const LOCALHOST = /^localhost\b/;
const HOST_AND_PORT = /^[\w.-]+:\d{2,5}$/;

/** On its own, or as in `--server=db:5432`. */
function isAddress(arg: string): boolean {
  const value = arg.replace(OPTION_BEFORE_VALUE, "");
  return URL_OF_SERVICE.test(value) || LOCALHOST.test(value) || HOST_AND_PORT.test(value);
}

const PLACES =
  words(`host hosts url controller controllers server servers endpoint endpoints addr address uri dsn broker
  brokers cluster namespace realm tenant org organization account region repo db database bucket topic queue`);
/** As in `--host`, `--bootstrap-server=a` and `-db.name`. */
const PLACE_OPTION = new RegExp(`^--?(?:[\\w-]+[-.])?(?:${PLACES.join("|")})(?:[=.]|$)`);

/** As in `root@nas:tank`, `nas::/srv` and `system/secret@db`. A package's `name@1.2` is none. */
const LOGINS_AT_HOST = [/^[\w.-]+@[a-z][\w.-]*:/, /^[\w.-]+::\//, /^\w+\/\w+@[a-z]+$/];
const IP_ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}$/;

/** A host, a zone or a mailbox. Other endings are those of files too. */
const DOMAIN = /^[\w@.-]+\.(?:com|net|org|io|internal|example|invalid)$/;

const isPlace = (arg: string): boolean =>
  isAddress(arg) || [...LOGINS_AT_HOST, IP_ADDRESS, DOMAIN].some((shape) => shape.test(arg));
const isPlaceOption = (arg = ""): boolean => isAmong(arg, "-h -H") || PLACE_OPTION.test(arg);

/** The last word of a variable such as `NOMAD_ADDR`. */
const PLACE_VARIABLES = "addr address host hosts url uri endpoint endpoints server servers brokers dsn repository";
const LOGINS = "user username password passwd token apikey auth credentials";
const lastWordOf = (name: string): string | undefined => wordsOfName(name).at(-1);

/** The places that the command line names: on their own, after an option or in a variable. */
function placesIn({ args, env }: CommandLine): string[] {
  const inArguments = args.flatMap((arg, at) => {
    if (isPlace(arg)) return [arg];
    if (!isPlaceOption(arg)) return [];
    return [arg.includes("=") ? arg : (args[at + 1] ?? "")];
  });
  const inVariables = [...env].filter(([name]) => isAmong(lastWordOf(name), PLACE_VARIABLES)).map(([, value]) => value);
  return [...inArguments, ...inVariables].map((place) => place.replace(OPTION_BEFORE_VALUE, ""));
}

/** A development server is given such an address to listen on. */
const isThisMachine = (place: string): boolean => isLoopback(place) || place.includes("0.0.0.0");

/** Any program may be given a web page or `localhost`, while `redis://` or `https://gw:8444` is a service's. */
export function namesServiceAddress(line: CommandLine): boolean {
  return placesIn(line)
    .filter(isAddress)
    .some((address) => {
      if (LOCALHOST.test(address)) return false;
      return !/^https?:/.test(address) || (!isThisMachine(address) && Boolean(parseAddress(address)?.port));
    });
}

export const namesPlace = (line: CommandLine): boolean => placesIn(line).length > 0;

function logsIn({ args, env }: CommandLine): boolean {
  const options = args.filter((arg) => arg.startsWith("-")).map((arg) => arg.split("=", 1)[0] ?? "");
  const isLogin = (name: string) => isAmong(lastWordOf(name), LOGINS) || /api[-_]key$/i.test(name);
  return [...options, ...env.keys()].some(isLogin) || (options.includes("-u") && options.includes("-p"));
}

const namesProduction = ({ args }: CommandLine): boolean =>
  args.some((arg) => isAmong(arg.replace(OPTION_BEFORE_VALUE, ""), "prod prd production"));

const SCRIPT_EXTENSION = /\.(?:sh|jar|py|phar|[cm]?[jt]s)$/;

export const withoutExtension = (fileName: string): string => fileName.replace(SCRIPT_EXTENSION, "");

/** A client is `sure` by a service's name, an administrator's or two weaker signs, and `likely` by one of those. */
export type Certainty = "sure" | "likely" | "unknown";

export interface CommandLine {
  name: string;
  args: readonly string[];
  env: ReadonlyMap<string, string>;
}

export interface Client extends CommandLine {
  input: string | undefined;
  certainty: Certainty;
}

export const isAdminName = (fileName: string): boolean => ADMIN_NAME.test(withoutExtension(fileName));

export function isNamedAfterService(fileName: string): boolean {
  const name = withoutExtension(fileName);
  return isAmong(name, SERVICE_NAMES) || isAmong(wordsOfName(name)[0], SERVICE_NAMES);
}

export function certaintyOfClient(line: CommandLine): Certainty {
  const name = withoutExtension(line.name);
  if (isNamedAfterService(name) || isAdminName(name)) return "sure";
  const places = placesIn(line);
  const signs = [
    CLIENT_NAME.test(name),
    DATABASE_NAME.test(name) || namesTrade(name),
    places.some((place) => !isThisMachine(place)),
    logsIn(line),
    namesProduction(line),
  ].filter(Boolean);
  if (signs.length >= 2) return "sure";
  return signs.length > 0 || places.length > 0 ? "likely" : "unknown";
}

/** A project's own program shows less by its options, since it is tried out with every one that it has. */
export function certaintyOfProjectProgram(line: CommandLine): Certainty {
  const name = withoutExtension(line.name);
  if (isNamedAfterService(name) || isAdminName(name)) return "sure";
  const saysWhere = line.args.some((arg) => isAddress(arg) || isPlaceOption(arg));
  return saysWhere || CLIENT_NAME.test(name) || DATABASE_NAME.test(name) ? "likely" : "unknown";
}
