// A rule's regular expression runs on RE2, in linear time. Its classes and escapes are JavaScript's, which RE2 reads
// differently (`\s`, `[^]`, `[[:a:]]`, `\z`), so each is handed over as the list of characters that it stands for.
import { createRequire } from "node:module";

export type Matcher = (subject: string) => boolean;

export const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\]\\])+\]/s;
const NEEDS_TRANSLATION = new RegExp(`${ESCAPE_OR_CLASS.source}|\\[`, "gs");
const NO_CHARACTER = "[^\\x00-\\x{10ffff}]";

/** The matcher, or why there can be none. */
export function compileRegex(pattern: string): Matcher | string {
  // Loaded here, so that only those who have a regex rule pay for it.
  const { RE2JS, RE2JSSyntaxException }: typeof import("re2js") = createRequire(import.meta.url)("#re2js");
  try {
    const compiled = RE2JS.compile(splitPairs(pattern.replace(NEEDS_TRANSLATION, translate)), RE2JS.DOTALL);
    return (subject) => compiled.test(splitPairs(subject));
  } catch (error) {
    if (error instanceof RE2JSSyntaxException) return `not a supported regular expression: ${error.getDescription()}`;
    if (error instanceof SyntaxError) return error.message;
    throw error;
  }
}

function translate(part: string): string {
  if (part === "\\b" || part === "\\B") return part;
  if (part === "[") throw new SyntaxError('a "[" starts a class that is empty or never closed');
  if (/^\\[1-9]$/.test(part)) throw new SyntaxError(`"${part}" refers back to a group, which is not supported`);
  const runs = [...everyCodeUnit().matchAll(new RegExp(`${part}+`, "gs"))];
  const ranges = runs.map((run) => rangeOf(run.index, run.index + run[0].length - 1));
  return ranges.length > 0 ? `[${ranges.join("")}]` : NO_CHARACTER;
}

let codeUnits: string | undefined;

/** All of UTF-16's code units, each at the index that is its number. */
function everyCodeUnit(): string {
  codeUnits ??= Buffer.from(new Uint16Array(0x10000).map((_, unit) => unit).buffer).toString("utf16le");
  return codeUnits;
}

// JavaScript takes an emoji for two characters, and RE2 for one. So each half becomes a character of its own.
const FIRST_HALF = 0xd800;
const LAST_HALF = 0xdfff;
const HALF_OFFSET = 0x10000;

const splitPairs = (text: string): string =>
  text.replace(/[\ud800-\udfff]/g, (half) => String.fromCodePoint(half.charCodeAt(0) + HALF_OFFSET));

function rangeOf(first: number, last: number): string {
  const spell = (from: number, to: number) => `\\x{${from.toString(16)}}-\\x{${to.toString(16)}}`;
  const firstHalf = Math.max(first, FIRST_HALF);
  const lastHalf = Math.min(last, LAST_HALF);
  const halves = firstHalf <= lastHalf ? spell(firstHalf + HALF_OFFSET, lastHalf + HALF_OFFSET) : "";
  return spell(first, last) + halves;
}
