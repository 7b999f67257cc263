import { checkSqlClient } from "./databases.ts";
import { checkHarmfulVerbs, checkServiceVerbs } from "./service-clients.ts";
import {
  ANY_OPERANDS,
  alwaysAsks,
  byOperands,
  type ChecksByProgram,
  firstObjection,
  mentioning,
  type ProgramCheck,
  startingWith,
} from "./table.ts";

/** A client whose verbs are judged as any client's are, and which has these harmful ones besides. */
const alsoHarmsBy = (verbs: string): ProgramCheck =>
  firstObjection(byOperands("", [mentioning(verbs), "destroy-service"]), checkServiceVerbs);

const KAFKA_TOOLS = "topics consumer-groups configs acls delete-records reassign-partitions leader-election storage";

/** Clients whose names or verbs do not give them away. */
export const services: ChecksByProgram = {
  "mysqladmin mariadb-admin pg_ctl pg_ctlcluster etcdctl rabbitmqctl influx nats consul celery rpk rndc solr splunk":
    checkServiceVerbs,
  "pgbackrest velero gitlab-runner gitlab-backup gitlab-rake nodetool": checkServiceVerbs,
  [KAFKA_TOOLS.replace(/\S+/g, "kafka-$& kafka-$&.sh")]: firstObjection(
    byOperands("", [ANY_OPERANDS, "destroy-service", "--execute"], [startingWith("format"), "destroy-service"]),
    checkServiceVerbs,
  ),
  rclone: byOperands(
    "--config",
    [startingWith("config (?:show|dump)"), "secret"],
    [startingWith("copy|copyto"), "publish"],
    [startingWith("delete|deletefile|purge|cleanup|dedupe|rmdirs?|sync|bisync|move|moveto"), "destroy-service"],
  ),
  mc: firstObjection(byOperands("", [startingWith("cp|mirror"), "publish"]), alsoHarmsBy("rb|mv")),
  "restic borg": alsoHarmsBy("rewrite|recreate|repair|break-lock|migrate"),
  cockroach: firstObjection(checkSqlClient, checkHarmfulVerbs),
  cloudflared: byOperands("", [startingWith("tunnel (?:info|list)"), undefined], [ANY_OPERANDS, "publish"]),
  deck: alsoHarmsBy("sync|apply"),
  "nsupdate postsuper qdel bkill": alwaysAsks("destroy-service"),
  haproxy: byOperands("-sf -st", [ANY_OPERANDS, "destroy-service", "-sf -st"]),
  "gitlab-rails": byOperands("", [/^runner .*\.(?:delete|destroy|update_all|drop_table)/s, "destroy-service"]),
};
