// P0 to P2.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import { isMeasured } from "../../../evidence/phases/authority.ts";
import { hashFile } from "../../../hash.ts";
import { approve } from "../../approve-spec.ts";
import { askForSpecification, specificationOf } from "../specification.ts";
import { FIX_AND_CALL_AGAIN, FOR_THE_OPERATOR, GO_ON, type Stop } from "../stops.ts";
import type { TicketRun } from "../ticket-run.ts";
import { dueFreeze } from "./rails.ts";

const AUDITS = [
  { name: "spec-lint", flags: ["--record"] },
  { name: "premortem", flags: [] },
];
const Forecast = z.object({
  pairs: z.array(z.object({ a: z.string(), b: z.string(), verdict: z.string(), sameWave: z.boolean() })),
});

/** A gap that a newcomer could not close is a fault of the ticket. */
export async function triage(run: TicketRun): Promise<Stop> {
  if (await run.passes("p0")) return GO_ON;
  const { outcome } = await run.gate(["coldstart"]);
  if (outcome === "passed") return GO_ON;
  return outcome === "failed" ? FOR_THE_OPERATOR : FIX_AND_CALL_AGAIN;
}

/** Has the specification written, audited and approved. The same question covers the rails that the branch brings. */
export async function specify(run: TicketRun): Promise<Stop> {
  if (await run.passes("p1")) return GO_ON;
  const spec = resolve(run.call.root, specificationOf(run.ticket, run.entries));
  if (!existsSync(spec)) return askForSpecification(spec);
  for (const { name, flags } of AUDITS) {
    if (isAudited(run, name, spec)) continue;
    const { outcome } = await run.gate([name, spec, ...flags], { reads: [spec] });
    if (outcome !== "passed") return FIX_AND_CALL_AGAIN;
  }
  const freeze = await dueFreeze(run);
  return run.askOperator("approve the specification of", (request) => approve({ ...request, file: spec }, freeze));
}

function isAudited(run: TicketRun, audit: string, spec: string): boolean {
  const last = run.latest(audit);
  return last !== undefined && isMeasured(last) && Object.values(last.files ?? {}).includes(hashFile(spec));
}

/** A clash between other tickets does not hold this one up. Acceptance then shows this evidence as missing. */
export async function forecast(run: TicketRun): Promise<Stop> {
  if (await run.passes("p2")) return GO_ON;
  const { outcome, json, isError } = await run.gate(["merge-forecast", "--record"]);
  if (outcome === "passed") return GO_ON;
  if (isError) return FOR_THE_OPERATOR;
  const clashes = Forecast.parse(json).pairs.filter(({ verdict, sameWave }) => verdict === "SEQUENCE" && sameWave);
  const isOwnClash = clashes.some(({ a, b }) => a === run.ticket.id || b === run.ticket.id);
  if (isOwnClash) return FOR_THE_OPERATOR;
  run.log.push("That clash is between other tickets, so the run goes on.");
  return GO_ON;
}
