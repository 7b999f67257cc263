import { isWithin } from "../../common/files.ts";
import { findRepository, type Repository, repositoryAt } from "../../git/repository.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import type { OwnWork } from "../../policy/types.ts";
import type { Mark, Tracker } from "../../snapshot/tracker.ts";
import { OwnInRepository } from "./git-call.ts";
import { OwnWorkRecord } from "./record.ts";
import { OwnSecretFiles } from "./secret-files.ts";
import { OwnWorktrees } from "./worktrees.ts";

/** What the agent has made in one Pi session, with a record for each folder of the workspace. */
export class OwnWorkInFolders implements OwnWork {
  /** By the tracker's root. Any of them can answer for what lies in no folder. */
  readonly #records = new Map<string, OwnWorkRecord>();
  /** By the git directory that a repository's worktrees share. */
  readonly #repositories = new Map<string, OwnInRepository>();
  readonly #secretFiles = new OwnSecretFiles();
  readonly #worktrees = new OwnWorktrees();

  /** The records outlast /reload and a tracker does not, so Undo hands its own in before each call. */
  follow(tracker: Tracker): void {
    const record = this.#records.getOrInsertComputed(
      tracker.root,
      () => new OwnWorkRecord((repository) => this.#ownIn(repository)),
    );
    record.tracker = tracker;
  }

  stopFollowing(root: string): void {
    const record = this.#records.get(root);
    if (record) record.tracker = undefined;
  }

  /** Call it as a call starts, and what it resolves to as the call ends. */
  async watch(root: string, call: ToolCall, mark: Mark): Promise<(() => Promise<void>) | undefined> {
    // One folder's record cannot tell whose work comes in from another.
    const sources = call.reading?.effects.filter(({ action }) => action === "move") ?? [];
    const movesIn = sources.some(({ path }) => (this.#rootOf(path.text) ?? root) !== root);
    return movesIn ? undefined : this.#records.get(root)?.watch(call, mark);
  }

  /** The same for what a call makes where no tracker looks. */
  watchElsewhere(call: ToolCall): () => void {
    const noteSecretFiles = this.#secretFiles.watch(call);
    const noteWorktrees = this.#worktrees.watch(call.reading);
    return () => {
      noteSecretFiles?.();
      noteWorktrees();
    };
  }

  wroteSecretFile(file: string): boolean {
    return this.#secretFiles.has(file);
  }

  async madeAmong(files: readonly string[]): Promise<Set<string>> {
    const found = await this.#askEach((record) => record.madeAmong(files));
    return new Set(found.flatMap((some) => [...some]));
  }

  async changedAmong(files: readonly string[]): Promise<Set<string>> {
    const found = await this.#askEach((record) => record.changedAmong(files));
    return new Set(found.flatMap((some) => [...some]));
  }

  async madeFolder(folder: string): Promise<boolean> {
    const root = this.#rootOf(folder);
    if (root === undefined) return (await this.#askEach((record) => record.madeFolder(folder))).includes(true);
    const record = this.#records.get(root);
    return record?.tracker !== undefined && record.madeFolder(folder);
  }

  async madeWorktree(top: string): Promise<boolean> {
    const repository = this.#worktrees.has(top) ? repositoryAt(top) : undefined;
    return repository !== undefined && this.#ownIn(repository).branches.ownsHead(repository.gitDir);
  }

  async ownsBranches(names: readonly string[], folder: string): Promise<boolean> {
    const repository = findRepository(folder);
    return repository !== undefined && this.#ownIn(repository).branches.areOwn(repository.gitDir, names);
  }

  madeCommits(ids: readonly string[], folder: string): boolean {
    const repository = findRepository(folder);
    return repository !== undefined && ids.every((id) => this.#ownIn(repository).branches.hasCommit(id));
  }

  async ownsStash(place: number | undefined, folder: string): Promise<boolean> {
    const repository = findRepository(folder);
    return repository !== undefined && this.#ownIn(repository).stashes.areOwn(repository.gitDir, place);
  }

  #ownIn({ commonDir }: Repository): OwnInRepository {
    return this.#repositories.getOrInsertComputed(commonDir, () => new OwnInRepository());
  }

  #askEach<Answer>(ask: (record: OwnWorkRecord) => Promise<Answer>): Promise<Answer[]> {
    return Promise.all(this.#records.values().map(ask));
  }

  /** The innermost, since a worktree may lie inside another. */
  #rootOf(path: string): string | undefined {
    const roots = [...this.#records.keys()].filter((root) => isWithin(root, path));
    return roots.sort((one, other) => other.length - one.length)[0];
  }
}
