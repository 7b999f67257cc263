import { decodeName, encodeName } from "../common/file-names.ts";
import type { RunResult } from "../supervisor/types.ts";
import { findObjectIds } from "./objects.ts";
import { type GitOptions, gitBytes, gitFailure } from "./run.ts";
import { splitSetting } from "./settings.ts";
import { splitNames } from "./status.ts";

/** The parts of a repository that can be read and written one by one. */
export type Part = "ref" | "head" | "stash" | "index" | "setting";

/**
 * By name, as text that is equal when the things are:
 * - ref, head: an id, or `ref: ` and the name of another ref
 * - stash: by commit, oldest first: its date, a line break and its message
 * - index: by path, a line `flag mode id stage` for each stage. The flag is that of `ls-files -v`, or `INTENDED`
 * - setting: the values, with a NUL between them
 */
export type Values = ReadonlyMap<string, string>;

export const SYMBOLIC = "ref: ";
export const STASH = "refs/stash";
/** The flag of an entry that `git add -N` made. */
export const INTENDED = "N";
const EMPTY_BLOB =
  / (?:e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813) 0$/;
const TIMEOUT_MS = 600_000;

/** What git says of one git directory. Each question is asked once, so this is a view of one moment. */
export class GitState {
  readonly gitDir: string;
  readonly settingsFile: string;
  readonly #answers = new Map<string, Promise<RunResult<Buffer>>>();
  readonly #values = new Map<Part, Promise<Values>>();

  constructor(gitDir: string, settingsFile = `${gitDir}/config`) {
    this.gitDir = gitDir;
    this.settingsFile = settingsFile;
  }

  /** Rejects if git cannot read that part. */
  values(part: Part): Promise<Values> {
    const readers = { ref: readRefs, head: readHead, stash: readStash, index: readIndex, setting: readSettings };
    return this.#values.getOrInsertComputed(part, () => readers[part](this));
  }

  async canRead(part: "ref" | "index"): Promise<boolean> {
    return this.succeeds(part === "ref" ? LIST_REFS : LIST_INDEX);
  }

  /** Undefined before the first commit. */
  headCommit(): Promise<string | undefined> {
    return this.line(["rev-parse", "--quiet", "--verify", "HEAD"]);
  }

  async canReadStaged(): Promise<boolean> {
    return this.succeeds(await this.#listStaged());
  }

  /** The paths at which the index differs from HEAD, with the id of what is staged there, if that is a file. */
  async staged(): Promise<Map<string, string | undefined>> {
    const { ok, stdout } = await this.ask(await this.#listStaged());
    const fields = ok ? splitNames(stdout) : [];
    const staged = new Map<string, string | undefined>();
    for (let at = 0; at + 1 < fields.length; at += 2) {
      const [, mode, , id] = (fields[at] as string).split(" ");
      staged.set(fields[at + 1] as string, mode?.startsWith("100") ? id : undefined);
    }
    return staged;
  }

  idsOf(names: readonly string[]): Promise<(string | undefined)[]> {
    return findObjectIds(names, optionsFor(this.gitDir));
  }

  isAncestor(older: string, newer: string): Promise<boolean> {
    return this.succeeds(["merge-base", "--is-ancestor", older, newer]);
  }

  async succeeds(args: readonly string[], lines?: readonly string[]): Promise<boolean> {
    return (await this.ask(args, lines)).ok;
  }

  /** Undefined if git says no. */
  async line(args: readonly string[], lines?: readonly string[]): Promise<string | undefined> {
    const { ok, stdout } = await this.ask(args, lines);
    return ok ? decodeName(stdout).trimEnd() : undefined;
  }

  async output(args: readonly string[], lines?: readonly string[]): Promise<Buffer> {
    const result = await this.ask(args, lines);
    if (!result.ok) throw gitFailure(result);
    return result.stdout;
  }

  /** A refusal by git is an answer. Rejects if git could not be run to its end. */
  async ask(args: readonly string[], lines: readonly string[] = []): Promise<RunResult<Buffer>> {
    const input = lines.map((line) => `${line}\n`).join("");
    const question = `${args.join("\0")}\0${input}`;
    const answer = this.#answers.getOrInsertComputed(question, () =>
      gitBytes(args, { ...optionsFor(this.gitDir), input: encodeName(input) }),
    );
    const result = await answer;
    if (!result.ok && result.failure !== "nonzero_exit") throw gitFailure(result);
    return result;
  }

  async #listStaged(): Promise<string[]> {
    const emptyTree = (): Promise<string | undefined> => this.line(HASH_EMPTY_TREE);
    return ["diff-index", "--cached", "-z", `${(await this.headCommit()) ?? (await emptyTree())}`, "--"];
  }
}

