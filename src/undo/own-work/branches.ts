import { GitState, type Values } from "../../git/state.ts";
import { type AreOwnEdits, editsOfCommits } from "./edits.ts";

const BRANCH = "refs/heads/";
/** A call that makes more has fetched or rewritten them. */
const MOST_COMMITS = 100;

/** The branches that the agent made, and the commits that hold nothing but its own changes. */
export class OwnBranches {
  /** Each with the commit at which the agent left it. */
  readonly #tips = new Map<string, string>();
  readonly #commits = new Set<string>();

  /** After a call, with the refs as they were before it. `heads` are where it left the HEADs that may be detached. */
  async note(git: GitState, before: Values, heads: string[], startedAt: number, areOwn: AreOwnEdits): Promise<void> {
    const after = await git.values("ref");
    const moved = [...after].filter(([name, tip]) => name.startsWith(BRANCH) && before.get(name) !== tip);
    // A renamed branch is as much the user's as it was.
    const removesUsers = [...before].some(
      ([name, tip]) => name.startsWith(BRANCH) && !after.has(name) && this.#tips.get(name) !== tip,
    );
    const own = removesUsers ? [] : moved.filter(([name]) => this.#tips.get(name) === before.get(name));
    for (const name of before.keys()) if (!after.has(name)) this.#tips.delete(name);
    for (const [name, tip] of own) this.#tips.set(name, tip);

    const known = new Set([...before.values()].filter((id) => /^\w+$/.test(id)));
    const newTips = [...moved.map(([, tip]) => tip), ...heads].filter((tip) => !known.has(tip));
    if (newTips.length === 0) return;
    const flags = ["--cc", `--max-age=${Math.floor(startedAt / 1000)}`, `--max-count=${MOST_COMMITS}`];
    const commits = await editsOfCommits(git, flags, [...newTips, ...[...known].map((id) => `^${id}`)]);
    for (const [id, edits] of commits) if (await areOwn(edits)) this.#commits.add(id);
  }

  /** Whether deleting all these branches, given by their full names, loses only what the agent made. */
  async areOwn(gitDir: string, names: readonly string[]): Promise<boolean> {
    if (!names.every((name) => this.#tips.has(name))) return false;
    const git = new GitState(gitDir);
    const refs = await git.values("ref");
    if (!names.every((name) => refs.get(name) === this.#tips.get(name))) return false;
    const others = [...refs.keys()].filter((name) => !names.includes(name)).map((name) => `^${name}`);
    return this.#listsOnlyOwn(git, ["--stdin"], [...names, ...others]);
  }

  hasCommit(id: string): boolean {
    return this.#commits.has(id);
  }

  /** Whether the commits that only a worktree's detached HEAD holds, if there are any, are the agent's. */
  ownsHead(gitDir: string): Promise<boolean> {
    return this.#listsOnlyOwn(new GitState(gitDir), ["HEAD", "--not", "--branches", "--tags", "--remotes", "--"]);
  }

  async #listsOnlyOwn(git: GitState, args: string[], revisions?: string[]): Promise<boolean> {
    const lost = await git.line(["rev-list", ...args], revisions);
    return lost?.split("\n").every((id) => id === "" || this.#commits.has(id)) ?? false;
  }
}
