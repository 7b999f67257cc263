// How a command line shows that its program is the client of a service.
import { isAmong, words } from "../../shell/tables.ts";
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

const ADMIN_NAME = /.(?:ctl|adm|admin|[-_]control)$|^kadmin/i;
/** Tools that work on the project are often called this too. */
const CLIENT_NAME = /.(?:[-_]?cli|[-_]client)$/i;
const DATABASE_NAME = /sql(?:sh)?$|db$/;

const OPTION_BEFORE_VALUE = /^--[\w-]+=/;
const URL_OF_SERVICE = /^(?!file:)[a-z][\w+:]*:\/\//;
const LOCALHOST = /^localhost\b/;
const HOST_AND_PORT = /^[\w.-]+:\d{2,5}$/;

/** On its own, or as in `--server=db:5432`. */
export function isAddress(arg: string): boolean {
  const value = arg.replace(OPTION_BEFORE_VALUE, "");
  return URL_OF_SERVICE.test(value) || LOCALHOST.test(value) || HOST_AND_PORT.test(value);
}

const PLACES =
  words(`host hosts url controller controllers server servers endpoint endpoints addr address uri dsn broker
  brokers cluster namespace realm tenant org organization account region repo db database bucket topic queue`);
/** As in `--host`, `--bootstrap-server=a` and `-db.name`. */
const PLACE_OPTION = new RegExp(`^--?(?:[\\w-]+[-.])?(?:${PLACES.join("|")})(?:[=.]|$)`);

const saysWhere = (arg: string): boolean => isAddress(arg) || isAmong(arg, "-h -H") || PLACE_OPTION.test(arg);

const SCRIPT_EXTENSION = /\.(?:sh|jar|py|phar|[cm]?[jt]s)$/;

export const withoutExtension = (fileName: string): string => fileName.replace(SCRIPT_EXTENSION, "");

/** A client is `sure` by a service's name or an administrator's, `likely` by a weaker sign, and else `unknown`. */
export type Certainty = "sure" | "likely" | "unknown";

export interface Client {
  name: string;
  args: readonly string[];
  input: string | undefined;
  certainty: Certainty;
}

export function certaintyOfClient(fileName: string, args: readonly string[]): Certainty {
  const name = withoutExtension(fileName);
  const namesService = isAmong(name, SERVICE_NAMES) || isAmong(wordsOfName(name)[0], SERVICE_NAMES);
  if (namesService || ADMIN_NAME.test(name)) return "sure";
  const hasWeakSign = args.some(saysWhere) || CLIENT_NAME.test(name) || DATABASE_NAME.test(name);
  return hasWeakSign ? "likely" : "unknown";
}
