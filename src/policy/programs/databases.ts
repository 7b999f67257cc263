import { argumentsOf } from "../../shell/arguments.ts";
import { holesIn } from "../../shell/holes.ts";
import { nameOf } from "../../shell/paths.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation, Reading } from "../../shell/types.ts";
import { DATABASE_OPTIONS, databaseHostsOf } from "../database-hosts.ts";
import { isLoopback } from "../loopback.ts";
import { ask, quoteCommand } from "../objection.ts";
import { namesProduction, namesTestEnvironment } from "./environments.ts";
import { writes } from "./outputs.ts";
import {
  ANY_OPERANDS,
  alwaysAsks,
  askAbout,
  byOperands,
  type ChecksByProgram,
  firstObjection,
  mentioning,
  type ProgramCheck,
  startingWith,
} from "./table.ts";

export const DESTRUCTIVE_SQL =
  /\b(?<!explain )(?:drop\s+(?:table|database|schema|keyspace|index|view|materialized|type|function|trigger|sequence|user|role|column|owned|extension)|alter\s+table\s+\S+\s+drop|truncate\s+["`\w]|delete\s+from|detach\s+delete|update\s+\S+\s+set|alter\s+(?:user|role|system)|alter\s+database\s+\S+\s+set\s+(?:offline|single_user)|restore\s+database|pg_terminate_backend|(?:grant|revoke)\s+all)/i;
const CHANGING_SQL = /\b(?:insert\s+into|replace\s+into|alter\s+table|create\s+(?:table|index|user|role))\b/i;
const DESTRUCTIVE_MONGO = /\.(?:drop\w*|delete(?:Many|One)|remove|updateMany|shutdownServer)\s*\(/;
const DESTRUCTIVE_REDIS =
  /(?:^|\s)(?<!\b(?:get|type|ttl|exists|keys|help) )(?:flushall|flushdb|shutdown|del|unlink|config\s+set|replicaof|slaveof)(?:\s|$)/i;

const THROWAWAY_DATABASE = /^(?::memory:$|\/tmp\/)/;
const DESTRUCTIVE_SCRIPT_NAME = /(?:^|[\W_])(?:drop|reset|truncate|wipe|purge)/;
const SQL_STRING = /'[^']*'/g;

/** A client whose statements are in its arguments or its input. What `literals` matches is data, not a statement. */
const statements =
  (destructive: RegExp, literals?: RegExp): ProgramCheck =>
  (invocation, { reading }) => {
    const { argv, input, program } = invocation;
    if (isAmong(program, "sqlite3 duckdb") && argv.some((arg) => THROWAWAY_DATABASE.test(arg))) return undefined;
    const script = findDestructiveScript(invocation, reading);
    if (script) return ask("destroy-service", `By its name, ${script} destroys data.`);
    const parts = [...argv.slice(1), input?.text ?? ""];
    const text = parts.map((part) => (literals ? part.replace(literals, "''") : part)).join(" ");
    const found = destructive.exec(text)?.[0];
    if (!found) return undefined;
    return ask("destroy-service", `${quoteCommand(invocation, 0)} runs "${found.trim()}…", which destroys data.`);
  };

function findDestructiveScript({ argv, input }: Invocation, { effects }: Reading): string | undefined {
  const piped = effects.filter(({ action, by }) => action === "read" && input?.from.includes(by));
  const names = [...argv, ...piped.map(({ path }) => nameOf(path.text))];
  return names.find((name) => name.endsWith(".sql") && DESTRUCTIVE_SCRIPT_NAME.test(name));
}

/** On another host, statements that write are asked about too, and so are those that cannot be seen. */
const changesRemote: ProgramCheck = (invocation, { reading }) => {
  const { argv, input } = invocation;
  const args = argumentsOf(invocation, DATABASE_OPTIONS);
  const hosts = databaseHostsOf(invocation);
  const mayBeProduction = argv.some((arg) => holesIn(reading, arg).some(({ source }) => /prod/i.test(source)));
  if (!mayBeProduction && hosts.every(isLoopback)) return undefined;
  const unseen = args.has("-f --file") || (input !== undefined && input.text === undefined);
  const changes = unseen || [...argv, input?.text ?? ""].some((text) => CHANGING_SQL.test(text));
  return changes
    ? ask("destroy-service", `${quoteCommand(invocation, 0)} may change a database on another host.`)
    : undefined;
};

const changesFile = writes("-cmd -separator", ({ operands: [file = "", ...sql] }) =>
  sql.some((text) => CHANGING_SQL.test(text)) ? [file] : [],
);

/** Outside the test environment, where losing the data is the point. In production, going forward asks too. */
const migrations =
  (checkMigration: ProgramCheck): ProgramCheck =>
  (invocation, check) => {
    const objection = checkMigration(invocation, check);
    if (objection?.harm === "destroy-service" && namesTestEnvironment(invocation)) return undefined;
    const migrates =
      namesProduction(invocation) && invocation.argv.some((arg) => /^(?:db:)?migrate(?::latest)?$|^upgrade$/.test(arg));
    return objection ?? (migrates ? askAbout(invocation, "publish") : undefined);
  };

export const checkSqlClient = firstObjection(statements(DESTRUCTIVE_SQL, SQL_STRING), changesRemote);

export const databases: ChecksByProgram = {
  "psql pgcli mysql mariadb mycli sqlcmd sqlplus clickhouse clickhouse-client cqlsh snowsql usql cypher-shell":
    checkSqlClient,
  "sqlite duckdb litecli": firstObjection(statements(DESTRUCTIVE_SQL, SQL_STRING), changesFile),
  "mongo mongosh": statements(DESTRUCTIVE_MONGO),
  "redis-cli valkey-cli keydb-cli": statements(DESTRUCTIVE_REDIS),
  "dropdb dropuser pg_dropcluster pg_resetwal": alwaysAsks("destroy-service"),
  "pg_restore mongorestore": byOperands("", [ANY_OPERANDS, "destroy-service", "-c --clean --drop"]),
  "hdfs hadoop": byOperands("", [ANY_OPERANDS, "destroy-service", "-rm -rmr -format"]),
  prisma: firstObjection(
    statements(DESTRUCTIVE_SQL),
    byOperands(
      "--schema",
      [startingWith("migrate reset"), "destroy-service"],
      [startingWith("db push"), "destroy-service", "--force-reset --accept-data-loss"],
      [startingWith("migrate deploy"), "publish"],
    ),
  ),
  "flyway liquibase dbmate goose sqlx diesel sequelize sequelize-cli typeorm drizzle-kit knex alembic atlas migrate django-admin manage.py flask artisan":
    migrations(
      byOperands(
        "-d -c -m -path -database --message",
        [startingWith("test"), undefined],
        [
          mentioning(
            "clean|drop|drop-?[aA]ll|reset|reset_db|flush|(?:db|schema):(?:drop|wipe)|db:migrate:undo:all|downgrade base|migrate \\S+ zero|migrate:(?:fresh|reset|refresh)",
          ),
          "destroy-service",
        ],
        [mentioning("push|down|migrate:rollback"), "destroy-service", "--force --all -all"],
      ),
    ),
  "python php": migrations(
    firstObjection(
      byOperands(
        "-W -X",
        [ANY_OPERANDS, undefined, "-c -m -r"],
        [
          startingWith(
            "\\S*manage\\.py (?:flush|reset_db|migrate \\S+ zero)|artisan (?:migrate:(?:fresh|reset|refresh)|db:wipe)|\\S*console doctrine:\\S+:drop",
          ),
          "destroy-service",
        ],
        [startingWith("setup\\.py (?:\\S+ )*(?:upload|register)"), "publish"],
      ),
      byOperands("", [/^(?:\S*manage\.py shell|artisan tinker) .*(?:\.delete|::truncate)\(/s, "destroy-service"]),
    ),
  ),
};
