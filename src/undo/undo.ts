import { isWithin } from "../common/files.ts";
import { messageOf, visibleLine } from "../common/text.ts";
import { ignoredPaths } from "../git/ignored.ts";
import { findRepository } from "../git/repository.ts";
import type { JournalEvent, SavedTree } from "../host/journal/events.ts";
import type { ToolCall } from "../host/tool-call.ts";
import type { Decision } from "../policy/types.ts";
import type { Places } from "../sandbox/places.ts";
import type { Change } from "../snapshot/entry.ts";
import { isGitPath } from "../snapshot/git-files.ts";
import { addPoint, BACKGROUND_JOBS, noteRunning, type Point } from "../snapshot/journal.ts";
import { type Mark, type Tracker, trackWorktree } from "../snapshot/tracker.ts";
import { describeUnsaved, type Unsaved } from "../snapshot/unsaved.ts";
import { BuildOutput } from "./build-output.ts";
import { onlyLinkedAmong, overwritesOf } from "./in-place.ts";
import { findLoss } from "./loss.ts";
import { OwnWorkInFolders } from "./own-work/folders.ts";

/** A call that may write. */
export interface Writing {
  tool: string;
  /** Its command, or its file. */
  subject: string;
  /** It may make a hard link, and a write through that causes no event in the file's own folder. */
  mayLink?: boolean;
  decision: Pick<Decision, "unread" | "destroys"> & Partial<Pick<Decision, "namedInGit">>;
}

export interface Saved {
  writing: Writing;
  mark: Mark;
  point: Point;
}

export interface Unguarded {
  reason: string;
  /** The part of `reason` that says what stands in the way. */
  cause: string;
  /** Empty if nothing at all can be saved. */
  paths: string[];
}

const ASKED_ONCE = "If you allow this, these files are not asked about again in this session.";
const HOLDS_THE_HOME = "the workspace is the home or lies above it";
const WITH_IGNORED = { withIgnored: true };
const BACKGROUND: Writing = { tool: BACKGROUND_JOBS, subject: "", decision: { unread: true, destroys: [] } };

/** Saves the workspace before each call that may write, and notices afterwards what the call destroyed. */
export class Undo {
  isOtherFolder = false;
  /** Undefined for a workspace that holds the home. */
  readonly #tracker: Tracker | undefined;
  readonly #output: BuildOutput | undefined;
  /** Since the last call ended, while a job is alive. */
  #background: Saved | undefined;
  #losses: string[] = [];
  /** For the journal, and not taken yet. */
  readonly #events: JournalEvent[] = [];
  #hasSaved = false;
  #hasSeenChange = false;

  static async open({ workspace, home }: Pick<Places, "workspace" | "home">): Promise<Undo> {
    if (isWithin(workspace, home)) return new Undo(undefined);
    const { root = workspace } = findRepository(workspace) ?? {};
    const isAbove = root !== workspace;
    // A workspace that the repository around it ignores would otherwise not be covered at all.
    const standsAlone =
      isAbove &&
      (isWithin(root, home) || (await ignoredPaths([workspace], { cwd: root }).catch(() => undefined))?.size);
    return new Undo(trackWorktree(standsAlone ? workspace : root));
  }

  private constructor(tracker: Tracker | undefined) {
    this.#tracker = tracker;
    this.#output = tracker && new BuildOutput(tracker);
  }

