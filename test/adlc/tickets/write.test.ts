import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { appendEvidence } from "../../../src/adlc/evidence/append.ts";
import { readEvidence } from "../../../src/adlc/evidence/read.ts";
import { ensureIgnoreBlock } from "../../../src/adlc/tickets/ignore.ts";
import { locateStore } from "../../../src/adlc/tickets/location.ts";
import { createStore, exportStore, migrateStore, storeStatus } from "../../../src/adlc/tickets/maintain.ts";
import { loadArchive, openStore } from "../../../src/adlc/tickets/store.ts";
import { shardName, ticketHash } from "../../../src/adlc/tickets/ticket.ts";
import { recoverStore } from "../../../src/adlc/tickets/transaction.ts";
import * as tickets from "../../../src/adlc/tickets/write.ts";
import { createSandbox } from "../../support/sandbox.ts";

const T1 = { id: "T1", title: "One", scope: ["src/**"], rails: ["test/**"], mine: { kept: true } };
const WRITE = { write: true };
const AUTHORIZED = { write: true, authorize: true };

async function repositoryOf(backend, files = {}) {
  const sandbox = createSandbox({ files });
  if (backend === "legacy") sandbox.write(".adlc/tickets.json", '{"tickets": [], "note": "mine"}');
  else createStore(sandbox.workspace);
  const store = () => openStore(sandbox.workspace);
  await tickets.createTicket(store(), T1, WRITE);
  const gates = () => readEvidence(sandbox.path(".adlc")).entries.map(({ gate }) => gate);
  return Object.assign(sandbox, { store, gates });
}

const refuses = (promise, code, exitStatus = 2) => expect(promise).rejects.toMatchObject({ code, exitStatus });

afterEach(() => vi.unstubAllEnvs());

describe.each(["legacy", "directory"])("a %s store", (backend) => {
  test("creates, previews and discards", async () => {
    using repo = await repositoryOf(backend, { "app/package.json": "{}" });
    const input = { title: "Two", edges: [{ to: "T1" }] };
    expect(await tickets.createTicket(repo.store(), input, {})).toMatchObject({ applied: false });
    expect(repo.store().tickets).toEqual([T1]);
    const { ticketId, afterHash } = await tickets.createTicket(repo.store(), input, WRITE);
    expect(ticketId).toMatch(/^T-\w{26}$/);
    expect(repo.store().hash).toBe(afterHash);
    await refuses(tickets.createTicket(repo.store(), T1, WRITE), "TICKET_EXISTS");
    await refuses(tickets.createTicket(repo.store(), { title: "x", rails: ["app/**"] }, WRITE), "RAIL_COVERS_MANIFEST");
    await refuses(tickets.discardTicket(repo.store(), "T1", WRITE), "TICKET_REFERENCED");
    await tickets.discardTicket(repo.store(), ticketId, WRITE);
    expect([repo.store().tickets, repo.gates()]).toEqual([[T1], []]);
    if (backend === "legacy") expect(JSON.parse(repo.read(".adlc/tickets.json")).note).toBe("mine");
  });

  test("an update names the version it replaces, and loosening needs authority and leaves evidence", async () => {
    using repo = await repositoryOf(backend);
    const update = (fields, options) => tickets.updateTicket(repo.store(), "T1", { ...T1, ...fields }, options);
    await refuses(update({ title: "New" }, WRITE), "EXPECT_REQUIRED", 1);
    await refuses(update({ title: "New" }, { ...WRITE, expect: "0" }), "STALE_TICKET");
    await refuses(update({ id: "T2" }, { ...WRITE, force: true }), "IDENTITY_CHANGE");
    for (const fields of [{ rails: [] }, { scope: ["src/**", "**"] }, { scope: [] }, { completed: true }]) {
      await refuses(update(fields, { ...WRITE, force: true }), "AUTHORIZATION_REQUIRED");
    }
    await update({ title: "New" }, { ...WRITE, expect: ticketHash(T1) });
    await update({ rails: [] }, { ...AUTHORIZED, force: true });
    await tickets.completeTicket(repo.store(), "T1", WRITE);
    expect(repo.store().tickets).toEqual([{ ...T1, rails: [], completed: true }]);
    expect(repo.gates()).toEqual(["ticket-update", "ticket-complete"]);
  });

  test("a writer that read an older store is refused", async () => {
    using repo = await repositoryOf(backend);
    const old = repo.store();
    await tickets.createTicket(repo.store(), { id: "T2", title: "Two" }, WRITE);
    await refuses(tickets.completeTicket(old, "T1", WRITE), "STALE_SNAPSHOT");
  });

  test("a change whose evidence is refused is undone", async () => {
    using repo = await repositoryOf(backend);
    vi.stubEnv("ADLC_MANIFEST_KEY", "key");
    await appendEvidence(repo.path(".adlc"), { gate: "signed" });
    vi.unstubAllEnvs();
    await refuses(tickets.completeTicket(repo.store(), "T1", WRITE), "MANIFEST_KEY_REQUIRED", 1);
    expect(repo.store().tickets).toEqual([T1]);
  });
});

