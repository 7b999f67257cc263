// Finds the secrets that we know in a text: whole, encoded or cut. The time does not grow with their number.
import type { Found } from "./found.ts";
import { spellingsAsBase64, spellingsInsideBase64, spellingsOf } from "./spellings.ts";
import { looksRandom } from "./values.ts";

export interface Secret {
  name: string;
  /** One line. */
  value: string;
}

/** One way to write a secret. */
interface Spelling extends Secret {
  text: string;
}

const SHORTEST_SPELLING = 8;
const SHORTEST_PART = 12;
/** Every piece of this length of every spelling is indexed. */
const PIECE = 4;
/** Any stretch as long as the shortest spelling holds a whole piece that starts at a multiple of this. */
const STRIDE = SHORTEST_SPELLING - PIECE + 1;
const HASH_BITS = 20;
/** Past this many pieces, as with a large state file, values are indexed without their encodings. */
const MOST_PIECES = 200_000;

export class KnownValues {
  readonly #values = new Set<string>();
  readonly #pieces = new Map<number, { spelling: Spelling; offset: number }[]>();
  /** A bit for each key of `#pieces`. It fits the processor's cache, which the map does not. */
  readonly #filter = new Int32Array(2 ** HASH_BITS / 32);
  /** Values that could as well be words or numbers in other text, and so count only after their name. */
  readonly #besideName: (Secret & { pattern: RegExp })[] = [];

  add({ name, value }: Secret): void {
    const isDistinctive = value.length >= SHORTEST_SPELLING && !/^(?:[A-Z]?[a-z]{1,11}|\d{1,11})$/.test(value);
    const key = isDistinctive ? value : `${name}=${value}`;
    if (this.#values.has(key)) return;
    this.#values.add(key);
    if (isDistinctive) {
      const spellings =
        this.#pieces.size < MOST_PIECES ? [...spellingsOf(value), ...spellingsInsideBase64(value)] : [value];
      for (const text of new Set(spellings)) if (text.length >= SHORTEST_SPELLING) this.#index({ name, value, text });
    } else {
      this.#besideName.push({ name, value, pattern: patternAfterName({ name, value }) });
    }
  }

  findIn(text: string): Found[] {
    const found = this.#pieces.size > 0 ? this.#findSpellings(text) : [];
    for (const { name, value, pattern } of this.#besideName) {
      for (const { 0: whole, 1: lead = "", index } of text.matchAll(pattern)) {
        found.push({ name, value, start: index + lead.length, end: index + whole.length });
      }
    }
    return found;
  }

  #index(spelling: Spelling): void {
    const bytes = bytesOf(spelling.text);
    for (let offset = 0; offset + PIECE <= spelling.text.length; offset++) {
      const hash = hashOfPiece(bytes, offset);
      this.#filter[hash >>> 5] = (this.#filter[hash >>> 5] as number) | (1 << hash);
      this.#pieces.getOrInsert(hash, []).push({ spelling, offset });
    }
  }

  #findSpellings(text: string): Found[] {
    const found: Found[] = [];
    const filter = this.#filter;
    const bytes = bytesOf(text);
    let foundUpTo = 0;
    for (let at = 0; at + PIECE <= text.length; at += STRIDE) {
      const hash = hashOfPiece(bytes, at);
      if (((filter[hash >>> 5] as number) & (1 << hash)) === 0 || at + PIECE <= foundUpTo) continue;
      const longest = this.#longestMatch(text, at, hash);
      if (!longest) continue;
      found.push(longest);
      foundUpTo = longest.end;
    }
    return found;
  }

  #longestMatch(text: string, at: number, hash: number): Found | undefined {
    let longest: Found | undefined;
    for (const { spelling, offset } of this.#pieces.get(hash) ?? []) {
      const match = matchAround(text, at, spelling, offset);
      if (match && (!longest || match.end - match.start > longest.end - longest.start)) longest = match;
    }
    return longest;
  }
}

/** Its one group is the name and what stands between it and the value. */
function patternAfterName({ name, value }: Secret): RegExp {
  const spellings = new Set([...spellingsOf(value), ...spellingsAsBase64(value)]);
  // One spelling can be the start of another.
  const longestFirst = [...spellings].sort((one, other) => other.length - one.length);
  const anySpelling = longestFirst.map((text) => RegExp.escape(text)).join("|");
  return new RegExp(`(${RegExp.escape(name)}\\W{1,6})(?:${anySpelling})(?!\\w)`, "g");
}

/** The low byte of each character, which is enough for a hash and lets a piece be read at once. */
function bytesOf(text: string): DataView {
  const { buffer, byteOffset, length } = Buffer.from(text, "latin1");
  return new DataView(buffer, byteOffset, length);
}

const hashOfPiece = (bytes: DataView, at: number): number =>
  Math.imul(bytes.getInt32(at, true), 0x9e3779b1) >>> (32 - HASH_BITS);

/** Compares outwards from a place that the text and the spelling may share, and over the line breaks of wrapped text. */
function matchAround(text: string, at: number, spelling: Spelling, offset: number): Found | undefined {
  const before = compare(text, at - 1, spelling.text, offset - 1, -1);
  const after = compare(text, at, spelling.text, offset, 1);
  if (before.matched + after.matched < SHORTEST_SPELLING) return undefined;
  const { name, value } = spelling;
  const start = at - before.passed;
  const end = at + after.passed;
  const part = spelling.text.slice(offset - before.matched, offset + after.matched);
  if (part === spelling.text) return { name, value, start, end };

  const lostItsEnd = spelling.text.startsWith(part) && /^(?:$|[\r\n…]|\.\.\.)/.test(text.slice(end, end + 3));
  const lostItsStart = spelling.text.endsWith(part) && (start === 0 || text[start - 1] === "\n");
  const isCut = lostItsEnd || lostItsStart;
  const isMostOfIt = part.length >= SHORTEST_PART && part.length > spelling.text.length / 2;
  const isTelling = looksRandom(part) ? isCut || part.length >= SHORTEST_PART : isCut && isMostOfIt;
  return isTelling ? { name, value: part, start, end } : undefined;
}

/** How many characters of the spelling match in one direction, and how many of the text they take up. */
function compare(text: string, from: number, spelling: string, offset: number, step: 1 | -1) {
  let matched = 0;
  let passed = 0;
  for (let at = from, breaks = 0; breaks <= 2 && at >= 0 && at < text.length; at += step) {
    const character = text[at];
    if (character === spelling[offset + matched * step]) {
      matched++;
      passed = Math.abs(at - from) + 1;
      breaks = 0;
    } else if (character === "\n" || character === "\r") breaks++;
    else break;
  }
  return { matched, passed };
}
