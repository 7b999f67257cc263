// Which evidence is more than the word of whoever records it.
import { isRecord } from "../../json.ts";
import { CROSS_MODEL_REVIEW } from "../../review/cross-model.ts";
import { type Entry, isOperatorAct } from "../entry.ts";

type Named = Pick<Entry, "type" | "gate">;

export const TEST_RUNS = ["rails-red", "p4-build"] as const;

export type TestRunKind = (typeof TEST_RUNS)[number];

const namesOf = ({ type, gate }: Named): string[] => [String(type), String(gate)];

export const isTestRun = (entry: Named): boolean => TEST_RUNS.some((kind) => namesOf(entry).includes(kind));

export const isHandoff = (entry: Named): boolean => namesOf(entry).some((name) => name.startsWith("context-handoff-"));

const isReview = (entry: Named): boolean =>
  namesOf(entry).some((name) => name.startsWith("p5-") || name === CROSS_MODEL_REVIEW);

/** Only the operator, or Pi for what it ran itself, may write such an entry. A command of the agent's may not. */
export const isBeyondTheAgent = (entry: Named): boolean => isOperatorAct(entry) || isReview(entry) || isTestRun(entry);

/** Whether a command ran the check. `gate-manifest record` can write neither a typed entry nor this mark. */
export function isMeasured(entry: Entry): boolean {
  if (entry.type === "p5-complete") return isRecord(entry.provenance) && entry.provenance.command === "adlc_prosecute";
  return entry.type !== undefined || entry.data?.measured === true;
}
