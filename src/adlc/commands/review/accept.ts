import { requireOperatorInPerson } from "../../cli/in-person.ts";
import type { Definition, Run } from "../../cli/types.ts";
import { requireCurrentReview } from "../../evidence/phases/assess.ts";
import { basisOf, describeBasis } from "../../evidence/phases/basis.ts";
import { readEvidence } from "../../evidence/read.ts";
import { untrackedWork } from "../../evidence/revision.ts";
import { type Blob, type Checkout, resolveName } from "../../git.ts";
import { readArtefact } from "../../review/packet.ts";
import { bindingOf } from "../../review/record.ts";
import { evidenceDirectory, record } from "../shared/evidence.ts";
import { DIR, REVISION, STORE, TICKET } from "../shared/flags.ts";
import { storeOf, ticketOf } from "../shared/tickets.ts";

export const definition = {
  details: "It needs P5 evidence for the worktree as it is. Files inside the repository go in .adlc or .omo/evidence.",
  needs: ["key"],
  parameters: {
    packet: { type: "string", value: "file", required: true, about: "What you are accepting" },
    before: { type: "string", value: "file", about: "A capture of the old behaviour" },
    after: { type: "string", value: "file", about: "A capture of the new behaviour" },
    ...TICKET,
    ...REVISION,
    ...DIR,
    ...STORE,
  },
} as const satisfies Definition;

export const run: Run<typeof definition> = async (flags, context) => {
  requireOperatorInPerson("pi-adlc accept", context);
  const store = storeOf(flags, context);
  const ticket = ticketOf(flags, context, store);
  const packet = readArtefact(flags.packet, context);
  const captures = [flags.before, flags.after].flatMap((path) => (path ? [readArtefact(path, context)] : []));
  const artifactPaths = captures.map(({ path }) => path);
  const { entries } = readEvidence(evidenceDirectory(flags, context));
  const artefacts = [packet.path, ...artifactPaths];
  const query = { context, entries, ticket, revision: flags.revision, artefacts };
  const { revision } = await requireCurrentReview(query);
  const evidence = await basisOf(query);
  const acceptance = {
    ticket: ticket.id,
    revision,
    packet: packet.path,
    packetHash: packet.hash,
    artifactPaths,
    artifactHashes: captures.map(({ path, hash }) => ({ path, hash })),
  };
  const place = flags.revision === undefined ? await placeOfWorktree(context) : {};
  await record(flags, context, { type: "p6-acceptance-packet", ...acceptance, ...place, ...bindingOf(store, ticket) });
  const text = [`Accepted ${ticket.id} at ${revision}`, ...describeBasis(evidence)].join("\n");
  return { status: 0, json: { ok: true, ...acceptance, evidence }, text };
};

/** What the backstop needs to find the accepted work in a later commit, which may leave a stray file out. */
async function placeOfWorktree(checkout: Checkout): Promise<{ heads: string[]; untracked: Record<string, Blob> }> {
  const heads = await Promise.all(["HEAD", "MERGE_HEAD"].map((name) => resolveName(checkout, name)));
  return {
    heads: heads.filter((id) => id !== undefined),
    untracked: Object.fromEntries(await untrackedWork(checkout)),
  };
}
