import { relative } from "node:path";
import { isWithin } from "../../common/files.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { GitState } from "../../git/state.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { groupByDataDirectory } from "../../snapshot/data-directories.ts";
import { type Entry, namesIn, statsOf } from "../../snapshot/entry.ts";
import { isGitPath } from "../../snapshot/git-files.ts";
import type { Mark, Tracker } from "../../snapshot/tracker.ts";
import { attributionOf, CLOCK_TICK_MS, type EndedCall } from "./attribution.ts";
import { ABSENT, FileHistories } from "./files.ts";
import { changesStash, GitCall, type OwnInRepository } from "./git-call.ts";
import { OwnRepositories } from "./repositories.ts";
import { stashCommandsIn } from "./stashes.ts";

/** What the agent has made in one folder, by what the tracker saw during each of its calls. */
export class OwnWorkRecord {
  readonly #files = new FileHistories();
  readonly #repositories = new OwnRepositories(this.#files);
  readonly #ownIn: (repository: Repository) => OwnInRepository;
  /** When each command that could write ran. Outside the tracked tree, this is all that is seen of it. */
  readonly #commandTimes: { from: number; to: number }[] = [];
  tracker: Tracker | undefined;

  constructor(ownIn: (repository: Repository) => OwnInRepository) {
    this.#ownIn = ownIn;
  }

  /** Call it as a call starts, and what it resolves to as the call ends. */
  async watch({ reading, decision }: ToolCall, mark: Mark): Promise<(() => Promise<void>) | undefined> {
    const { tracker } = this;
    if (!tracker || !decision?.canWrite) return undefined;
    const { root } = tracker;
    const gitCall = await GitCall.begin(reading, root);
    const startedAt = Date.now();
    return async () => {
      if (reading) this.#commandTimes.push({ from: startedAt - CLOCK_TICK_MS, to: Date.now() });
      const changes = await tracker.changesSince(mark, { withIgnored: true });
      const call = { reading, decision, startedAt, root, changes };
      try {
        if (gitCall) await gitCall.end(call, tracker, this.#files, this.#ownIn(gitCall.repository));
        else this.#noteFiles(call);
      } finally {
        // If noting them failed, the changes count as the user's, and a repository that they touched must learn of that.
        this.#repositories.note(call, tracker);
      }
    };
  }

  #noteFiles(call: EndedCall): void {
    const { changes, reading } = call;
    const usesUnknownStash = changesStash(changes) || stashCommandsIn(reading).length > 0;
    this.#files.note(
      changes.filter(({ path }) => !isGitPath(path)),
      usesUnknownStash ? (change) => this.#files.returnsToEarlier(change) : attributionOf(call, this.#files),
    );
  }

  async madeAmong(files: readonly string[]): Promise<Set<string>> {
    const saved = await this.#savedAmong(files);
    const made = saved.filter(({ path, entry }) => this.#files.leadsFrom([ABSENT], path, entry));
    const wholes = [...(await this.#inOwnDataDirectories(files)), ...(await this.#ownRepositoriesAmong(files))];
    return new Set([...made.map(({ file }) => file), ...wholes]);
  }

  async #ownRepositoriesAmong(folders: readonly string[]): Promise<string[]> {
    const { tracker } = this;
    if (!tracker) return [];
    const topOf = (folder: string) => relative(tracker.root, folder);
    const known = folders.filter((folder) => this.#repositories.knows(topOf(folder)));
    // This also brings the tracker up to date, which `isOwn` needs. A tree that cannot be saved proves nothing.
    const unsaved = known.length > 0 ? await tracker.findUnsaved().catch(() => undefined) : undefined;
    const isSaved = (top: string) => unsaved?.every(({ path }) => !isWithin(top, path));
    return known.filter((folder) => isSaved(topOf(folder)) && this.#repositories.isOwn(topOf(folder), tracker));
  }

  /** A server writes between calls, where no change is known to be the agent's. So its folder counts as a whole. */
  async #inOwnDataDirectories(files: readonly string[]): Promise<string[]> {
    const root = this.tracker?.root;
    if (root === undefined) return [];
    const inside: string[] = [];
    for (const [folder, held] of groupByDataDirectory(files, root)) {
      if (folder !== undefined && (await this.madeFolder(folder))) inside.push(...held);
    }
    return inside;
  }

  async changedAmong(files: readonly string[]): Promise<Set<string>> {
    const saved = await this.#savedAmong(files);
    const gitDir = saved[0] && findRepository(saved[0].root)?.gitDir;
    if (!gitDir) return new Set();
    const ids = await new GitState(gitDir).idsOf(saved.flatMap(({ path }) => [`HEAD:${path}`, `:0:${path}`]));
    const isOwn = ({ path, entry }: SavedFile, at: number): boolean =>
      this.#files.leadsFrom([ids[2 * at] ?? ABSENT, ids[2 * at + 1] ?? ABSENT], path, entry);
    return new Set(saved.filter(isOwn).map(({ file }) => file));
  }

  async madeFolder(folder: string): Promise<boolean> {
    const bornAt = statsOf(folder)?.birthtimeMs ?? 0;
    if (!this.#commandTimes.some(({ from, to }) => from <= bornAt && bornAt <= to + 1)) return false;
    // Older data may have been moved or linked into a new folder.
    const isNew = (name: string): boolean => {
      const stats = statsOf(`${folder}/${name}`);
      return !stats || (!stats.isSymbolicLink() && stats.birthtimeMs >= bornAt);
    };
    if (!namesIn(folder).every(isNew)) return false;
    const { tracker } = this;
    if (!tracker || !isWithin(tracker.root, folder)) return true;
    const path = relative(tracker.root, folder);
    return this.#files.leadsFrom([ABSENT], path, tracker.entryAt(path));
  }

  /** Those that the agent has changed, and whose present content undo could bring back. */
  async #savedAmong(files: readonly string[]): Promise<SavedFile[]> {
    const { tracker } = this;
    if (!tracker) return [];
    const { root } = tracker;
    const known = files
      .map((file) => ({ file, root, path: relative(root, file) }))
      .filter(({ path }) => this.#files.has(path));
    // A tree that cannot be saved proves nothing, and the call that needs a save says why.
    const unsaved = known.length > 0 ? await tracker.findUnsaved().catch(() => undefined) : undefined;
    if (!unsaved) return [];
    const lacking = new Set(unsaved.map(({ path }) => path));
    return known
      .map((each) => ({ ...each, entry: tracker.entryAt(each.path) }))
      .filter(({ path, entry }) => !lacking.has(path) && (entry?.type === "link" || entry?.hash !== undefined));
  }
}

interface SavedFile {
  file: string;
  root: string;
  /** Relative to the root. */
  path: string;
  entry: Entry | undefined;
}
