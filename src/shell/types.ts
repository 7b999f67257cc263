import type { Activity } from "../git/activities.ts";
import type { Setting } from "../git/settings.ts";
import type { GitSetup } from "../git/setup.ts";
import type { Dialect } from "./dialect.ts";
import type { Directives } from "./directives.ts";
import type { PathSpec } from "./path-spec.ts";

/**
 * Words are strings. Where the reader could not resolve a part, the string has a hole (see holes.ts), and a wildcard
 * that acts is a mark (see wildcards.ts). Test with `isKnown` and `isGlob`, and print with `show`.
 */
export interface Hole {
  /** As written: `$DIR`, `$(pgrep node)`. */
  source: string;
  /** The variable that the command read without having set it. */
  variable?: string;
  /** The commands whose output it is. */
  from?: readonly Invocation[];
  /** It is one of these words or glob patterns. */
  candidates?: readonly string[];
}

/** What is known of the bytes in a pipe, a here-document or a file that the command itself wrote. */
export interface Stream {
  text?: string;
  /** Each line is one of these words or glob patterns. */
  lines?: readonly string[];
  /** The commands that it passed through. */
  from: readonly Invocation[];
}

/** One simple command. A wrapper (`env`, `xargs`, `sh -c`) is listed, and then what it runs. */
export interface Invocation {
  /** The file name of `argv[0]`. Empty for the shell opening the files of redirects. */
  program: string;
  argv: readonly string[];
  /** Where it runs: for git, after `-C`. */
  cwd: string;
  /** Variables that the command line set for it. */
  env: ReadonlyMap<string, string>;
  /** The simple command as written. */
  text: string;
  input?: Stream;
  /** The wrapper that ran it. */
  parent?: Invocation;
  /** It runs code that was not read: an unknown program, a script, a build, git hooks. */
  unread: boolean;
  /** All of that code is in git's hooks folder. */
  runsOnlyHooks?: boolean;
  /** It does nothing but run other commands, which are listed after it. */
  wrapper: boolean;
  /** It may change files beyond those that its effects name, as `git commit` or `tar -x` does. */
  mutates: boolean;
}

/** `list` sees names only, `create` never replaces content, and `move` is the source of a rename. */
export type Action = "read" | "list" | "create" | "write" | "remove" | "move" | "chmod";

export interface PathEffect {
  action: Action;
  path: PathSpec;
  /** It applies to everything below the path too. */
  recursive: boolean;
  /** A removal that takes only what is empty, as `rmdir` does. */
  onlyEmpty?: boolean;
  /** The path comes from another command's output, so it is all that may be touched, not all that will be. */
  isBound?: boolean;
  by: Invocation;
}

/** A git command that replaces or removes content in the worktree. */
export interface WorktreeChange {
  subcommand: string;
  /** Where git runs, after `-C`. */
  directory: string;
  /** The pathspecs, made absolute like effects' paths. Empty means the whole worktree. */
  paths: readonly PathSpec[];
  /** What pathspecs such as `:!docs` leave out, if there are any. */
  excluded?: readonly PathSpec[];
  /** The revision that content comes from, where one is named. */
  source?: string;
  /** The uncommitted work that it throws away, if any. */
  discards?: "tracked" | "untracked" | "untracked-and-ignored" | "ignored";
  by: Invocation;
}

/** The files that a git command takes from the worktree into the index or a commit. */
export interface Staging extends Pick<WorktreeChange, "directory" | "paths" | "excluded" | "by"> {
  takes: "tracked" | "unignored" | "all";
}

/** One start of git in one repository, by a git command or by a program such as `gh`. */
export interface GitRun {
  activities: readonly Activity[];
  setup: GitSetup;
  /** The settings on its command line. */
  given: readonly Setting[];
  /** The remote or address that it names, if it names just one. */
  remote: string | undefined;
  by: Invocation;
}

/** What git commands say that they delete or replace. Each entry may be a glob. */
export interface NamedInGit {
  /** Full names, such as `refs/heads/old`. */
  refs: PathSpec[];
  /** The absolute paths of files, or of folders above them, whose staged versions go. */
  staged: PathSpec[];
}

/** A program in another language, given on the command line or written by the same command. */
export interface InlineCode {
  language: string;
  text: string;
  by: Invocation;
}

/** Something that runs as code: a script file, a pipe into an interpreter, the words of `eval`. */
export interface Execution {
  stream: Stream;
  by: Invocation;
}

export interface Unknown {
  /**
   * `syntax`, `limit` and `recursion` mean that the reading is incomplete. `command` is a program or script in a hole.
   * `dialect` is text that its shell may not read as bash does.
   */
  kind: "syntax" | "limit" | "recursion" | "fork-bomb" | "command" | "dialect";
  text: string;
  detail: string;
}

/** What a command would do, as far as its text says. */
export interface Reading {
  /** The command as it was given. */
  command: string;
  /** Of the shell that runs it. */
  dialect: Dialect;
  directives: Directives;
  invocations: Invocation[];
  effects: PathEffect[];
  worktreeChanges: WorktreeChange[];
  stagings: Staging[];
  gitRuns: GitRun[];
  /** What `git config` and `git remote` store. */
  storedGitSettings: Setting[];
  namedInGit: NamedInGit;
  inlineCode: InlineCode[];
  executions: Execution[];
  unknowns: Unknown[];
  holes: Hole[];
  /** An invocation may run more often than it is listed. */
  hasLoop?: boolean;
}

export interface ReadOptions {
  cwd: string;
  home: string;
  /** Of the shell that runs the command. The default is bash. */
  dialect?: Dialect | undefined;
  /** Inherited variables whose values may be relied on, such as `TMPDIR`. All others are unknown. */
  variables?: Readonly<Record<string, string | undefined>>;
}
