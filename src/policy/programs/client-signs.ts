// How a command line shows that its program is the client of a service.
import { isAmong } from "../../shell/tables.ts";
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

const ADDRESS = /^(?:--[\w-]+=)?(?:(?!file:)[a-z][\w+:]*:\/\/|localhost\b|[\w.-]+:\d{2,5}$)/;
const PLACE_OPTION =
  /^-[hH]$|^--?(?:[\w-]+[-.])?(?:hosts?|url|controllers?|servers?|endpoints?|addr|address|uri|dsn|brokers?|cluster|namespace|realm|tenant|org|organization|account|region|repo|db|database|bucket|topic|queue)(?:[=.]|$)/;

export const isAddress = (arg: string): boolean => ADDRESS.test(arg);

export const SCRIPT_EXTENSION = /\.(?:sh|jar|py|phar|[cm]?[jt]s)$/;

/** A client is `sure` by a service's name or an administrator's, `likely` by a weaker sign, and else `unknown`. */
export type Certainty = "sure" | "likely" | "unknown";

export function certaintyOfClient(fileName: string, args: readonly string[]): Certainty {
  const name = fileName.replace(SCRIPT_EXTENSION, "");
  const namesService = isAmong(name, SERVICE_NAMES) || isAmong(wordsOfName(name)[0], SERVICE_NAMES);
  if (namesService || ADMIN_NAME.test(name)) return "sure";
  const hasAddress = args.some((arg) => isAddress(arg) || PLACE_OPTION.test(arg));
  return hasAddress || CLIENT_NAME.test(name) || DATABASE_NAME.test(name) ? "likely" : "unknown";
}
