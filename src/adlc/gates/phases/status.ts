import { shellQuote, visibleLine } from "../../../common/text.ts";
import { findRepository } from "../../../git/repository.ts";
import { readEvidence } from "../../evidence/read.ts";
import { verifyEvidence } from "../../evidence/verify.ts";
import { isCompleted } from "../../tickets/ticket.ts";
import { columns } from "../registry/help.ts";
import type { GateFunction } from "../registry/types.ts";
import { worktreeRevision } from "../review/revision.ts";
import { PHASE_NAMES, type STATUS } from "../specs/evidence.ts";
import { evidenceDirectory } from "../support/evidence.ts";
import { ticketOf } from "../support/tickets.ts";
import { type Assessment, assessPhase, PHASES, type PhaseName } from "./assess.ts";

export const status: GateFunction<typeof STATUS> = async (flags, context) => {
  const ticket = ticketOf(flags, context);
  const dir = evidenceDirectory(flags, context);
  const { entries } = readEvidence(dir);
  const [revision, ...assessed] = await Promise.all([
    findRepository(context.root) ? worktreeRevision(context) : null,
    ...PHASE_NAMES.map(async (phase) => ({ phase, ...(await assessPhase(phase, { context, entries, ticket })) })),
  ]);
  const chain = verifyEvidence(dir, { allowLegacyUnsigned: true });
  const id = shellQuote(ticket.id);
  const pending = assessed.find(({ state }) => state !== "passed");
  const finish = isCompleted(ticket) ? null : `pi-adlc ticket complete ${id} --write`;
  const next = !chain.valid ? "pi-adlc gate-manifest verify" : pending ? nextCommand(pending, id) : finish;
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
    next ? `Next: ${next}` : "Nothing is left to do.",
  ].join("\n");
  return {
    status: 0,
    json: { ticket: ticket.id, title: ticket.title, revision, chainValid: chain.valid, phases, next },
    text,
  };
};

function nextCommand(assessment: Assessment & { phase: PhaseName }, id: string): string {
  const { phase, missing, latest } = assessment;
  const named = Object.keys(latest.get("spec-lint")?.files ?? {})[0];
  const spec = named === undefined ? "<spec.md>" : shellQuote(named);
  const kind = missing[0] ?? kindToRenew(phase, assessment);
  const recording = `--record --ticket ${id}`;
  const commands: Record<string, string> = {
    coldstart: `pi-adlc coldstart ${id}`,
    "spec-lint": `pi-adlc spec-lint ${spec} ${recording}`,
    premortem: `pi-adlc premortem ${spec} --ticket ${id}`,
    "spec-approval": `/adlc-approve-spec ${named ?? spec} (in Pi)`,
    "merge-forecast": `pi-adlc merge-forecast ${recording}`,
    "hollow-test": `pi-adlc hollow-test --test-cmd <command> ${recording}`,
    "rails-check": `pi-adlc rails-guard ${recording}`,
    "flail-check": `pi-adlc flail-detector <log> ${recording}`,
    "p5-complete": "/adlc-prosecute (in Pi)",
    "p6-acceptance-packet": `pi-adlc accept --ticket ${id} --packet <file>`,
    "lesson-foundry": `pi-adlc lesson-foundry --gate ${recording}`,
    "rejection-mining": `pi-adlc rejection-mining ${recording}`,
    "skill-rot": `pi-adlc skill-rot ${recording}`,
  };
  return commands[kind] ?? `pi-adlc gate-manifest record ${kind} --ticket ${id}`;
}

/** A problem names the evidence that it is about. In P1 the earliest step is redone first. */
function kindToRenew(phase: PhaseName, { required, problems }: Assessment): string {
  if (phase === "p4") return "rails-check";
  const audit = required.find((kind) => problems.some((it) => it.endsWith(`since ${kind}`) || it.startsWith(kind)));
  return audit ?? (required.at(-1) as string);
}
