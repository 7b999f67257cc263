// A call in which git moves refs or uses the stash. What it makes there is the agent's if it holds only the agent's edits.
import { join, relative } from "node:path";
import { findRepository, type Repository, repositoryAt } from "../../git/repository.ts";
import { GitState, idsIn, type Values } from "../../git/state.ts";
import { realPathOf } from "../../policy/paths.ts";
import { covers } from "../../shell/glob.ts";
import { isKnown } from "../../shell/holes.ts";
import { changesPath } from "../../shell/summary.ts";
import type { Reading } from "../../shell/types.ts";
import { absolute, type Change } from "../../snapshot/entry.ts";
import { isGitPath } from "../../snapshot/git-files.ts";
import type { Tracker } from "../../snapshot/tracker.ts";
import { attributionOf, type EndedCall } from "./attribution.ts";
import { OwnBranches } from "./branches.ts";
import { CallStart } from "./call-start.ts";
import type { AreOwnEdits, Edit } from "./edits.ts";
import { ABSENT, type FileHistories } from "./files.ts";
import { OwnStashes, stashCommandsIn, stashEntriesOf, type Unstashed } from "./stashes.ts";

/** What the agent has made in a repository, which its worktrees share. */
export class OwnInRepository {
  readonly branches = new OwnBranches();
  readonly stashes = new OwnStashes();
}

interface Before {
  repository: Repository;
  refs: Values;
  /** Read only for a call that names the stash. */
  stash: string[];
}

/** Picks the paths that held none of the user's uncommitted work, and can have got none from the stash. */
type PickFree = (paths: string[]) => Promise<Set<string>>;

interface AfterCall {
  root: string;
  files: FileHistories;
  mayBeUsers: (version: string) => boolean;
  pickFree: PickFree;
}

export class GitCall {
  readonly repository: Repository;
  readonly #reading: Reading;
  readonly #before: Before;
  /** The tops of the worktrees in which git changes something. A commit's paths start at one of them. */
  readonly #tops: (string | undefined)[];

  /** Undefined for a call in which git moves no refs. */
  static async begin(reading: Reading | undefined, root: string): Promise<GitCall | undefined> {
    const movesRefs = reading?.gitRuns.some(({ by, activities }) => by.mutates && activities.includes("refs"));
    const repository = movesRefs ? findRepository(root) : undefined;
    const git = repository && new GitState(repository.gitDir);
    if (!reading || !git || !(await git.canRead("ref"))) return undefined;
    const stash = stashCommandsIn(reading).length > 0 ? await stashEntriesOf(git) : [];
    return new GitCall(reading, { repository, refs: await git.values("ref"), stash });
  }

  private constructor(reading: Reading, before: Before) {
    this.repository = before.repository;
    this.#reading = reading;
    this.#before = before;
    const folders = new Set(reading.gitRuns.filter(({ by }) => by.mutates).map(({ by }) => by.cwd));
    this.#tops = [...new Set([...folders].map((cwd) => (isKnown(cwd) ? findRepository(cwd)?.root : undefined)))];
  }