  /** Gives the record of a Pi session this tracker to look at. Before the first call there is no record yet. */
  attach(ownWork = new OwnWorkInFolders()): OwnWorkInFolders {
    if (this.#tracker) ownWork.follow(this.#tracker);
    return ownWork;
  }

  /** The folder that is saved, which may lie above the workspace. */
  get root(): string | undefined {
    return this.#tracker?.root;
  }

  /** Unless it does, `catchUp` has nothing to save. */
  get watchesJobs(): boolean {
    return this.#background !== undefined;
  }

  close(): void {
    this.#tracker?.release();
  }

  takeEvents(): JournalEvent[] {
    return this.#events.splice(0);
  }

  /** For the report, which without it compares the first point with the disk. */
  async saveLastTree(): Promise<void> {
    const saved = this.#hasSaved ? await this.#tracker?.saveTree().catch(() => undefined) : undefined;
    if (saved) this.#events.push(this.#treeEvent("last-tree", saved));
  }

  /** How far the present save has come. */
  get progress(): string | undefined {
    return this.#tracker?.progress;
  }

  /** Resolves to a sentence if what a call might destroy could not all be saved. */
  async whyUnguarded(): Promise<string | undefined> {
    return (await this.findUnguarded(new Set()))?.reason;
  }

  /** The same with the paths concerned, leaving out those that the user has agreed to go without. */
  async findUnguarded(accepted: ReadonlySet<string>): Promise<Unguarded | undefined> {
    if (!this.#tracker) return { reason: cannotBeSaved(HOLDS_THE_HOME), cause: HOLDS_THE_HOME, paths: [] };
    try {
      const unsaved = (await this.#tracker.findUnsaved()).filter(({ path }) => !accepted.has(path));
      const problem = describeUnsaved(unsaved);
      if (!problem) return undefined;
      return {
        reason: `${cannotBeSaved(problem)} ${ASKED_ONCE}`,
        cause: problem,
        paths: unsaved.map(({ path }) => path),
      };
    } catch (error) {
      return { reason: cannotBeSaved(messageOf(error)), cause: messageOf(error), paths: [] };
    }
  }

  /** Lets the first save run beside the checks of the first call. */
  startSaving(): void {
    this.#tracker?.start();
  }

  /** Why a call could not be undone, if it is seen to write over files that only a link keeps. */
  async findOnlyLinked(call: ToolCall, accepted: ReadonlySet<string>): Promise<Unguarded | undefined> {
    const [tracker, output] = [this.#tracker, this.#output];
    if (!tracker || !output) return undefined;
    const linked = (await onlyLinkedAmong(overwritesOf(call), tracker)).filter(({ path }) => !accepted.has(path));
    const work: Unsaved[] = [];
    for (const { path, entry } of linked) {
      const isOutput = await output.includes(path, entry, "");
      if (!isOutput) work.push({ path, size: entry.size, reason: "ignored data that is too large to copy" });
    }
    const cause = describeUnsaved(work);
    if (!cause) return undefined;
    const reason = `It overwrites ${cause}, which /undo could not bring back. ${ASKED_ONCE}`;
    return { reason, cause, paths: work.map(({ path }) => path) };
  }

  /** For when the user has had time to change things. */
  sweepSoon(): void {
    this.#tracker?.sweepSoon();
  }

  /** Saves a point before a call. Rejects if there can be none. */
  async begin(writing: Writing): Promise<Saved> {
    const saved = await this.#save(writing);
    // If Pi dies before `finish`, the next `--undo last` still knows which command was running.
    if (writing.decision.unread) noteRunning(saved.point, true);
    return saved;
  }

  /** Resolves to a line for each loss that has not been told yet. */
  async finish(saved: Saved, jobsAlive: boolean): Promise<string[]> {
    if (saved.writing.tool === "bash") await this.#lookForLoss(saved, "This command");
    else await this.#noteAuthored(saved);
    if (saved.writing.decision.unread) noteRunning(saved.point, false);
    await this.#settleBackground();
    if (jobsAlive) await this.#watchBackground();
    if (saved.writing.tool === "bash") this.sweepSoon();
    return this.#losses.splice(0);
  }

  /** The same for what jobs have destroyed since the last call. */
  async catchUp(jobsAlive: boolean): Promise<string[]> {
    const watched = this.#background;
    // A failure to look is told by `#settleBackground`.
    const changes = watched && (await this.#tracker?.changesSince(watched.mark, WITH_IGNORED).catch(() => undefined));
    const isQuiet = jobsAlive && changes?.length === 0;
    if (watched && !isQuiet) {
      await this.#settleBackground();
      if (jobsAlive) await this.#watchBackground();
    }
    return this.#losses.splice(0);
  }

  /** What a person restores is no job's doing. */
  async whileRestoring<Result>(restore: () => Promise<Result>): Promise<Result> {
    const wasWatching = this.#background !== undefined;
    await this.#settleBackground();
    const result = await restore();
    if (wasWatching) await this.#watchBackground();
    return result;
  }

  async #save(writing: Writing): Promise<Saved> {
    if (!this.#tracker) throw new Error(HOLDS_THE_HOME);
    await this.#settleBackground();
    const label = writing.tool === "bash" ? writing.subject : `${writing.tool} ${writing.subject}`.trimEnd();
    const { mark, point } = await this.#tracker.savePoint(label);
    if (!this.#hasSaved) this.#events.push(this.#treeEvent("first-tree", point));
    this.#hasSaved = true;
    return { writing, mark, point };
  }

  #treeEvent(
    kind: SavedTree["kind"],
    { root, archive, treeBytes }: Pick<Point, "root" | "archive" | "treeBytes">,
  ): SavedTree {
    return { kind, root, archive: archive.folder, bytes: treeBytes, ...(this.isOtherFolder && { isOther: true }) };
  }

  /** A store that fails is reported by the next call that needs it. */
  async #watchBackground(): Promise<void> {
    this.#background = await this.#save(BACKGROUND).catch(() => undefined);
  }

  async #settleBackground(): Promise<void> {
    const watched = this.#background;
    this.#background = undefined;
    if (watched) await this.#lookForLoss(watched, "A background job, or someone working beside it,");
  }

  async #noteAuthored({ mark, point }: Saved): Promise<void> {
    const changes = await this.#tracker?.changesSince(mark, WITH_IGNORED).catch(() => undefined);
    if (!changes) return;
    this.#output?.noteAuthored(changes);
    this.#noteFirstChange(changes);
    await this.#tracker?.saveEnd(point);
  }

  #noteFirstChange(changes: Change[]): void {
    if (this.#hasSeenChange || !changes.some(isReported)) return;
    this.#hasSeenChange = true;
    this.#events.push({ kind: "change" });
  }

  async #lookForLoss({ writing, mark, point }: Saved, who: string): Promise<void> {
    const [tracker, output] = [this.#tracker as Tracker, this.#output as BuildOutput];
    try {
      if (writing.mayLink) await tracker.sweepNow();
      const changes = await tracker.changesSince(mark, WITH_IGNORED);
      const endBytes = await tracker.saveEnd(point);
      const loss = await findLoss(changes, writing, tracker, output);
      output.noteMade(changes, writing.subject);
      this.#noteFirstChange(changes);
      if (!loss) return;
      const { paths: only, reverted, overwritten } = loss;
      const { id } = addPoint({ ...point, kind: "loss", only, endBytes, reverted, overwritten });
      const deed = `destroyed work that git cannot give back: it ${loss.summary}`;
      this.#losses.push(`${who} ${deed}. The way back, for the user: ${waysBack(id)}.`);
      this.#events.push({ kind: "loss", text: `${loss.summary} (by ${point.label})`, points: [id] });
    } catch (error) {
      const cause = visibleLine(messageOf(error), 200);
      this.#losses.push(`What changed could not be checked: ${cause}. To go back, use ${waysBack(point.id)}.`);
      this.#events.push({ kind: "unchecked", text: `${cause} (after ${point.label})`, points: [point.id] });
    }
  }
}

/** Git refreshes its index, and a fetch moves remote branches, in sessions that only read. */
function isReported({ path, before, after }: Change): boolean {
  if (isGitPath(path)) return /\/(?:refs\/(?:heads|tags)|reftable)\//.test(path);
  return !before?.ignored && !after?.ignored;
}

const cannotBeSaved = (cause: string): string =>
  `It runs code that cannot be read, and uncommitted work could not be saved for /undo first: ${cause}.`;

const waysBack = (id: string): string => `\`/undo ${id}\`, or \`pi-automode --undo ${id}\` in a shell`;
