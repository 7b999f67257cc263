const VERSION_OR_VARIANT = /-?\d[\d.]{0,8}$|(?<=^mkfs)\..*/;
/** Tables list names separated by white space, which keeps them short enough to read. */
export const words = (text: string): string[] => text.match(/\S+/g) ?? [];

const sets = new Map<string, ReadonlySet<string>>();

/** For lists that are constants in the source: each is split once. */
export function setOf(list: string): ReadonlySet<string> {
  return sets.getOrInsertComputed(list, () => new Set(words(list)));
}

export const isAmong = (word: string | undefined, list: string): boolean => word !== undefined && setOf(list).has(word);

/** Indexes tables whose keys are lists of program names. */
export function byProgram<Entry>(...tables: Record<string, Entry>[]): (program: string) => Entry | undefined {
  const index = new Map<string, Entry>();
  for (const [names, entry] of tables.flatMap((table) => Object.entries(table))) {
    for (const name of words(names)) index.set(name, entry);
  }
  // python3.12, pip3, gcc-14 and mkfs.ext4 are their families.
  return (program) => index.get(program) ?? index.get(program.replace(VERSION_OR_VARIANT, ""));
}

/** A table's own entry: a word such as `constructor` finds nothing. */
export function entryOf<Entry>(table: Record<string, Entry>, key: string): Entry | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
