import { isAmong } from "../../../shell/tables.ts";
import { ask, named } from "../hearing.ts";
import { ANY, always, type Family, type Judge, mentions, rows, starts } from "./table.ts";

const DESTRUCTIVE_SQL =
  /\b(?:drop\s+(?:table|database|schema|keyspace|index|view|user|role|column|owned|extension)|truncate\s+["`\w]|delete\s+from|update\s+\S+\s+set|alter\s+(?:user|role|system)|pg_terminate_backend|(?:grant|revoke)\s+all)/i;
const DESTRUCTIVE_MONGO = /\.(?:drop\w*|delete(?:Many|One)|remove|updateMany|shutdownServer)\s*\(/;
const DESTRUCTIVE_REDIS = /(?:^|\s)(?:flushall|flushdb|shutdown|del|unlink|config\s+set|replicaof|slaveof)(?:\s|$)/i;

/** A client whose statements are in its arguments or its input. */
const statements =
  (destructive: RegExp, literals = /$^/g): Judge =>
  (invocation) => {
    const { argv, input, program } = invocation;
    const isScratch = isAmong(program, "sqlite3 duckdb") && argv.some((arg) => /^(?::memory:$|\/tmp\/)/.test(arg));
    const text = [...argv.slice(1), input?.text ?? ""].map((part) => part.replace(literals, "''")).join(" ");
    const found = isScratch ? undefined : destructive.exec(text)?.[0];
    const script = argv.find(
      (arg) => arg.endsWith(".sql") && /(?:^|[\W_])(?:drop|reset|truncate|wipe|purge)/.test(arg),
    );
    if (script && !isScratch) return ask("destroy-service", `By its name, ${script} destroys data.`);
    return found
      ? ask("destroy-service", `${named(invocation, 0)} runs "${found.trim()}…", which destroys data.`)
      : undefined;
  };

export const databases: Family = {
  "psql pgcli mysql mariadb mycli sqlite sqlcmd duckdb clickhouse clickhouse-client cqlsh cockroach snowsql usql":
    statements(DESTRUCTIVE_SQL, /'[^']*'/g),
  "mongo mongosh": statements(DESTRUCTIVE_MONGO),
  "redis-cli valkey-cli keydb-cli": statements(DESTRUCTIVE_REDIS),
  "dropdb dropuser pg_dropcluster pg_resetwal": always("destroy-service"),
  "pg_restore mongorestore": rows("", [ANY, "destroy-service", "-c --clean --drop"]),
  "mysqladmin mariadb-admin pg_ctl pg_ctlcluster etcdctl rabbitmqctl influx nats consul celery": rows("", [
    mentions("drop|shutdown|stop|del|rm|reset|purge\\S*|delete\\S*"),
    "destroy-service",
  ]),
  "kafka-topics kafka-topics.sh": rows("", [ANY, "destroy-service", "--delete"]),
  prisma: rows(
    "--schema",
    [starts("migrate reset"), "destroy-service"],
    [starts("db push"), "destroy-service", "--force-reset --accept-data-loss"],
    [starts("migrate deploy"), "publish"],
  ),
  "flyway liquibase dbmate goose sqlx diesel sequelize sequelize-cli typeorm drizzle-kit knex alembic atlas migrate django-admin manage.py":
    rows("-d -c -path -database", [
      mentions("clean|drop|drop-?[aA]ll|reset|reset_db|flush|(?:db|schema):drop|db:migrate:undo:all|downgrade base"),
      "destroy-service",
    ]),
  "python php": rows(
    "-W -X",
    [ANY, undefined, "-c -m -r"],
    [
      starts(
        "\\S*manage\\.py (?:flush|reset_db)|artisan (?:migrate:(?:fresh|reset|refresh)|db:wipe)|\\S*console doctrine:\\S+:drop",
      ),
      "destroy-service",
    ],
    [starts("setup\\.py (?:\\S+ )*(?:upload|register)"), "publish"],
  ),
};
