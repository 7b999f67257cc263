import { type BigIntStats, statSync } from "node:fs";
import { dirname } from "node:path";
import { ignoring, OUT_OF_REACH } from "../common/files.ts";

/** File times come from a clock that ticks every few milliseconds, so two writes this close may leave one stamp. */
const CLOCK_TICK_MS = 20;
const MOST_ANSWERS = 256;

/** Git's answers, each kept until one of the files behind it changes, appears or goes. */
export class Answers<Answer> {
  readonly #known = new Map<string, { answer: Answer; stamps: Map<string, string> }>();

  recall(question: string): { answer: Answer } | undefined {
    const known = this.#known.get(question);
    if (!known) return undefined;
    for (const [file, stamp] of known.stamps) if (gitFileStamp(file) !== stamp) return undefined;
    return known;
  }

  /** `askedAt` is when git was started. If a file has changed since then, git may have seen either state. */
  remember(question: string, answer: Answer, files: readonly string[], askedAt: number): void {
    const stamps = new Map(files.map((file) => [file, gitFileStamp(file)]));
    if (files.some((file) => changedAt(file) > askedAt - CLOCK_TICK_MS)) return;
    if (this.#known.size >= MOST_ANSWERS) this.#known.clear();
    this.#known.set(question, { answer, stamps });
  }
}

const statOf = (file: string): BigIntStats | undefined =>
  ignoring(OUT_OF_REACH, () => statSync(file, { bigint: true, throwIfNoEntry: false }));

export function gitFileStamp(file: string): string {
  const stats = statOf(file);
  if (!stats) return "absent";
  // A folder's time moves with every lock file in it. The files in it that count have stamps of their own.
  return stats.isDirectory() ? `${stats.ino}` : `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
}

/** For a file that is absent, the latest moment at which it may have gone. */
function changedAt(file: string): number {
  const stats = statOf(file) ?? statOf(dirname(file));
  return Number(stats?.ctimeMs ?? 0);
}