  /** Notes what the call did to files, branches and the stash. */
  async end(call: EndedCall, tracker: Tracker, files: FileHistories, own: OwnInRepository): Promise<void> {
    const { root, changes, startedAt } = call;
    const git = new GitState(this.repository.gitDir);
    using start = new CallStart(changes, tracker, files);
    const usesStash = stashCommandsIn(this.#reading).length > 0;
    const unstashed = usesStash
      ? await own.stashes.findUnstashed(this.#reading, this.#before.stash, git, this.repository)
      : unstashedByScript(changes);
    const pickFree = this.#pickerOfFreePaths(unstashed, start, root);

    const inWorktree = changes.filter(({ path }) => !isGitPath(path));
    const isByCall = attributionOf(call, files);
    let isByAgent = isByCall;
    if (usesStash || unstashed.users === "any") {
      // A stash takes the user's work away and brings it back, which must not look like the agent's edits.
      const unexplained = inWorktree.filter((change) => !files.returnsToEarlier(change));
      const free = await pickFree(unexplained.map(({ path }) => path));
      const ownPaths = new Set(this.#inTree(unstashed.own, root));
      const isOwnEdit = (change: Change): boolean => ownPaths.has(change.path) || isByCall(change);
      isByAgent = (change) => files.returnsToEarlier(change) || (free.has(change.path) && isOwnEdit(change));
    }
    const mayBeUsers = files.note(inWorktree, isByAgent);

    const areOwn: AreOwnEdits = (edits) => this.#claimEdits(edits, { root, files, mayBeUsers, pickFree });
    await own.branches.note(git, this.#before.refs, await this.#detachedHeads(), startedAt, areOwn);
    if (usesStash) await own.stashes.note(this.#before.stash, git, areOwn);
  }

  /** Whether the agent made all of these. If so, the versions that no tracker saw join the files' histories. */
  async #claimEdits(edits: readonly Edit[], { root, files, mayBeUsers, pickFree }: AfterCall): Promise<boolean> {
    const wasSeen = ({ path, versions }: Edit): boolean =>
      versions !== undefined && this.#inTree([path], root).some((file) => files.went(file, versions.from, versions.to));
    // A file that was edited, committed and switched away from in one call never showed its new content.
    const unseen = edits.filter((edit) => !wasSeen(edit));
    if (unseen.length === 0) return true;
    if (unseen.some(({ versions }) => !versions || mayBeUsers(versions.to))) return false;

    const paths = this.#inTree([...new Set(unseen.map(({ path }) => path))], root);
    if (!this.#saysItWrites(paths, root)) return false;
    const free = await pickFree(paths);
    if (free.size < paths.length) return false;

    for (const { path, versions } of unseen) {
      for (const file of this.#inTree([path], root)) files.passedThrough(file, versions?.to ?? ABSENT);
    }
    return true;
  }

  /** Only a linked worktree can be removed with the commits that nothing but its HEAD holds. */
  async #detachedHeads(): Promise<string[]> {
    const { commonDir } = this.repository;
    const linked = this.#tops
      .flatMap((top) => (top && repositoryAt(top)) || [])
      .filter((other) => other.commonDir === commonDir && other.gitDir !== commonDir);
    const heads = await Promise.all(linked.map(({ gitDir }) => new GitState(gitDir).values("head")));
    return heads.flatMap((head) => idsIn("head", "HEAD", head.get("HEAD")));
  }

  #pickerOfFreePaths({ users }: Unstashed, start: CallStart, root: string): PickFree {
    if (users === "any") return async () => new Set();
    const stashed = new Set(this.#inTree(users, root));
    return (paths) => start.withoutUsersWork(paths.filter((path) => !stashed.has(path)));
  }

  #saysItWrites(paths: readonly string[], root: string): boolean {
    const { effects } = this.#reading;
    const movesFiles = effects.some(({ action, by }) => action === "move" && by.program !== "git");
    if (movesFiles || this.#tops.length !== 1 || this.#tops[0] === undefined) return false;
    const named = effects.filter(changesPath).map(realPathOf);
    const isNamed = (file: string) => named.some((spec) => spec.kind !== "unknown" && covers(spec, file));
    return paths.every((path) => isNamed(absolute(root, path)));
  }

  /** Each path in each of the call's worktrees, relative to the tracker's root. */
  #inTree(paths: readonly string[], root: string): string[] {
    return this.#tops.flatMap((top) => paths.map((path) => relative(root, join(top ?? root, path))));
  }
}

/** For a call whose text does not name the stash. */
const unstashedByScript = (changes: readonly Change[]): Unstashed => ({
  own: [],
  users: changesStash(changes) ? "any" : [],
});

/** A stash may hold anybody's work. */
export const changesStash = (changes: readonly Change[]): boolean =>
  changes.some(({ path }) => path.endsWith("/refs/stash"));
