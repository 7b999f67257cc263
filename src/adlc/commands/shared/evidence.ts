import { resolve } from "node:path";
import type { CommandContext } from "../../cli/types.ts";
import type { Draft, Entry } from "../../evidence/entry.ts";
import { adlcDirectory } from "../../root.ts";
import { optionalTicketOf, type TicketFlags } from "./tickets.ts";

export interface EvidenceFlags {
  dir?: string | undefined;
}

type Place = Pick<CommandContext, "root" | "cwd">;

export const evidenceDirectory = ({ dir }: EvidenceFlags, { root, cwd }: Place): string =>
  dir === undefined ? adlcDirectory(root) : resolve(cwd, dir);

export async function record(flags: EvidenceFlags, context: CommandContext, drafts: Draft | Draft[]): Promise<Entry[]> {
  const { appendEvidence } = await import("../../evidence/append.ts");
  const dir = evidenceDirectory(flags, context);
  const entries = await appendEvidence(dir, drafts);
  if (context.caller === "agent" && dir === adlcDirectory(context.root)) {
    const { leaveReceipts } = await import("../../evidence/receipts.ts");
    leaveReceipts(context.root, entries);
  }
  return entries;
}

/** What `--record` does for a command whose evidence is only that it passed. */
export async function recordPass(
  flags: EvidenceFlags & TicketFlags & { record: boolean },
  context: CommandContext,
  gate: string,
  data: object,
): Promise<void> {
  if (flags.record)
    await record(flags, context, {
      gate,
      ticket: optionalTicketOf(flags, context)?.id,
      data: { ...data, measured: true },
    });
}
