// The rails that a branch brings, and which of them the operator has approved.
import { errorCode } from "../../common/files.ts";
import { AdlcError } from "../errors.ts";
import { byTime, type Entry } from "../evidence/entry.ts";
import { readAllEvidence } from "../evidence/read.ts";
import { type Checkout, changesBetween, commitOf, treeOf, unwatchedChanges, worktreeChanges } from "../git.ts";
import { adlcDirectory } from "../root.ts";
import { globMatcher } from "../tickets/glob.ts";
import { findTicket } from "../tickets/store.ts";
import { type Ticket, ticketHash } from "../tickets/ticket.ts";
import { isRecorded } from "./ci/approvals.ts";
import { pathsIn } from "./ci/changes.ts";
import { type Commit, readCommit, ticketsOf } from "./ci/commit.ts";
import { entriesOf } from "./ci/evidence.ts";
import { isVersionOf } from "./ci/tickets.ts";
import { FREEZE, versionOf, versionsIn, WAIVER } from "./records.ts";

/** What a `rails-freeze` entry says. */
export interface FreezeDraft {
  ticket: string;
  ticketHash: string;
  commit: string;
  /** Of each rail that the branch changes. */
  versions: Record<string, string>;
}

interface BranchRails {
  bringsTicket: boolean;
  freeze: Entry | undefined;
  /** The rails that HEAD has as they were frozen or waived. */
  approved: Set<string>;
  /** A rail that binds the branch from its base can only be waived. */
  canBeFrozen(path: string): boolean;
}

export async function findUncommittedRail(checkout: Checkout, ticket: Ticket): Promise<string | undefined> {
  if (!ticket.rails?.length) return undefined;
  const changes = await worktreeChanges(checkout, await commitOf(checkout, "HEAD"));
  return pathsIn(changes).find(globMatcher(ticket.rails));
}

export async function draftFreeze(checkout: Checkout, ticket: Ticket, base: string): Promise<FreezeDraft> {
  if (!ticket.rails?.length) throw new AdlcError("NO_RAILS", `${ticket.id} has no rails to freeze`);
  const uncommitted = await findUncommittedRail(checkout, ticket);
  if (uncommitted) throw new AdlcError("UNCOMMITTED_RAIL", `Commit ${uncommitted} first`, 2);
  const isRail = globMatcher(ticket.rails);
  const commit = await commitOf(checkout, "HEAD");
  const changes = await changesBetween(checkout, "--no-renames", base, commit);
  const brought = changes.filter(({ path }) => isRail(path));
  const versions = Object.fromEntries(brought.map(({ path, after }) => [path, versionOf(after)]));
  return { ticket: ticket.id, ticketHash: ticketHash(ticket), commit, versions };
}

/** The freeze that the branch lacks, if it brings a ticket or rails that the operator has not approved as they are. */
export async function findDueFreeze(
  checkout: Checkout,
  ticket: Ticket,
  base: string,
): Promise<{ draft: FreezeDraft; replacesAnother: boolean } | undefined> {
  if (!ticket.rails?.length) return undefined;
  const draft = await draftFreeze(checkout, ticket, base);
  const { bringsTicket, freeze, approved, canBeFrozen } = await readBranchRails(checkout, ticket, base);
  const rails = [...Object.keys(draft.versions), ...(freeze ? versionsIn(freeze).keys() : [])];
  const hasUnapprovedRail = rails.some((path) => canBeFrozen(path) && !approved.has(path));
  const hasUnapprovedTicket = freeze ? !isVersionOf(ticket, freeze.ticketHash) : bringsTicket;
  return hasUnapprovedRail || hasUnapprovedTicket ? { draft, replacesAnother: freeze !== undefined } : undefined;
}

/** The rails that HEAD, the index and the worktree all have as the operator froze or waived them on this branch. */
export async function approvedRails(checkout: Checkout, ticket: Ticket, base: string): Promise<Set<string>> {
  const { approved } = await readBranchRails(checkout, ticket, base);
  if (approved.size === 0) return approved;
  const uncommitted = await Promise.all([
    worktreeChanges(checkout, "HEAD"),
    changesBetween(checkout, "--cached", "HEAD"),
    unwatchedChanges(checkout, "HEAD"),
  ]);
  return approved.difference(new Set(pathsIn(uncommitted.flat())));
}

/** Undefined if the ticket store lies outside the repository, where no commit holds it. */
export function readBaseCommit(checkout: Checkout, base: string): Promise<Commit | undefined> {
  return readCommit(checkout, base).catch((error) => {
    if (errorCode(error) === "STORE_NOT_FOUND") return undefined;
    throw error;
  });
}

async function readBranchRails(checkout: Checkout, ticket: Ticket, base: string): Promise<BranchRails> {
  const [fork, atBase, atHead] = await Promise.all([
    readBaseCommit(checkout, base),
    treeOf(checkout, base),
    treeOf(checkout, "HEAD"),
  ]);
  const bringsTicket = fork !== undefined && !findTicket(ticketsOf(fork), ticket.id);
  const canBeFrozen = (path: string): boolean => bringsTicket || !atBase.has(path);
  const pathsAsIn = (record: Entry): string[] =>
    [...versionsIn(record)].filter(([path, version]) => version === versionOf(atHead.get(path))).map(([path]) => path);

  const records = recordsSince(fork, checkout, ticket);
  const freeze = records.findLast(({ type }) => type === FREEZE);
  const frozen = freeze ? pathsAsIn(freeze).filter(canBeFrozen) : [];
  const waived = records.filter(({ type }) => type === WAIVER).flatMap(pathsAsIn);
  return { bringsTicket, freeze, approved: new Set([...frozen, ...waived]), canBeFrozen };
}

/** The ticket's freezes and waivers that the base does not have, oldest first. */
function recordsSince(fork: Commit | undefined, { root }: Checkout, ticket: Ticket): Entry[] {
  const isRecord = (entry: Entry): boolean =>
    (entry.type === FREEZE || entry.type === WAIVER) && entry.ticket === ticket.id;
  const mergedTimes = new Set((fork ? entriesOf(fork) : []).filter(isRecord).map(({ ts }) => ts));
  return readAllEvidence(adlcDirectory(root))
    .entries.filter((entry) => isRecord(entry) && isRecorded(entry) && !mergedTimes.has(entry.ts))
    .sort(byTime);
}
