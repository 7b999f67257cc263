import { plural, visibleLine } from "../../../common/text.ts";
import type { Definition, Run } from "../../cli/types.ts";
import { type Entry, isOperatorAct, isSignedBy, kindOf } from "../../evidence/entry.ts";
import { manifestKey } from "../../evidence/key.ts";
import { isHandoff, isMeasured } from "../../evidence/phases/authority.ts";
import { readAllEvidence } from "../../evidence/read.ts";
import { verifyEvidence } from "../../evidence/verify.ts";
import { sameId } from "../../tickets/store.ts";
import { evidenceDirectory } from "../shared/evidence.ts";
import { DIR } from "../shared/flags.ts";

export const definition = {
  details: "It only reads, and prints Markdown. Logs, which pass no phase, are only counted. A broken chain exits 2.",
  parameters: { ticket: { type: "string", value: "id", about: "Only this ticket's" }, ...DIR },
} as const satisfies Definition;

export const run: Run<typeof definition> = (flags, context) => {
  const { ticket } = flags;
  const dir = evidenceDirectory(flags, context);
  const chain = verifyEvidence(dir, { allowLegacyUnsigned: true });
  const entries = readAllEvidence(dir).entries.filter(
    (it) => ticket === undefined || sameId(String(it.ticket), ticket),
  );
  const [logs, listed] = [entries.filter(isLog), entries.filter((entry) => !isLog(entry))];
  const table = [
    "| seq | gate | ticket | ts | files | basis |",
    "| --- | --- | --- | --- | --- | --- |",
    ...listed.map(rowOf),
  ];
  const signatures = chain.signed ? "every signature verified" : "not verified by a key";
  const status = chain.valid
    ? `**valid** (${plural(chain.count, "entry", "entries")}, ${signatures})`
    : `**broken**: ${asText(chain.message)}`;
  const markdown = [
    ticket === undefined ? "## Gate evidence" : `## Gate evidence for ${asText(ticket)}`,
    listed.length > 0 ? table.join("\n") : "There is no evidence.",
    ...(logs.length > 0 ? [`Also logged: ${countByKind(logs)}.`] : []),
    `Chain status: ${status}`,
  ].join("\n\n");
  return { status: chain.valid ? 0 : 2, json: { chain, count: entries.length, markdown }, text: markdown };
};

function rowOf(entry: Entry): string {
  const cells = [
    entry.seq,
    kindOf(entry),
    entry.ticket ?? "",
    entry.ts,
    Object.keys(entry.files ?? {}).length,
    basisOf(entry),
  ];
  return `| ${cells.map((cell) => asText(String(cell))).join(" | ")} |`;
}

function basisOf(entry: Entry): string {
  if (isOperatorAct(entry)) return "operator";
  if (isSignedHandoff(entry)) return "signed";
  return isMeasured(entry) ? "measured" : "claimed";
}

function isSignedHandoff(entry: Entry): boolean {
  const key = manifestKey();
  return isHandoff(entry) && key !== undefined && isSignedBy(entry, key);
}

/** What a session logs, and the steps of a review or a change of tickets, pass no phase. */
function isLog(entry: Entry): boolean {
  if (isHandoff(entry)) return !isSignedHandoff(entry);
  return !isOperatorAct(entry) && /^(?:pi-|ticket-|p5-(?!complete))/.test(kindOf(entry));
}

const countByKind = (entries: Entry[]): string =>
  Array.from(Map.groupBy(entries, kindOf), ([kind, { length }]) => `${length} ${asText(kind)}`).join(", ");

/** An entry may hold any text, which must not become a cell, a link or HTML. */
const asText = (text: string): string => visibleLine(text, 300).replace(/[\\`*_[\]<>|&~@#!]/g, "\\$&");
