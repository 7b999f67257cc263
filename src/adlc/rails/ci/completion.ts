// What a branch must show when it completes a ticket.
import * as z from "zod/mini";
import { byTime, type Entry } from "../../evidence/entry.ts";
import { manifestKey } from "../../evidence/key.ts";
import { isBookkeeping } from "../../evidence/revision.ts";
import { treeOf } from "../../git.ts";
import { coversBranch, MISSED_FIRST_COMMITS } from "../../review/coverage.ts";
import { deliverableMatcher } from "../../tickets/deliverable.ts";
import { globMatcher } from "../../tickets/glob.ts";
import { isCompleted, quoteId, type Ticket } from "../../tickets/ticket.ts";
import { isAsRecorded, type Tree } from "./accepted-work.ts";
import { isRecorded } from "./approvals.ts";
import type { Branch } from "./branch.ts";
import { pathsIn } from "./changes.ts";
import { allOf, CONFIG, settingsOf, ticketsOf } from "./commit.ts";
import type { Freeze } from "./freezes.ts";
import { isVersionOf } from "./tickets.ts";

/** What an acceptance says of the files that git did not track. Upstream's says nothing. */
const Untracked = z.catch(z.record(z.string(), z.object({ mode: z.string(), id: z.string() })), {});

export function ticketsCompletedBy({ fork, head }: Branch): Ticket[] {
  const done = new Set(ticketsOf(fork).flatMap((ticket) => (isCompleted(ticket) ? ticket.id : [])));
  return ticketsOf(head).filter((ticket) => isCompleted(ticket) && !done.has(ticket.id));
}

export async function completionProblems(branch: Branch, freezes: Freeze[]): Promise<string[]> {
  const completed = ticketsCompletedBy(branch);
  if (completed.length === 0) return [];
  const problems = completed.flatMap((ticket) => acceptanceProblem(branch, ticket, freezes) ?? []);
  const isInStore = globMatcher(allOf(branch.head.stores));
  const work = pathsIn(branch.changes).filter((path) => !isBookkeeping(path) && !isInStore(path));
  if (problems.length > 0 || work.length === 0) return problems;

  const names = completed.map(({ id }) => quoteId(id)).join(", ");
  const isInScope = deliverableMatcher(completed);
  const strays = work.filter((path) => !isInScope(path)).map((path) => `${path} is outside the scope of ${names}`);
  // Of tickets that were built one after another, the last acceptance covers the whole branch.
  const acceptances = completed.flatMap((ticket) => acceptancesOf(branch, ticket));
  const last = latestOf(acceptances.filter((entry) => manifestKey() === undefined || branch.approvals.verify(entry)));
  const accepted = completed.find(({ id }) => id === last?.ticket);
  if (!last || !accepted) return strays;
  return [...strays, ...(await acceptedWorkProblems(branch, accepted, last, isInScope))];
}

async function acceptedWorkProblems(
  branch: Branch,
  ticket: Ticket,
  acceptance: Entry,
  isInScope: (path: string) => unknown,
): Promise<string[]> {
  const untracked = Object.entries(Untracked.parse(acceptance.untracked));
  const leftOut = new Map(untracked.filter(([path]) => !isInScope(path)));
  const name = `ticket ${quoteId(ticket.id)}`;
  if (!(await isAsRecorded(branch, acceptance, leftOut))) {
    const tree = await treeOf(branch.checkout, branch.head.id);
    const forgotten = untracked.filter(([path]) => isInScope(path) && !tree.has(path));
    return [
      ...forgotten.map(([path]) => `${path} was accepted, and is not committed`),
      `the branch was changed after the acceptance of ${name}: ${wayThrough(ticket)}`,
    ];
  }

  const reviews = branch.entries.filter((it) => it.type === "p5-complete" && it.ticket === ticket.id);
  const review = latestOf(reviews.filter(({ revision }) => revision === acceptance.revision));
  if (review && !(await coversBranch(branch.checkout, review, branch.fork.id))) {
    return [`the review of ${name} ${MISSED_FIRST_COMMITS}: fetch the trunk, then ${wayThrough(ticket)}`];
  }

  if (await wasSeenToPass(branch, ticket, acceptance, leftOut)) return [];
  return [`the tests of ${name} were not seen to pass on the code that was accepted: ${wayThrough(ticket)}`];
}

/** True too for a ticket with no test command. */
async function wasSeenToPass(branch: Branch, ticket: Ticket, acceptance: Entry, leftOut: Tree): Promise<boolean> {
  const hasTests = (ticket.testCommand ?? settingsOf(branch.head, CONFIG)?.testCommand) !== undefined;
  const builds = branch.entries.filter((it) => it.type === "p4-build" && it.ticket === ticket.id && isRecorded(it));
  if (!hasTests || builds.some(({ revision }) => revision === acceptance.revision)) return true;
  // The tests may have been run again since the trunk was merged in.
  const lastBuild = latestOf(builds);
  return lastBuild !== undefined && isAsRecorded(branch, lastBuild, leftOut);
}

const wayThrough = ({ id }: Ticket): string => `run /adlc-run ${id} in Pi`;

const latestOf = (entries: Entry[]): Entry | undefined => entries.toSorted(byTime).at(-1);

const acceptancesOf = ({ entries }: Branch, ticket: Ticket): Entry[] =>
  entries.filter(
    (entry) =>
      entry.type === "p6-acceptance-packet" && entry.ticket === ticket.id && isVersionOf(ticket, entry.ticketHash),
  );

function acceptanceProblem(branch: Branch, ticket: Ticket, freezes: Freeze[]): string | undefined {
  const earlier = ticketsOf(branch.fork).find(({ id }) => id === ticket.id);
  const hasRails = Boolean(ticket.rails?.length || earlier?.rails?.length);
  const hadCompletedField = earlier !== undefined && "completed" in earlier;
  const needsAcceptance = hasRails || hadCompletedField;
  if (!needsAcceptance) return undefined;
  const name = `ticket ${quoteId(ticket.id)}`;
  const acceptances = acceptancesOf(branch, ticket);
  if (acceptances.length === 0) return `${name} was completed without being accepted`;
  const freeze = freezes.find((each) => each.ticket?.id === ticket.id)?.latest;
  if (!earlier && !freeze) {
    return `${name} comes with this branch, and its rails were never frozen: ${wayThrough(ticket)}`;
  }
  const sinceFreeze = acceptances.filter(({ ts }) => !freeze || Date.parse(ts) > Date.parse(freeze.ts));
  if (sinceFreeze.length === 0) return `${name} was frozen only after its acceptance: ${wayThrough(ticket)}`;
  if (sinceFreeze.some((entry) => branch.approvals.verify(entry))) return undefined;
  const lack = manifestKey() === undefined ? "needs its code owner's approval" : "is not signed with the key";
  return `the acceptance of ${name} is not verified: it ${lack}`;
}