/** The worktree that a submodule's settings name may be gone, so the git directory stands in for it. */
export const optionsFor = (gitDir: string): GitOptions => ({
  cwd: gitDir,
  bare: true,
  workTree: gitDir,
  timeoutMs: TIMEOUT_MS,
  maxOutputBytes: Infinity,
});

/** The settings in one file, which need not belong to a repository. Undefined if git cannot read it. */
export async function settingsIn(file: string): Promise<Values | undefined> {
  const result = await gitBytes(["config", "--file", file, "--list", "-z"], { cwd: "/" });
  if (result.ok) return parseValues(result.stdout);
  if (result.failure !== "nonzero_exit") throw gitFailure(result);
  return undefined;
}

const LIST_REFS = ["for-each-ref", "--format=%(refname) %(objectname) %(symref)"];
const HASH_EMPTY_TREE = ["hash-object", "-t", "tree", "--stdin"];
const LIST_INDEX = ["ls-files", "--stage", "-v", "-z"];

async function readRefs(state: GitState): Promise<Values> {
  const refs = new Map<string, string>();
  for (const line of decodeName(await state.output(LIST_REFS)).split("\n")) {
    const [name, id, target] = line.split(" ");
    if (name && id && name !== STASH) refs.set(name, target ? SYMBOLIC + target : id);
  }
  return refs;
}

async function readHead(state: GitState): Promise<Values> {
  const branch = await state.line(["symbolic-ref", "--quiet", "HEAD"]);
  const value = branch ? SYMBOLIC + branch : await state.headCommit();
  return new Map(value ? [["HEAD", value]] : []);
}

async function readStash(state: GitState): Promise<Values> {
  // Git refuses if there is no stash.
  const log = await state.line(["log", "--walk-reflogs", "--date=raw", "--format=%H %gD %gs", STASH, "--"]);
  const entries = [...(log ?? "").matchAll(/^(\w+) \S+@\{(.+?)\} ?(.*)$/gm)];
  return new Map(entries.reverse().map(([, id, date, message]) => [id as string, `${date}\n${message}`]));
}

async function readIndex(state: GitState): Promise<Values> {
  const entries = new Map<string, string>();
  for (const field of splitNames(await state.output(LIST_INDEX))) {
    const tab = field.indexOf("\t");
    const [line, path] = [field.slice(0, tab), field.slice(tab + 1)];
    entries.set(path, entries.has(path) ? `${entries.get(path)}\n${line}` : line);
  }
  const empty = [...entries].filter(([, line]) => EMPTY_BLOB.test(line));
  const intended = empty.length > 0 ? await readIntended(state) : new Set();
  for (const [path, line] of empty) if (intended.has(path)) entries.set(path, INTENDED + line.slice(1));
  return entries;
}

/** Git lists such an entry as an empty file. Only a comparison can be told to leave it out. */
async function readIntended(state: GitState): Promise<Set<string>> {
  const emptyTree = `${await state.line(HASH_EMPTY_TREE)}`;
  const list = async (flag: string): Promise<string[]> =>
    splitNames(await state.output(["diff-index", "--cached", "-z", "--name-only", flag, emptyTree, "--"]));
  return new Set(await list("--ita-visible-in-index")).difference(new Set(await list("--ita-invisible-in-index")));
}

async function readSettings({ settingsFile }: GitState): Promise<Values> {
  return (await settingsIn(settingsFile)) ?? new Map();
}

function parseValues(output: Buffer): Values {
  const settings = new Map<string, string>();
  for (const field of splitNames(output)) {
    const { key, value } = splitSetting(field, "\n");
    settings.set(key, settings.has(key) ? `${settings.get(key)}\0${value}` : value);
  }
  return settings;
}

/** The objects that a value names. A submodule's commit belongs to another repository. */
export function idsIn(part: Part, name: string, value: string | undefined): string[] {
  if (value === undefined || part === "setting") return [];
  if (part === "stash") return [name];
  if (part !== "index") return value.startsWith(SYMBOLIC) ? [] : [value];
  const stages = value.split("\n").map((line) => line.split(" "));
  return stages.filter(([, mode]) => mode !== "160000").map(([, , id]) => id as string);
}
