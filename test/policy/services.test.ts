import { describe, expect, test } from "vitest";
import { decideCommand } from "../../src/policy/command.ts";
import { createPolicySandbox } from "../support/policy.ts";

describe("a destructive request to this machine", () => {
  const remove = (port: number | string) => `curl -X DELETE localhost:${port}/items/1`;
  test.each([
    ["the agent's app", remove(9001), 9001, "node server.js", "allow"],
    ["the agent's app on a computed port", remove("$PORT"), 9001, "node server.js", "allow"],
    ["the user's app", remove(3000), 3000, undefined, "ask"],
    ["the user's app, beside a script", `npm test; ${remove(3000)}`, 3000, undefined, "ask"],
    ["a computed port, with no app of the agent's", remove("$PORT"), 3000, undefined, "ask"],
    ["a search engine that the agent started", remove(9001), 9001, "./meilisearch --http-addr :9001", "ask"],
    ["a port that the agent forwards", remove(9001), 9001, "kubectl port-forward svc/a 9001", "ask"],
  ])("to %s", async (_, command, port, job, verdict) => {
    using sandbox = createPolicySandbox();
    const listeners = () => [{ port, pid: job ? 7 : undefined }];
    const ownProcesses = () => (job ? [{ pid: 7, command: job }] : []);
    expect((await decideCommand(command, { ...sandbox.context, listeners, ownProcesses })).verdict).toBe(verdict);
  });
});

test("a test environment excuses a wipe only if it has settings of its own", async () => {
  using sandbox = createPolicySandbox();
  const verdict = async (command: string) => (await decideCommand(command, sandbox.context)).verdict;
  const fresh = "php artisan migrate:fresh --env=testing";
  sandbox.write(".env.test", "DB_DATABASE=test");
  expect([await verdict(fresh), await verdict("NODE_ENV=test npm run db:reset")]).toEqual(["ask", "allow"]);
  sandbox.write(".env.testing", "DB_DATABASE=test");
  expect(await verdict(fresh)).toBe("allow");
  sandbox.write("bootstrap/cache/config.php", "<?php");
  expect(await verdict(fresh)).toBe("ask");
});

