// The gate `next` of adlc_gate, which /adlc-run has the model call.
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { AdlcToolCall } from "../session.ts";
import { build, runHollowTest } from "./steps/build.ts";
import { accept, review } from "./steps/finish.ts";
import { forecast, specify, triage } from "./steps/plan.ts";
import { freezeRails, requireCommittedRails, seeRailsFail } from "./steps/rails.ts";
import type { Stop } from "./stops.ts";
import { TicketRun } from "./ticket-run.ts";

/** Every call goes through all of them. A step whose evidence still holds does nothing, so a run resumes anywhere. */
const STEPS: ((run: TicketRun) => Promise<Stop>)[] = [
  triage,
  requireCommittedRails,
  specify,
  forecast,
  freezeRails,
  seeRailsFail,
  build,
  runHollowTest,
  review,
  accept,
];

/** Does all that is due for the active ticket. `summary` is the model's word to the operator on what it changed. */
export async function runNext(
  call: AdlcToolCall<ExtensionToolContext>,
  summary: string,
): Promise<{ text: string; isDone: boolean }> {
  if (!call.active) throw new Error("No ticket is active. The operator starts one with /adlc-run <id>.");
  const run = new TicketRun(call, call.active.ticket, summary);
  for (const step of STEPS) {
    const stop = await step(run);
    if (stop) return { text: [...run.log, stop].join("\n"), isDone: false };
  }
  return { text: [...run.log, "The ticket is accepted. Say so in a sentence, and stop."].join("\n"), isDone: true };
}
