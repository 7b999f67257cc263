import { AdlcError } from "../../core/errors.ts";
import { readEvidence } from "../../evidence/read.ts";
import { assessPhase } from "../phases/assess.ts";
import type { GateFunction } from "../registry/types.ts";
import type { ACCEPT } from "../specs/evidence.ts";
import { evidenceDirectory, record } from "../support/evidence.ts";
import { storeOf, ticketOf } from "../support/tickets.ts";
import { readArtefact } from "./packet.ts";
import { bindingOf } from "./record.ts";

export const accept: GateFunction<typeof ACCEPT> = async (flags, context) => {
  const store = storeOf(flags, context);
  const ticket = ticketOf(flags, context, store);
  const packet = readArtefact(flags.packet, context);
  const captures = [flags.before, flags.after].flatMap((path) => (path ? [readArtefact(path, context)] : []));
  const artifactPaths = captures.map(({ path }) => path);
  const { entries } = readEvidence(evidenceDirectory(flags, context));
  const artefacts = [packet.path, ...artifactPaths];
  const review = await assessPhase("p5", { context, entries, ticket, revision: flags.revision, artefacts });
  if (review.state !== "passed") {
    const cause = review.problems.join("; ") || "there is no completed review";
    throw new AdlcError("P5_NOT_CURRENT", `${ticket.id} cannot be accepted: ${cause}. Review it with adlc_prosecute`);
  }
  const revision = review.latest.get("p5-complete")?.revision;
  const acceptance = {
    ticket: ticket.id,
    revision,
    packet: packet.path,
    packetHash: packet.hash,
    artifactPaths,
    artifactHashes: captures.map(({ path, hash }) => ({ path, hash })),
  };
  await record(flags, context, { type: "p6-acceptance-packet", ...acceptance, ...bindingOf(store, ticket) });
  return { status: 0, json: { ok: true, ...acceptance }, text: `Accepted ${ticket.id} at ${revision}` };
};
