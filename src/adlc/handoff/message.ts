import { join } from "node:path";
import { resolveExisting } from "../../common/files.ts";
import { shellQuote, visibleLine } from "../../common/text.ts";
import { packageRoot } from "../../supervisor/package-root.ts";
import { describeFill, type Fill, HANDOFF_PERCENT, isDenying } from "./band.ts";
import { grantNeeded, type Situation } from "./decide.ts";
import { handoffsDirectory, sentinelPath } from "./paths.ts";
import { isDamaged, openRecords } from "./state.ts";

const UNBOUND_REASON = "pi-handoff-operator-recovery";
const SUMMARY = "what is done, what remains, and what the next session must know";

export interface Denial {
  dir: string;
  fill: Fill;
  situation: Situation;
  reasons: readonly string[];
  hasKey: boolean;
}

export function denyMessage({ dir, fill, situation, reasons, hasKey }: Denial): string {
  const grant = grantNeeded(situation);
  const keyAdvice = hasKey
    ? "with ADLC_MANIFEST_KEY set"
    : "if both it and Pi have ADLC_MANIFEST_KEY (this Pi has not)";
  return [
    `Refused by the ADLC handoff gate. ${cause(fill, situation)} Only reading tools work until the operator steps in.`,
    `Do not retry. End your turn by saying ${SUMMARY}, and pass on these ways out.`,
    "",
    "The operator can:",
    "- Type /adlc-handoff in Pi. It clears the deny and carries on in a fresh session, and needs no key.",
    ...(grant
      ? [`- Allow one call, from a terminal of their own, ${keyAdvice}:`, bypassCommand(dir, situation.session, grant)]
      : []),
    "- Delete the deny state from a terminal of their own, after checking the paths, and start a new session:",
    // The folder is resolved and its entries are not: `rm` then removes a link there, and never what it leads to.
    commandLine(["rm", "-rf", ...[handoffsDirectory, sentinelPath].map((path) => path(resolveExisting(dir)))]),
    "Each command is one line, however the screen wraps it.",
    "",
    `Reasons: ${visibleLine(reasons.join(", "), 1000)}`,
  ].join("\n");
}

function cause(fill: Fill, { session, sawBand, state }: Situation): string {
  if (isDenying(fill)) {
    const band = fill.band === "hard" ? "it counts as hard-degraded" : `the handoff band starts at ${HANDOFF_PERCENT}%`;
    return `${describeFill(fill)}, and ${band}.`;
  }
  if (sawBand || state.records.some((record) => record.session_id === session)) {
    return "This session reached the handoff band earlier, or has handed its work on.";
  }
  const [open] = openRecords(state);
  if (!open || isDamaged(state)) return "This repository's handoff state is damaged.";
  return `Session ${visibleLine(open.session_id, 120)} filled its context, and its deny holds for the whole repository.`;
}

function bypassCommand(dir: string, session: string, grant: "bound" | "unbound"): string {
  const program = [process.execPath, join(packageRoot, "bin", "pi-adlc.js")];
  const reason = grant === "unbound" ? ["--unbound-reason", UNBOUND_REASON] : [];
  return commandLine([...program, "handoff", "bypass", "--session", session, ...reason, "--dir", dir, "--write"]);
}

/** A path is always in quotes: if a narrow screen breaks it in two, its first half must not become a word of `rm`. */
function commandLine(words: string[]): string {
  const quoted = words.map(shellQuote).map((word) => (word.startsWith("/") ? `'${word}'` : word));
  return `    ${quoted.join(" ")}`;
}

export const protectedPathMessage = (reasons: readonly string[]): string =>
  "Refused by the ADLC handoff gate: this would change the handoff state, which is the operator's alone. " +
  `Leave .adlc/handoffs and .adlc/.deny-store as they are.\nReasons: ${visibleLine(reasons.join(", "), 1000)}`;

export const operatorWarning = (fill: Fill): string =>
  isDenying(fill)
    ? `${describeFill(fill)}, so it can now only read. /adlc-handoff carries on in a fresh session.`
    : `${describeFill(fill)}. At ${HANDOFF_PERCENT}% it can only read: /adlc-handoff carries on in a fresh session, ` +
      "or /compact now to stay in this one.";

export const modelWarning = (fill: Fill): string =>
  `ADLC: ${describeFill(fill)}. At ${HANDOFF_PERCENT}% you lose every tool that can change something, until the ` +
  `operator hands the work to a fresh session. Finish the step that you are on, and say ${SUMMARY}.`;
