import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { noticesOf } from "../../../host/session.ts";
import { readEvidence } from "../../evidence/read.ts";
import { checkoutAt } from "../../git.ts";
import { adlcDirectory } from "../../root.ts";
import { isMerged } from "../../tickets/merged.ts";
import { findTicket, openStore, sameId } from "../../tickets/store.ts";
import { HOW_TO_NAME_TESTS, testCommandOf } from "../../tickets/test-command.ts";
import { quoteId } from "../../tickets/ticket.ts";
import { switchTicket } from "../commands.ts";
import type { TicketSession } from "../ticket-session.ts";
import { askForSpecification, specificationOf } from "./specification.ts";

/** Activates the ticket that `/adlc-run` names, before its prompt goes to the model. Throws if the run cannot start. */
export async function startRun(id: string, ctx: ExtensionContext, session: TicketSession): Promise<void> {
  const before = await session.refresh(ctx);
  const isActive = before.state === "active" && (id === "" || sameId(id, before.ticket.id));
  const named = id === "" ? undefined : findTicket(openStore(before.root).tickets, id);
  const wanted = isActive ? before.ticket : named;
  if (wanted && (await isMerged(checkoutAt(before.root), wanted))) {
    throw new Error(`${quoteId(wanted.id)} is completed on the trunk. Further work needs a ticket of its own.`);
  }
  if (!isActive) await switchTicket(id, ctx, session);
  const activation = await session.refresh(ctx);
  if (activation.state !== "active") throw new Error("Name the ticket: /adlc-run <id>");
  const { root, ticket } = activation;
  if (!testCommandOf(ticket, root)) throw new Error(`${quoteId(ticket.id)} has no test command. ${HOW_TO_NAME_TESTS}.`);
  const spec = specificationOf(ticket, readEvidence(adlcDirectory(root)).entries);
  if (!existsSync(resolve(root, spec))) noticesOf(ctx).tellModel(askForSpecification(resolve(root, spec)));
}
