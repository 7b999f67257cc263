import type { Checkout } from "../git.ts";
import { ticketsOf } from "../rails/ci/commit.ts";
import { readBaseCommit } from "../rails/freeze.ts";
import { reviewBase } from "../review/patches.ts";
import { findTicket } from "./store.ts";
import { isCompleted, type Ticket } from "./ticket.ts";

/** Whether the trunk has the ticket as completed. Until then, its work may change and need accepting again. */
export async function isMerged(checkout: Checkout, ticket: Ticket): Promise<boolean> {
  if (!isCompleted(ticket)) return false;
  const fork = await readBaseCommit(checkout, await reviewBase(checkout, undefined));
  const onTrunk = fork && findTicket(ticketsOf(fork), ticket.id);
  return onTrunk ? isCompleted(onTrunk) : false;
}
