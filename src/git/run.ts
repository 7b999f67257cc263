import { capabilities } from "../supervisor/capabilities.ts";
import { runForBytes } from "../supervisor/run.ts";
import { runBlocking } from "../supervisor/run-blocking.ts";
import type { RunOptions, RunResult } from "../supervisor/types.ts";

export interface GitOptions extends Pick<RunOptions, "env" | "input" | "timeoutMs" | "signal" | "maxOutputBytes"> {
  cwd: string;
  /** `cwd` is itself a git directory, and one that we trust. */
  bare?: boolean;
  /** With `bare`: stands for the worktree, whatever the settings name. */
  workTree?: string | undefined;
  /** The one folder in which git may write. */
  writable?: string | undefined;
  /** Of the reflog entries that it writes. */
  date?: string | undefined;
  /** Leaves the settings and the choice of repository as a user's git has them. Only for questions about those. */
  asConfigured?: boolean;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const LINE_TIMEOUT_MS = 5000;

const GLOBAL_FLAGS = [
  "--no-optional-locks",
  "--no-pager",
  ...[
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "safe.bareRepository=explicit",
    "log.showSignature=false",
    "color.ui=false",
    // A format can still ask for a signature's state.
    ...["gpg", "gpg.x509", "gpg.ssh"].map((section) => `${section}.program=/dev/null`),
  ].flatMap((setting) => ["-c", setting]),
];

const DIFF_FLAGS = ["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];
const LOG_FLAGS = [...DIFF_FLAGS, "--no-show-signature"];
/** They come first, so a caller's own `--untracked-files` wins. */
const COMMAND_FLAGS: Record<string, string[]> = {
  status: ["--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"],
  diff: DIFF_FLAGS,
  "diff-files": DIFF_FLAGS,
  "diff-index": DIFF_FLAGS,
  log: LOG_FLAGS,
  show: LOG_FLAGS,
  blame: ["--no-textconv"],
};

/** These convert no file, which spares the call that lists the filters. */
const NEVER_FILTER =
  "check-ignore config for-each-ref log ls-tree merge-base pack-objects remote rev-list rev-parse show symbolic-ref";
const CONVERTING_OPTION = /^(?:-[a-z]*m|--modified|--eol|--filters|--textconv)/;

/** Asks git about the repository at `cwd`. It writes only in `writable`, runs none of the repository's code and never rejects. */
export async function git(args: readonly string[], options: GitOptions): Promise<RunResult> {
  const result = await gitBytes(args, options);
  return { ...result, stdout: result.stdout.toString(), stderr: result.stderr.toString() };
}

/** `git` for content and file names. `args` begins with the subcommand. */
export async function gitBytes(args: readonly string[], options: GitOptions): Promise<RunResult<Buffer>> {
  const env = cleanEnvironment(options.env ?? process.env);
  if (options.asConfigured) return launch(args, { ...options, env: { ...env, ...locatingVariables(options.env) } });
  if (options.bare) env.GIT_DIR = options.cwd;
  if (options.workTree) env.GIT_WORK_TREE = options.workTree;
  if (options.date) env.GIT_COMMITTER_DATE = options.date;
  let { timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (options.writable || mayFilter(args)) {
    const query = ["config", "-z", "--name-only", "--get-regexp", "^(filter|hook)\\."];
    const listing = await launch(query, { ...options, env, timeoutMs, input: undefined });
    // Status 1 means that there is none.
    const isEmpty = !listing.ok && listing.failure === "nonzero_exit" && listing.exitCode === 1;
    if (!listing.ok && !isEmpty) return listing;
    disablePrograms(env, listing.stdout.toString());
    timeoutMs = Math.max(0, timeoutMs - listing.durationMs);
  }
  return launch(args, { ...options, env, timeoutMs });
}

/**
 * One line about a git directory's refs, for callers that cannot wait. Such a question starts no other process, so it
 * needs no keeper. `isAnswer` is false if git is missing or cannot read the repository.
 */
export function gitLine(args: readonly string[], gitDir: string): { line: string | undefined; isAnswer: boolean } {
  const env = { ...cleanEnvironment(process.env), GIT_DIR: gitDir };
  const { exitCode, stdout } = runBlocking("git", [...GLOBAL_FLAGS, ...args], {
    cwd: "/",
    env,
    timeoutMs: LINE_TIMEOUT_MS,
  });
  // With --quiet, status 1 means that there is no such ref.
  return { line: exitCode === 0 ? stdout.trimEnd() : undefined, isAnswer: exitCode === 0 || exitCode === 1 };
}

/** Git's own words for a failure, or else the supervisor's. */
export function gitFailure(result: RunResult<string | Buffer> & { ok: false }): Error {
  const said = result.failure === "nonzero_exit" && String(result.stderr).trim().split("\n")[0];
  return new Error(`git failed: ${said || result.message}`);
}

function mayFilter([command = "", ...rest]: readonly string[]): boolean {
  const dependsOnOptions = command === "ls-files" || command === "cat-file";
  if (dependsOnOptions) return rest.some((argument) => CONVERTING_OPTION.test(argument));
  return !NEVER_FILTER.split(" ").includes(command);
}

function launch([command = "", ...rest]: readonly string[], options: GitOptions): Promise<RunResult<Buffer>> {
  const args = [
    ...(options.asConfigured ? ["--no-pager"] : GLOBAL_FLAGS),
    command,
    ...(COMMAND_FLAGS[command] ?? []),
    ...rest,
  ];
  const fence = { writable: options.writable ? [options.writable] : [] };
  if (capabilities().fence.available) return runForBytes("git", args, { ...options, fence });
  if (options.asConfigured) return runForBytes("git", args, options);
  // `diff` refreshes the index in spite of --no-optional-locks. The price: `--name-only` lists touched files too.
  return runForBytes("git", ["-c", "diff.autoRefreshIndex=false", ...args], options);
}

/** Of git's variables, only the user's settings stay. The rest name another repository, a program or a trace file. */
function cleanEnvironment(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.entries(inherited).filter(([name]) => !/^GIT_(?!CONFIG_|EXEC_PATH$)/.test(name));
  // A partial clone would otherwise fetch what it lacks, through a program that its settings name.
  return { ...Object.fromEntries(kept), LC_ALL: "C", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" };
}

const LOCATING_VARIABLE = /^GIT_(?:DIR|WORK_TREE|COMMON_DIR|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM)$/;

const locatingVariables = (env = process.env): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => LOCATING_VARIABLE.test(name)));

const FILTER_OFF = { clean: "", smudge: "", process: "", required: "false" };
/** Newer gits take hooks from the settings too, and `core.hooksPath` does not stop those. */
const HOOK_OFF = { enabled: "false" };

/** By variables, since `-c` cannot spell a filter or hook with "=" in its name. */
function disablePrograms(env: NodeJS.ProcessEnv, keys: string): void {
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  // Each key without its last part, such as `filter.lfs` of `filter.lfs.clean`.
  const sections = new Set(keys.match(/[^\0]+(?=\.[^.\0]+\0)/g));
  for (const section of sections) {
    for (const [key, value] of Object.entries(section.startsWith("hook") ? HOOK_OFF : FILTER_OFF)) {
      env[`GIT_CONFIG_KEY_${count}`] = `${section}.${key}`;
      env[`GIT_CONFIG_VALUE_${count++}`] = value;
    }
  }
  env.GIT_CONFIG_COUNT = String(count);
}
