import { findRepository } from "../../git/repository.ts";
import { requireOperatorInPerson } from "../cli/in-person.ts";
import type { CommandContext } from "../cli/types.ts";
import { AdlcError } from "../errors.ts";
import type { Draft } from "../evidence/entry.ts";
import { readEvidence } from "../evidence/read.ts";
import { resolveName } from "../git.ts";
import { adlcDirectory } from "../root.ts";
import type { Ticket } from "../tickets/ticket.ts";
import { readSpecification, requireContent } from "./specification.ts";

/** The evidence that approves a specification as it is now, to be appended once the operator has confirmed. */
export async function draftApproval(
  context: CommandContext,
  ticket: Ticket,
  file: string,
  approver: string,
): Promise<Draft> {
  requireOperatorInPerson("Approving a specification", context);
  const { text, name, hash, files } = await readSpecification(file, context);
  requireContent(text, file);
  const audits = readEvidence(adlcDirectory(context.root)).entries.filter(
    (entry) => entry.ticket === ticket.id && (entry.gate === "parallax" || entry.gate === "premortem"),
  );
  if (audits.length === 0) {
    throw new AdlcError("NOT_AUDITED", `${ticket.id} has no parallax or premortem evidence: run one of them first`, 2);
  }
  const sources = [...new Set(audits.map(({ gate }) => gate))];
  const questioning = { rounds: audits.length, questions: audits.length, sources, unresolved: 0 };
  const data = { spec: name, sha256: hash, verdict: "approved", approver, spec_hash: hash, ...questioning };
  // Work that is committed on the trunk is reviewed from here.
  const commit = findRepository(context.root) && (await resolveName(context, "HEAD"));
  const start = commit ? { commit } : {};
  return { gate: "spec-approval", ticket: ticket.id, data: { ...data, approved_assumptions: [], ...start }, files };
}