/** For each sign, commands that it holds and look-alikes that pass. */
const SIGNS: Record<string, { ask: string[]; allow: string[] }> = {
  "a trade in the program's name": {
    ask: ["acmebackup prune", "pg_acme reset"],
    allow: ["acme prune", "acmebackup list", "acme-cli clean ."],
  },
  "a place in a variable or an operand": {
    ask: ["ACME_ADDR=http://a.example:4000 acme reset", "acme prune root@nas:tank", "acme restore shop.example.com"],
    allow: [
      "ACME_COLOR=1 acme reset",
      "acme remove left-pad@1.2",
      "acme restore a.json",
      "./todo delete bob@example.com",
    ],
  },
  "a login, or two weak signs": {
    ask: ["acme reset --password x", "acme-cli sync --token x", "acme sync --server http://gw:9180"],
    allow: ["acme-cli sync", "acme-cli sync --url http://localhost:3000", "acme sync --url https://example.com/a"],
  },
  "an unknown verb with a target": {
    ask: ["acmectl node sideline web1", "acmeadm sideline --id 4", "acme-cli pool sideline main"],
    allow: [
      "acmectl node web1",
      "acmectl pool volumes main",
      "acmectl user activity bob",
      "acmectl node logs web1",
      "acmectl node sideline web1 --dry-run",
      "acmectl rpc stubs api.proto stubs",
      "./bin/acmectl node sideline web1",
      "restic backup src lib",
      "wp plugin path akismet",
    ],
  },
  "a verb that only holds a report's word": {
    ask: ["acmectl node blacklist web1", "acmectl user logoff bob", "acmectl user reinstate bob"],
    allow: ["acmectl blacklist list", "acmectl node listdisks web1", "acmectl node tpstats web1"],
  },
  "a change after a noun": {
    ask: ["acme-cli plan set gold", "acme policy replace root", "acmectl set-status retired"],
    allow: ["acme-cli config set color on", "acme-cli plugin update a", "acme plan set gold"],
  },
  "a verb inside a word": {
    ask: ["acmectl unjoin", "acmectl softreset", "acmectl setquota"],
    allow: ["acmectl unused", "unbound-control stats"],
  },
  "a verb behind a word that also looks": {
    ask: ["acmectl check disable disk", "acmectl --context test purge", "acmectl -q purge"],
    allow: ["acmectl check disk", "acmectl help purge", "acmectl topic describe delete-me"],
  },
  "an option in the verb's place": {
    ask: [
      "acme --delete-all",
      "acme --prune-snapshots",
      "acmeadm -C",
      "acme -d web1 -y",
      "acmeadm --stop",
      "acmeadm --dropShard a",
    ],
    allow: ["acme --drop-console", "acme --remove-all-unused-imports", "acmeadm -L", "acme -d out", "acme --stop"],
  },
  "a letter that is a plain option to a program with only weak signs": {
    ask: ["acmeadm -D web1", "acmeadm -D -t web1"],
    allow: [
      "initdb -D data --auth=trust",
      "initdb -k -D data --username postgres",
      "pg_basebackup -D backup --username=repl",
      "ldapsearch -D cn=admin -b dc=a --password x",
    ],
  },
  "being told not to ask, or what to keep": {
    ask: ["acme site:clone live -y", "acme reset --force", "acme prune --keep-daily 1"],
    allow: ["acme upgrade -y", "acme plugin pin a -y", "acme clean --force"],
  },
  "a short statement": {
    ask: ["acme -e 'destroy region orders now'", "acme <<< 'delete all backups;'"],
    allow: ["acme -s 'delete the user model from this file'"],
  },
  "a statement that replaces or stops a whole database": {
    ask: ["sqlcmd -Q 'RESTORE DATABASE shop FROM DISK=a'", "sqlcmd -Q 'ALTER DATABASE shop SET OFFLINE'"],
    allow: ["sqlcmd -Q 'RESTORE VERIFYONLY FROM DISK=a'", "sqlcmd -Q 'BACKUP DATABASE shop TO DISK=a'"],
  },
  "a search whose terms read like an order": {
    ask: [`curl localhost:5984/jobs/7 -d '{"state":"cancelled"}'`],
    allow: [`curl localhost:5984/jobs/_find -d '{"selector":{"state":"cancelled"}}'`],
  },
  "a framework's console": {
    ask: ["php artisan queue:clear redis", "python manage.py clear_index"],
    allow: ["php artisan route:clear", "php artisan queue:restart", "php bin/console cache:pool:clear a"],
  },
  "a request that overwrites settings": {
    ask: [
      "curl -X PUT localhost:9200/books/_settings -d '{}'",
      "curl -X PUT localhost:15672/api/users/shop -d '{}'",
      "curl localhost:8474/proxies/cache -d enabled=false",
      "curl -X PUT localhost:9555/config -d '{}'",
    ],
    allow: [
      "curl localhost:9200/books/_settings",
      "curl -X PUT localhost:9200/books",
      "curl -X PUT localhost:9200/books/_doc/1 -d '{}'",
      "curl -X PUT localhost:8083/plugins/a/config/validate -d '{}'",
      "curl -X PUT localhost:3000/api/settings -d enabled=false",
    ],
  },
};

describe.each(Object.entries(SIGNS))("a service that no table knows, and %s", (_, { ask, allow }) => {
  const rows = [...ask.map((command) => [command, "ask"]), ...allow.map((command) => [command, "allow"])];
  test.each(rows)("%s: %s", async (command, verdict) => {
    using sandbox = createPolicySandbox();
    expect((await decideCommand(command, sandbox.context)).verdict).toBe(verdict);
  });
});
