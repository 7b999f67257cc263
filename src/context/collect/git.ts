import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { gitStatus, type StatusEntry } from "../../git/status.ts";
import type { RunResult } from "../../supervisor/types.ts";
import { quote } from "../packet/packet.ts";
import type { Reads } from "./reads.ts";

const TOP_LEVEL_TIMEOUT_MS = 2000;
const READ_TIMEOUT_MS = 3000;
const COMMITS_SHOWN = 5;
const NO_COMMITS = "No commits yet on ";
/** The first that exists in the git directory names the operation. A rebase can stop at a merge or a pick. */
const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply/applying": "git am",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

export interface Branch {
  /** Undefined when HEAD is detached. */
  name: string | undefined;
  upstream: string | undefined;
  /** Undefined when the upstream is gone. */
  distance: { ahead: number; behind: number } | undefined;
}

export interface GitFacts {
  changed: number;
  sample: string[];
  /** Only in a git-only packet. */
  history?: {
    counts: Record<"staged" | "unstaged" | "untracked" | "conflicted", number>;
    branch: Branch;
    operation: string | undefined;
    commits: { id: string; subject: string }[] | undefined;
  };
}

export class GitReader {
  readonly #reads: Reads;
  readonly #env: NodeJS.ProcessEnv;
  readonly #sampleSize: number;

  constructor(reads: Reads, env: NodeJS.ProcessEnv, sampleSize: number) {
    this.#reads = reads;
    this.#env = env;
    this.#sampleSize = sampleSize;
  }

  async topLevel(cwd: string): Promise<string | undefined> {
    const result = await git(["rev-parse", "--show-toplevel"], this.#options(cwd, TOP_LEVEL_TIMEOUT_MS));
    return this.#accept("git rev-parse", result) ? result.stdout.replace(/\n$/, "") : undefined;
  }

  async changes(root: string): Promise<GitFacts | undefined> {
    const result = await gitStatus(this.#options(root));
    return this.#accept("git status", result) ? this.#summarize(result.entries) : undefined;
  }

  async changesAndHistory({ root, gitDir }: Repository): Promise<GitFacts | undefined> {
    const logArgs = ["log", `-${COMMITS_SHOWN}`, "-z", "--encoding=UTF-8", "--format=%h %s", "HEAD", "--"];
    const [result, log] = await Promise.all([
      gitStatus({ ...this.#options(root), branch: true }),
      git(logArgs, this.#options(root)),
    ]);
    const [header, ...entries] = result.entries;
    if (!this.#accept("git status", result) || !header) return undefined;
    const hasCommits = !header.path.startsWith(NO_COMMITS);
    const history = {
      counts: countChanges(entries),
      branch: parseBranch(hasCommits ? header.path : header.path.slice(NO_COMMITS.length)),
      operation: Object.entries(OPERATIONS).find(([marker]) => existsSync(join(gitDir, marker)))?.[1],
      commits: hasCommits ? this.#commitsIn(log) : [],
    };
    return { ...this.#summarize(entries), history };
  }

  #commitsIn(result: RunResult): { id: string; subject: string }[] | undefined {
    if (!this.#accept("git log", result)) return undefined;
    return Array.from(result.stdout.matchAll(/([0-9a-f]+) ([^\0]*)\0/g), ([, id = "", subject = ""]) => ({
      id,
      subject,
    }));
  }

  #summarize(entries: StatusEntry[]): GitFacts {
    const sample = entries.slice(0, this.#sampleSize);
    return {
      changed: entries.length,
      sample: sample.map(({ code, path, from }) => `${code} ${from ? `${from} -> ` : ""}${path}`),
    };
  }

  #options(cwd: string, timeoutMs = READ_TIMEOUT_MS) {
    return { cwd, timeoutMs, env: this.#env, signal: this.#reads.signal };
  }

  #accept(name: string, result: RunResult<string | Buffer>): boolean {
    const failure = this.#reads.failureOf(result);
    if (!failure) return true;
    const said = failure === "nonzero_exit" && String(result.stderr).trim().split("\n")[0];
    this.#reads.warn(name, failure, result, said ? [quote(said)] : []);
    return false;
  }
}

function countChanges(entries: StatusEntry[]): NonNullable<GitFacts["history"]>["counts"] {
  const counts = { staged: 0, unstaged: 0, untracked: 0, conflicted: 0 };
  for (const { code } of entries) {
    if (code === "??") counts.untracked++;
    else if (/U|AA|DD/.test(code)) counts.conflicted++;
    else {
      if (code[0] !== " ") counts.staged++;
      if (code[1] !== " ") counts.unstaged++;
    }
  }
  return counts;
}

/** From `main...origin/main [ahead 1, behind 2]`. The name of a ref holds neither a space nor two dots in a row. */
function parseBranch(header: string): Branch {
  const [name, upstream] = header === "HEAD (no branch)" ? [] : (header.split(" ")[0] as string).split("...");
  const count = (pattern: RegExp): number => Number(pattern.exec(header)?.[1] ?? 0);
  const distance = { ahead: count(/\[ahead (\d+)/), behind: count(/[[ ]behind (\d+)/) };
  return { name, upstream, distance: header.endsWith(" [gone]") ? undefined : distance };
}
