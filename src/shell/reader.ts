import type { Function as FunctionNode } from "unbash";
import { readDirectives } from "./directives.ts";
import type { GitSetups } from "./git-setups.ts";
import { LIMITS, LimitReached } from "./limits.ts";
import type { PathEffect, Reading, ReadOptions } from "./types.ts";
import { WrittenFiles } from "./written-files.ts";

/** What one reading has gathered, and what the command has done to files so far. */
export class Reader {
  readonly reading: Reading;
  readonly options: ReadOptions;
  readonly gitSetups: GitSetups;
  readonly written = new WrittenFiles();
  /** Every definition is kept, since a branch may decide which one stands. */
  readonly functions = new Map<string, { node: FunctionNode; source: string; called: boolean }[]>();
  /** The functions and package scripts that are being read. */
  readonly active = new Set<string>();
  /** The hole for each variable that is read without having been set. */
  readonly unsetVariables = new Map<string, string>();
  #commands = 0;
  #expanded = 0;
  #depth = 0;

  constructor(command: string, options: ReadOptions, gitSetups: GitSetups) {
    this.reading = {
      command,
      dialect: options.dialect ?? "bash",
      directives: readDirectives(command),
      invocations: [],
      effects: [],
      worktreeChanges: [],
      stagings: [],
      gitRuns: [],
      storedGitSettings: [],
      namedInGit: { refs: [], staged: [] },
      inlineCode: [],
      executions: [],
      unknowns: [],
      holes: [],
    };
    this.gitSetups = gitSetups;
    this.options = options;
  }

  /** The text is still read as bash, which finds the harm that is spelled alike, but it proves nothing. */
  noteUnportable(text: string): void {
    const detail = "the shell that runs it is not bash, and may read it differently";
    this.reading.unknowns.push({ kind: "dialect", text: text.slice(0, 200), detail });
  }

  countCommand(): void {
    if (++this.#commands > LIMITS.commands) throw new LimitReached(`it runs more than ${LIMITS.commands} commands`);
  }

  addEffect(effect: PathEffect): void {
    if (this.reading.effects.push(effect) > LIMITS.paths)
      throw new LimitReached(`it names more than ${LIMITS.paths} paths`);
  }

  countText(length: number): void {
    this.#expanded += length;
    if (this.#expanded > LIMITS.expanded || this.reading.holes.length > LIMITS.holes) {
      throw new LimitReached("it expands to too much text");
    }
  }

  /** Takes a step unless the one with this key is under way, so that a script which runs itself is read once. */
  unlessActive(key: string, step: () => void): void {
    if (this.active.has(key)) return;
    this.active.add(key);
    step();
    this.active.delete(key);
  }

  nested<Result>(step: () => Result): Result {
    if (++this.#depth > LIMITS.depth) throw new LimitReached(`it is nested more than ${LIMITS.depth} deep`);
    const result = step();
    this.#depth--;
    return result;
  }
}
