import { manifestKey } from "../../core/key.ts";
import { type Entry, isSignedBy } from "../../evidence/entry.ts";
import { quoteId, storeHash, type Ticket, ticketHash } from "../../tickets/ticket.ts";
import { backendOf, type Commit, ticketsOf } from "./commit.ts";
import { entriesOf } from "./evidence.ts";

const MOVED_BY_MIGRATION =
  /^(?:\.gitignore|\.adlc\/(?:tickets\.json|tickets\.archive\.json|manifest\.jsonl|(?:tickets|ticket-archive|manifest\.d)\/.*))$/;

export const isMigration = (before: Commit, after: Commit): boolean =>
  backendOf(before) === "legacy" && backendOf(after) === "sharded";

/** A change may add tickets. It may not rewrite those that bind it. */
export function ticketProblems(before: Commit, after: Commit, changedPaths: string[]): string[] {
  if (isMigration(before, after)) return migrationProblems(before, after, changedPaths);
  const backend = backendOf(before);
  if (backend && backend !== backendOf(after)) return ["the ticket store was removed or replaced"];
  const now = new Map(ticketsOf(after).map((ticket) => [ticket.id, ticket]));
  let entries: Entry[] | undefined;
  return ticketsOf(before).flatMap((ticket) => {
    const kept = now.get(ticket.id);
    if (!kept) return `ticket ${quoteId(ticket.id)} was removed`;
    if (ticketHash(kept) === ticketHash(ticket)) return [];
    const isCompletion = !("completed" in ticket) && ticketHash(kept) === ticketHash({ ...ticket, completed: true });
    if (!isCompletion) return `ticket ${quoteId(ticket.id)} was changed`;
    entries ??= entriesOf(after);
    if (!ticket.rails?.length || entries.some((entry) => accepts(entry, ticket))) return [];
    return `ticket ${quoteId(ticket.id)} has rails, and was completed without being accepted`;
  });
}

function accepts(entry: Entry, ticket: Ticket): boolean {
  if (entry.type !== "p6-acceptance-packet" || entry.ticketHash !== ticketHash(ticket)) return false;
  const key = manifestKey();
  return key === undefined || isSignedBy(entry, key);
}

function migrationProblems(before: Commit, after: Commit, changedPaths: string[]): string[] {
  const hashesOf = (commit: Commit): string[] => [ticketsOf(commit), ticketsOf(commit, "archive")].map(storeHash);
  const hashes = hashesOf(after).join();
  const isRecorded = entriesOf(after).some(
    ({ gate, data }) => gate === "ticket-migrate" && [data?.storeHash, data?.archiveHash].join() === hashes,
  );
  return [
    ...(hashesOf(before).join() === hashes ? [] : ["the migration changed the tickets"]),
    ...(isRecorded ? [] : ["the migration has no matching ticket-migrate evidence"]),
    ...changedPaths
      .filter((path) => !MOVED_BY_MIGRATION.test(path))
      .map((path) => `a migration may not also change ${path}`),
  ];
}
