import * as z from "zod/mini";
import type { CommandContext } from "../../../cli/types.ts";
import { sha256 } from "../../../hash.ts";
import { parseAnswer, quoted } from "../../../review/model/answer.ts";
import { slugOf } from "../../../slug.ts";

export const QUOTED = /`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)/;
const NOISE = new RegExp(`${QUOTED.source}|(?<!\\S)\\S*(?:/|\\.[a-z]{1,4}\\b)\\S*`, "g");
const STOP_WORDS = new Set(
  "a an and are as at be been but by for from has have in is it its of on or that the this to was were with".split(" "),
);

const Rule = z.object({ rule: z.string().check(z.minLength(1)) });

/** Groups of at least `min` items, linked through pairs whose words have a Jaccard index of `threshold` or more. */
export function clustersOf<Item>(
  items: Item[],
  textOf: (item: Item) => string,
  threshold: number,
  min: number,
): Item[][] {
  const unplaced = new WordIndex(items.map((item) => wordsOf(textOf(item))));
  const clusters: Item[][] = [];
  for (const seed of unplaced.positions) {
    const members = [unplaced.take(seed)];
    for (const member of members) {
      for (const similar of unplaced.similarTo(member, threshold)) members.push(unplaced.take(similar));
    }
    if (members.length >= min) clusters.push(members.sort((a, b) => a - b).map((at) => items[at] as Item));
  }
  return clusters;
}

function wordsOf(text: string): Set<string> {
  const prose = text.normalize().toLowerCase().replace(NOISE, " ");
  return new Set(prose.match(/\p{L}+/gu)?.filter((word) => !STOP_WORDS.has(word)));
}

/** Items by their words. One that is taken leaves it, so a large cluster is not compared with itself again and again. */
class WordIndex {
  readonly positions: Set<number>;
  readonly #words: Set<string>[];
  readonly #holders = new Map<string, Set<number>>();

  constructor(words: Set<string>[]) {
    this.positions = new Set(words.keys());
    this.#words = words;
    for (const [at, own] of words.entries()) {
      for (const word of own) this.#holders.getOrInsertComputed(word, () => new Set()).add(at);
    }
  }

  take(at: number): number {
    this.positions.delete(at);
    for (const word of this.#wordsAt(at)) this.#holders.get(word)?.delete(at);
    return at;
  }

  similarTo(at: number, threshold: number): number[] {
    const own = this.#wordsAt(at);
    const shared = new Map<number, number>();
    for (const word of own) {
      for (const other of this.#holders.get(word) ?? []) shared.set(other, (shared.get(other) ?? 0) + 1);
    }
    return [...shared]
      .filter(([other, count]) => count / (own.size + this.#wordsAt(other).size - count) >= threshold)
      .map(([other]) => other);
  }

  #wordsAt(at: number): Set<string> {
    return this.#words[at] as Set<string>;
  }
}

export const nameFor = (text: string): string =>
  slugOf(text.normalize("NFKD").replace(/\p{M}/gu, ""), 50) || sha256(text).slice(0, 12);

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

export const rulePrompt = (samples: string[]): string => `Reviewers raised the same point several times.
Word the one rule that would have prevented it. Answer with JSON alone: {"rule": "one sentence"}

${quoted("REMARKS", samples.slice(0, 20).join("\n"))}`;

export const askForRule = async (samples: string[], { model }: CommandContext): Promise<string> =>
  oneLine(parseAnswer(Rule, await model.ask(rulePrompt(samples))).rule);
