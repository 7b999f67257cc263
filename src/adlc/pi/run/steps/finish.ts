// P5 and P6.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../../../common/text.ts";
import { prettyJson } from "../../../canonical.ts";
import { writeDocument } from "../../../documents.ts";
import { describeReview } from "../../../review/report.ts";
import { runProsecution } from "../../../review/tool.ts";
import { adlcDirectory } from "../../../root.ts";
import { clearPointer } from "../../../tickets/active.ts";
import { isCompleted, shardName } from "../../../tickets/ticket.ts";
import { acceptWork } from "../../accept.ts";
import { FIX_AND_CALL_AGAIN, GO_ON, type Stop } from "../stops.ts";
import type { TicketRun } from "../ticket-run.ts";

export async function review(run: TicketRun): Promise<Stop> {
  if (await run.passes("p5")) return GO_ON;
  const { details } = await runProsecution({}, run.call);
  run.log.push(describeReview(details));
  return details.recorded ? GO_ON : FIX_AND_CALL_AGAIN;
}

export async function accept(run: TicketRun): Promise<Stop> {
  const wasAccepted = await run.passes("p6");
  if (wasAccepted && !isCompleted(run.ticket)) {
    const command = `pi-adlc ticket complete ${shellQuote(run.ticket.id)} --write --authorize`;
    run.log.push(`The ticket is still open. The operator completes it with: ${command}`);
  }
  const stop = wasAccepted ? GO_ON : await askToAccept(run);
  // Completing a ticket deactivates it, and this one was completed before the run.
  if (!stop && isCompleted(run.ticket)) clearPointer(run.call.root);
  return stop;
}

function askToAccept(run: TicketRun): Promise<Stop> {
  const { ticket, summary } = run;
  const packet = join(adlcDirectory(run.call.root), "reviews", shardName(ticket.id));
  if (summary || !existsSync(packet)) writeDocument(packet, prettyJson({ ticket: ticket.id, summary }));
  const completes = !isCompleted(ticket);
  return run.askOperator("accept", (request) => acceptWork({ ...request, file: packet }, { completes }));
}
