import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "../../common/process-wide.ts";
import { plural } from "../../common/text.ts";
import type { Kind } from "../../host/journal/events.ts";
import { printAtExit } from "../../host/notices.ts";
import { journalOf } from "../../host/session.ts";

const NOUNS: [Kind, one: string, many?: string][] = [
  ["refusal", "refused call"],
  ["host-refused", "refused connection"],
  ["fence-failure", "failure in the fence", "failures in the fence"],
  ["loss", "loss", "losses"],
  ["put-back", "put-back"],
  ["unchecked", "failed check"],
  ["limit", "limit hit", "limits hit"],
  ["job", "failed job"],
];

/** About the latest session of this Pi that has something to see, which /new may have replaced. */
const closing = processWide("automode-closing-line", (): { line?: string | undefined } => ({}));

/** For the end of each session. At a quit, one line on standard error names the report. */
export async function pointToReport(ctx: ExtensionContext, isQuitting: boolean): Promise<void> {
  const journal = journalOf(ctx);
  await journal?.written;
  if (journal?.worthSeeing.size) closing.line = lineFor(journal.worthSeeing);
  if (!isQuitting || !closing.line) return;
  printAtExit(closing.line);
  closing.line = undefined;
}

function lineFor(counts: ReadonlyMap<Kind, number>): string {
  const parts = NOUNS.flatMap(([kind, one, many]) =>
    counts.has(kind) ? plural(counts.get(kind) ?? 0, one, many) : [],
  );
  const summary = parts.length > 0 ? `${parts.join(", ")}. See` : "to see what changed, run";
  return `pi-tether: ${summary} pi-automode --report`;
}
