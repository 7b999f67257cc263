/** With fewer words, as in a version or a stamp, an edit looks the same. */
const FEWEST_WORDS = 3;
const SHARE_THAT_AN_EDIT_KEEPS = 0.2;
/** No formatter changes these but for their case. Without digits, a new number or id is no new word. */
const WORD = /(?<![\p{L}\d])\p{L}{2,}(?![\p{L}\d])/gu;

/** Whether a text has kept next to none of its words, and so was thrown away rather than edited or formatted. */
export function isThrownAway(before: string, after: string): boolean {
  const old = wordsIn(before);
  return old.size >= FEWEST_WORDS && old.intersection(wordsIn(after)).size < old.size * SHARE_THAT_AN_EDIT_KEEPS;
}

const wordsIn = (text: string): Set<string> => new Set(text.toLowerCase().match(WORD));
