// What a program's name says about whether it is the client of a service.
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

const SCRIPT_EXTENSION = /\.(?:sh|jar|py|phar|[cm]?[jt]s)$/;

export const withoutExtension = (fileName: string): string => fileName.replace(SCRIPT_EXTENSION, "");

export const isAdminName = (fileName: string): boolean => ADMIN_NAME.test(withoutExtension(fileName));

export function isNamedAfterService(fileName: string): boolean {
  const name = withoutExtension(fileName);
  return isAmong(name, SERVICE_NAMES) || isAmong(wordsOfName(name)[0], SERVICE_NAMES);
}

/** Whether the name alone leaves no doubt that it is a client. */
export const isSureByName = (fileName: string): boolean => isNamedAfterService(fileName) || isAdminName(fileName);

export const isClientName = (fileName: string): boolean => CLIENT_NAME.test(withoutExtension(fileName));

export const isDatabaseName = (fileName: string): boolean => DATABASE_NAME.test(withoutExtension(fileName));

export function isNamedAfterTrade(fileName: string): boolean {
  const name = withoutExtension(fileName);
  return TRADES.some((trade) => name.includes(trade)) || name.split(/[-_]/).some((word) => isAmong(word, SHORT_TRADES));
}