test("archiving and restoring keep the ticket's hash, and an edited archive is refused", async () => {
  using repo = await repositoryOf("directory");
  await refuses(tickets.archiveTicket(repo.store(), "T1", WRITE), "AUTHORIZATION_REQUIRED");
  await tickets.archiveTicket(repo.store(), "T1", AUTHORIZED);
  await refuses(tickets.createTicket(repo.store(), T1, WRITE), "TICKET_EXISTS");
  const path = `.adlc/ticket-archive/${shardName("T1")}`;
  const archived = repo.read(path);
  repo.write(path, archived.replace("test/**", "none/**"));
  await refuses(tickets.restoreTicket(repo.store(), "T1", AUTHORIZED), "ARCHIVE_HASH_MISMATCH");
  repo.write(path, archived);
  await tickets.restoreTicket(repo.store(), "T1", AUTHORIZED);
  expect([repo.store().tickets, loadArchive(repo.store())]).toEqual([[T1], []]);
  expect(repo.gates()).toEqual(["ticket-archive", "ticket-restore"]);
});

test("a migration needs a clean worktree, and keeps the hashes", async () => {
  using repo = await repositoryOf("legacy");
  repo.write(".adlc/tickets.archive.json", '{"tickets": [{"id": "T0", "title": "Old"}]}');
  const { hash } = repo.store();
  await refuses(migrateStore(repo.store(), WRITE), "DIRTY_WORKTREE");
  repo.git("add", "-A");
  repo.git("commit", "-qm", "Tickets");
  await migrateStore(repo.store(), WRITE);
  expect(storeStatus(repo.store())).toMatchObject({ backend: "directory", tickets: 1, storeHash: hash });
  expect(loadArchive(repo.store())).toEqual([{ id: "T0", title: "Old" }]);
  expect(readdirSync(repo.path(".adlc"))).toEqual(["manifest.jsonl", "ticket-archive", "tickets"]);
  exportStore(repo.store(), repo.path("copy.json"));
  expect(openStore(repo.workspace, { tickets: "copy.json" }).hash).toBe(hash);
  expect(() => exportStore(repo.store(), repo.path(".adlc/tickets.json"))).toThrow("part of the store");
});

test.each(["complete", "rollback"])(
  "a migration killed after any write can be recovered with %s",
  async (direction) => {
    for (let writes = 1, wasKilled = true; wasKilled; writes++) {
      using repo = createSandbox({ git: false, files: { ".adlc/tickets.json": JSON.stringify({ tickets: [T1] }) } });
      const { hash } = openStore(repo.workspace);
      const args = [join(import.meta.dirname, "killed-migration.ts"), repo.workspace, `${writes}`];
      const child = spawnSync(process.execPath, args, { timeout: 60_000, encoding: "utf8" });
      wasKilled = child.signal === "SIGKILL";
      expect(wasKilled || child.status === 0, child.stderr).toBe(true);
      const recover = (way) => recoverStore(locateStore(repo.workspace), way);
      await recover(direction).catch((error) =>
        error.code === "ALREADY_RECORDED" ? recover("complete") : Promise.reject(error),
      );
      const store = openStore(repo.workspace);
      expect(store.hash).toBe(hash);
      expect(readEvidence(repo.path(".adlc")).entries).toHaveLength(store.backend === "directory" ? 1 : 0);
      expect(existsSync(repo.path(".adlc/tickets.lock"))).toBe(false);
    }
  },
);

test("the ignore block is repaired in place, keeps the file's endings, and makes git track the right files", () => {
  using repo = createSandbox({ files: { ".gitignore": "\ufeff!.adlc/specs/\r\ndist\r\n.adlc/\r\ncafé" } });
  expect([ensureIgnoreBlock(repo.workspace), ensureIgnoreBlock(repo.workspace)]).toEqual([true, false]);
  expect(repo.read(".gitignore")).toMatch(/^\ufeff\.adlc\/\*\r\n(.+\r\n)+dist\r\ncafé\r\n$/);
  const tracked = ["findings.jsonl", "lessons/a.md", "manifest.d/a.jsonl", "manifest.jsonl", "tickets/a.json"];
  const ignored = ["current-ticket.json", "handoffs/a", "manifest.d/.lineage", "manifest.jsonl.lock"];
  for (const path of [...tracked, ...ignored]) repo.write(`.adlc/${path}`, "");
  expect(repo.git("-C", ".adlc", "ls-files", "-o", "--exclude-standard").trim().split("\n")).toEqual(tracked);
});
