import { existsSync } from "node:fs";
import { shellQuote, visibleLine } from "../../../common/text.ts";
import { findRepository } from "../../../git/repository.ts";
import { columns } from "../../cli/help.ts";
import type { CommandContext, CommandResult, Definition, Run } from "../../cli/types.ts";
import { assessPhase, PHASE_NAMES, PHASES } from "../../evidence/phases/assess.ts";
import { nextStep, type Step } from "../../evidence/phases/next-step.ts";
import { readEvidence } from "../../evidence/read.ts";
import { worktreeRevision } from "../../evidence/revision.ts";
import { verifyEvidence } from "../../evidence/verify.ts";
import { isMerged } from "../../tickets/merged.ts";
import { isCompleted } from "../../tickets/ticket.ts";
import { evidenceDirectory } from "../shared/evidence.ts";
import { DIR, STORE, TICKET } from "../shared/flags.ts";
import { locate, optionalTicketOf, storeOf, type TicketFlags } from "../shared/tickets.ts";

export const definition = {
  details: "It also gives the worktree's revision, which a review packet must name.",
  parameters: { id: { type: "string", operand: true, about: "The same as --ticket" }, ...TICKET, ...DIR, ...STORE },
} as const satisfies Definition;

const MOST_LISTED = 10;

export const run: Run<typeof definition> = async (flags, context) => {
  const ticket = optionalTicketOf(flags, context);
  if (!ticket) return orientation(flags, context);
  const dir = evidenceDirectory(flags, context);
  const { entries } = readEvidence(dir);
  const [revision, ...assessed] = await Promise.all([
    findRepository(context.root) ? worktreeRevision(context) : null,
    ...PHASE_NAMES.map(async (phase) => ({ phase, ...(await assessPhase(phase, { context, entries, ticket })) })),
  ]);
  const chain = verifyEvidence(dir, { allowLegacyUnsigned: true });
  // The trunk moves on after a merge, which makes the evidence stale and leaves nothing to build or review again.
  const isShipped = revision !== null && (await isMerged(context, ticket));
  const pending = assessed.find(({ phase, state }) => state !== "passed" && (!isShipped || phase === "p7"));
  const finish = isCompleted(ticket) ? null : `pi-adlc ticket complete ${shellQuote(ticket.id)} --write`;
  const work = pending ? nextStep(pending, ticket.id) : { next: finish };
  const step = chain.valid ? work : { next: "pi-adlc gate-manifest verify" };
  const phases = assessed.map(({ phase, state, missing, problems }) => ({ phase, state, missing, problems }));
  const rows = phases.map(({ phase, state, missing, problems }) => [
    phase,
    PHASES[phase].title,
    state,
    [missing.join(", "), ...problems].filter(Boolean).join("; "),
  ]);
  const text = [
    visibleLine(`${ticket.id}: ${ticket.title}${isCompleted(ticket) ? " (completed)" : ""}`),
    columns(rows, "  "),
    ...(chain.valid ? [] : [`The evidence is broken: ${chain.message}`]),
    ...(revision ? [`Revision: ${revision}`] : []),
    ...describeStep(step),
  ].join("\n");
  return {
    status: 0,
    json: { ticket: ticket.id, title: ticket.title, revision, chainValid: chain.valid, phases, ...step },
    text,
  };
};

const describeStep = ({ next, hint }: Step): string[] =>
  next ? [`Next: ${visibleLine(next)}`, ...(hint ? [`      ${visibleLine(hint)}`] : [])] : ["Nothing is left to do."];

/** With no ticket named or active, the way to one. */
function orientation(flags: TicketFlags, context: CommandContext): CommandResult {
  const hasStore = existsSync(locate(flags, context).path);
  const open = hasStore ? storeOf(flags, context).tickets.filter((ticket) => !isCompleted(ticket)) : [];
  const step = hasStore ? stepTowardsTicket(open[0]?.id) : { next: "pi-adlc init" };
  const heading = hasStore ? `No ticket is active: ${open.length} open.` : "There is no ticket store.";
  const rows = open.slice(0, MOST_LISTED).map(({ id, title }) => [visibleLine(id), visibleLine(title)]);
  const text = [heading, columns(rows, "  "), ...describeStep(step)].filter(Boolean).join("\n");
  return { status: 0, json: { ticket: null, open: open.map(({ id }) => id), ...step }, text };
}

function stepTowardsTicket(openId: string | undefined): Step {
  if (openId === undefined) {
    return { next: "pi-adlc ticket create --input <file> --write", hint: "With --help it shows a ticket's fields." };
  }
  return { next: `pi-adlc status ${shellQuote(openId)}`, hint: "To activate one: /adlc-ticket in Pi, or ADLC_TICKET." };
}
