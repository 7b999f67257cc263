/** Where the entry that a word of `git stash` names lies, counted from the newest. Undefined for any other commit. */
export function stashPlaceOf(word = "0"): number | undefined {
  const [, number, inBraces] = /^(?:(\d{1,6})|stash@\{(\d{1,6})\})$/.exec(word) ?? [];
  const place = number ?? inBraces;
  return place === undefined ? undefined : Number(place);
}
