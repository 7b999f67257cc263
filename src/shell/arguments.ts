import { setOf } from "./tables.ts";

/** A command line split as getopt would. Methods take lists of spellings: `has("-r -R --recursive")`. */
export class Arguments {
  readonly operands: string[] = [];
  /** How many operands came before `--`, if there was one. */
  beforeDashes: number | undefined;
  readonly #options: [name: string, value?: string][] = [];

  /**
   * @param valued The options that take a value.
   * @param optionsFirst Options end at the first operand, as for a wrapper or a program with subcommands.
   */
  constructor(args: readonly string[], valued = "", optionsFirst = false) {
    const takesValue = setOf(valued);
    let ended = false;
    for (let at = 0; at < args.length; at++) {
      const arg = args[at] as string;
      if (ended || arg.length < 2 || arg[0] !== "-") {
        this.operands.push(arg);
        ended ||= optionsFirst;
      } else if (arg === "--") {
        this.beforeDashes = this.operands.length;
        ended = true;
      } else if (this.#readOption(arg, args[at + 1], takesValue)) at++;
    }
  }

  /** Returns whether the next argument was used up. */
  #readOption(arg: string, next: string | undefined, takesValue: ReadonlySet<string>): boolean {
    if (takesValue.has(arg)) {
      this.#options.push([arg, next]);
      return true;
    }
    const equals = arg.indexOf("=");
    const name = equals < 0 ? arg : arg.slice(0, equals);
    if (name.length > 2) this.#options.push([name, equals < 0 ? undefined : arg.slice(equals + 1)]);
    if (arg[1] === "-" || (name.length > 2 && takesValue.has(name))) return false;
    for (let at = 1; at < arg.length && at < 32; at++) {
      const [letter, rest] = [`-${arg[at]}`, arg.slice(at + 1)];
      if (takesValue.has(letter)) {
        this.#options.push([letter, rest || next]);
        return rest === "";
      }
      this.#options.push([letter]);
    }
    return false;
  }

  has(spellings: string): boolean {
    const wanted = setOf(spellings);
    return this.#options.some(([name]) => wanted.has(name));
  }

  /** GNU programs and git take any unambiguous start of a long option. */
  hasAbbreviated(long: string, shortest = 4): boolean {
    return this.#options.some(([name]) => name.length >= shortest && long.startsWith(name));
  }

  values(spellings: string): string[] {
    const wanted = setOf(spellings);
    const found: string[] = [];
    for (const [name, value] of this.#options) if (value !== undefined && wanted.has(name)) found.push(value);
    return found;
  }

  value(spellings: string): string | undefined {
    return this.values(spellings).at(-1);
  }
}
