import ignore, { type Ignore } from "ignore";
import { encodeName } from "../common/file-names.ts";
import { parentOf } from "./entry.ts";

export interface RuleSource {
  /** The texts of the ignore files that apply from this folder down, weakest first. */
  texts: (string | undefined)[];
  /** The top of a repository inherits no rules. */
  isTop: boolean;
}

/** Git's ignore rules, in process: they are asked about every new file, and must outlast `.git`. */
export class IgnoreRules {
  readonly #sourceOf: (folder: string) => RuleSource;
  readonly #matchers = new Map<string, Ignore | undefined>();

  constructor(sourceOf: (folder: string) => RuleSource) {
    this.#sourceOf = sourceOf;
  }

  ignores(path: string, isFolder: boolean): boolean {
    return this.#matcher(parentOf(path))?.ignores(byteWise(isFolder ? `${path}/` : path)) ?? false;
  }

  /** For when an ignore file has changed. */
  forget(): void {
    this.#matchers.clear();
  }

  #matcher(folder: string): Ignore | undefined {
    if (this.#matchers.has(folder)) return this.#matchers.get(folder);
    const { texts, isTop } = this.#sourceOf(folder);
    let matcher = isTop || folder === "" ? undefined : this.#matcher(parentOf(folder));
    const lines = texts.flatMap((text) => text?.split(/\r?\n/) ?? []).filter((line) => /^(?!#).*\S/.test(line));
    if (lines.length > 0) {
      const own = lines.map((line) => byteWise(rebase(line, folder)));
      matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(matcher ? [matcher, ...own] : own);
    }
    this.#matchers.set(folder, matcher);
    return matcher;
  }
}

/** To git, `?` is one byte. The bytes past ASCII are spelled as letters, so that none is taken for a space. */
const byteWise = (text: string): string =>
  text.replace(/\P{ASCII}+/gu, (run) =>
    Array.from(encodeName(run), (byte) => String.fromCharCode(0x100 + byte)).join(""),
  );

/** A folder's pattern as the root would write it, so that one matcher weighs all the files in git's order. */
function rebase(line: string, folder: string): string {
  if (folder === "") return line;
  const [, negation, pattern = ""] = /^(!?)(.*)/s.exec(line) as RegExpExecArray;
  const anchored = /\/./s.test(pattern.trimEnd());
  return `${negation}/${folder.replace(/[\\*?[\]]/g, "\\$&")}/${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}
