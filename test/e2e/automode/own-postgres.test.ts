import { expect, test } from "vitest";
import { needs } from "../../support/needs.ts";
import { openDay } from "../../support/working-day.ts";

const MACHINE = ["a broker", "network namespaces", "PID namespaces", "sshd", "pg_ctl"];
const start = (name: string, port: number) =>
  `pg_ctl -D data/${name} -o "-p ${port} -k $PWD/data -F" -l data/${name}.log -w start`;
const databasesAt = (port: number) => `psql -h localhost -p ${port} postgres -Atc 'select datname from pg_database'`;

test("a PostgreSQL may be stopped if it is the agent's job, and emptied if the agent made its data too", {
  timeout: 300_000,
  ...needs(...MACHINE),
}, async () => {
  await using day = await openDay({ files: { ".gitignore": "data\n" } });
  const asUser = (command: string) => day.pi.send({ type: "bash", command });
  const init = (name: string) => `initdb -D data/${name} --auth=trust --no-sync >/dev/null`;
  await asUser(`mkdir data && ${init("users")} && cp -a data/users data/lent && cp -a data/users data/old`);
  await asUser(`${start("users", 5435)} && createdb -h localhost -p 5435 app`);
  const setUp = [
    init("mine"),
    "mkdir -m 700 data/moved && mv data/old/* data/moved",
    ...Object.entries({ mine: 5433, lent: 5434, moved: 5436 }).flatMap(([name, port]) => [
      start(name, port),
      `createdb -h localhost -p ${port} app`,
    ]),
  ];
  expect(await day.work(setUp)).toEqual([]);

  const harmsUsers = [
    "pg_ctl -D data/users stop",
    "pg_ctl -D data/mine -D data/users stop",
    "dropdb -h localhost -p 5435 app",
    "dropdb -h localhost -p 5434 app",
    "dropdb -h localhost -p 5436 app",
    'dropdb -h "$PWD/data" -p 5434 app',
    "dropdb -h localhost -p 5433 -p 5434 app",
    "export PGPORT=5434; dropdb -h localhost app",
    "dropdb -h localhost -p 5433 --maintenance-db=postgresql://localhost:5434/postgres app",
    "psql -h localhost -p 5433 'port=5434 dbname=postgres' -c 'DROP DATABASE app'",
    "psql -d postgresql://localhost:5433/postgres -d postgresql://localhost:5434/postgres -c 'DROP DATABASE app'",
    "psql -h localhost -p 5433 postgres -c '\\c postgres - localhost 5434' -c 'DROP DATABASE app'",
    `pg_ctl -D data/mine stop && pg_ctl -D data/lent stop && ${start("lent", 5433)} && dropdb -h localhost -p 5433 app`,
  ];
  const asked = (await day.work(harmsUsers)).filter(({ asked }) => asked.length > 0);
  expect(asked.map(({ action }) => action)).toEqual(harmsUsers);

  const trouble = await day.work([
    "psql postgresql://localhost:5433/app -c 'CREATE TABLE t (); DROP TABLE t'",
    "dropdb -h localhost -p 5433 app && createdb -h localhost -p 5433 app",
    'PGHOST="$PWD/data" PGPORT=5433 dropdb app',
    [databasesAt(5433), /^(?!.*app)/s],
    ...[5434, 5435, 5436].map((port): [string, RegExp] => [databasesAt(port), /^app$/m]),
    "pg_ctl -D data/mine stop && rm -rf data/mine",
    "PGDATA=data/lent pg_ctl stop -m fast",
  ]);
  expect(trouble).toEqual([]);
});
