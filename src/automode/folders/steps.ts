import { existsSync, mkdirSync } from "node:fs";
import { ignoring, resolveExisting, UNWRITABLE } from "../../common/files.ts";
import { Mutex } from "../../common/mutex.ts";
import { processWide } from "../../common/process-wide.ts";
import { messageOf, visibleLine } from "../../common/text.ts";
import { jobsOf, pipelineOf } from "../../host/session.ts";
import type { FolderGuard, Refusal } from "../../host/stage.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import type { OtherFolder, Places } from "../../sandbox/places.ts";
import { changesPath } from "../../shell/summary.ts";
import type { Gate } from "../gate.ts";
import { saveAnswer } from "../network/save-answer.ts";
import type { SettingsInForce } from "../settings/store.ts";
import { Candidates, withGitDirs } from "./candidates.ts";
import { grantedFolders } from "./granted.ts";
import { folderToOffer } from "./offer.ts";
import { planWorktrees, refuseWorkInNewWorktree } from "./worktrees.ts";

/** The folders that jobs may still write to, which outlast /reload and /new with them. */
const openToJobs = processWide("automode.folders-open-to-jobs", () => new WeakMap<object, Set<string>>());

interface OpenFolder extends OtherFolder {
  /** The user named it, and may take that back. */
  isByGrant: boolean;
}

/** Opens the workspace's other folders as calls go to them. None is writable before every feature guards it. */
export class FolderSteps {
  readonly #gate: Gate;
  /** A folder stays guarded when its grant is taken back, since a job may still write there. */
  readonly #guarded = new Map<string, FolderGuard[]>();
  /** Calls that a tool makes can come side by side. */
  readonly #opening = new Mutex();
  #open: OpenFolder[] = [];
  #candidates: Candidates | undefined;
  #preparedFor: Places | undefined;

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  guards(): FolderGuard[] {
    return [...this.#guarded.values()].flat();
  }

  /** For a session that inherits jobs. */
  async resume(): Promise<void> {
    const jobs = jobsOf(this.#gate.ctx);
    const folders = (jobs && openToJobs.get(jobs)) ?? [];
    for (const folder of [...folders].filter(existsSync)) await this.#guard(folder).catch(this.#warnAbout(folder));
  }

  async openFor(call: ToolCall, inForce: SettingsInForce): Promise<void> {
    this.#createWritable(inForce.places);
    this.#candidates ??= new Candidates(inForce.places);
    const granted = grantedFolders(this.#gate.folders, inForce, this.#gate.memory.folders);
    const mayLapse = this.#guarded.size > 0;
    if (mayLapse) await this.#closeLapsed(granted);
    const places = (mayLapse ? this.#places() : undefined) ?? inForce.places;
    for (const folder of await this.#candidates.reachedBy(call, granted, places)) {
      await this.#openFolder(folder, granted.includes(folder), places).catch(this.#warnAbout(folder));
    }
  }

  /** Before a dialog. */
  offerTo(call: ToolCall, { places }: SettingsInForce): Refusal {
    const folder = folderToOffer(call, places);
    if (folder) call.folderOffer = { folder, accept: (span) => this.#grant(folder, span, places) };
    return refuseWorkInNewWorktree(call, places);
  }

  planWorktrees(call: ToolCall): void {
    const changesTree = call.reading?.effects.some((effect) => effect.recursive && changesPath(effect));
    const places = changesTree ? this.#places() : undefined;
    if (!places) return;
    planWorktrees(call, places, (folder) => this.#openFolder(folder, false, places).catch(this.#warnAbout(folder)));
  }

  async close(isQuitting: boolean): Promise<void> {
    const guards = this.guards();
    this.#guarded.clear();
    this.#setOpen([]);
    for (const guard of guards) await guard.close(isQuitting);
  }

  async #grant(folder: string, span: "session" | "project", places: Places): Promise<Refusal> {
    try {
      await this.#openFolder(folder, true, places);
    } catch (error) {
      this.#warnAbout(folder)(error);
      return `Automode did not run this call: ${visibleLine(notOpened(folder, error))}`;
    }
    if (span === "session") this.#gate.memory.folders.add(folder);
    else
      await saveAnswer(this.#gate, places.workspace, ({ folders }) => ({
        folders: [...new Set([...folders, folder])],
      }));
    return undefined;
  }

  async #openFolder(folder: string, isByGrant: boolean, places: Places): Promise<void> {
    if (resolveExisting(folder) !== folder) throw new Error("it has become a link");
    mkdirSync(folder, { recursive: true });
    await this.#opening.inTurn(() => this.#guard(folder));
    this.#setOpen([...this.#open.filter(({ path }) => path !== folder), { ...withGitDirs(folder, places), isByGrant }]);
  }

  async #guard(folder: string): Promise<void> {
    if (this.#guarded.has(folder)) return;
    const guards: FolderGuard[] = [];
    try {
      for await (const guard of pipelineOf(this.#gate.ctx).guardFolder(folder, this.#gate.ctx)) guards.push(guard);
    } catch (error) {
      for (const guard of guards) await guard.close(true);
      throw error;
    }
    this.#guarded.set(folder, guards);
    const jobs = jobsOf(this.#gate.ctx);
    if (jobs) openToJobs.set(jobs, new Set(openToJobs.get(jobs)).add(folder));
  }

  /** Those that have gone, and those whose grant the user has taken back. */
  async #closeLapsed(granted: string[]): Promise<void> {
    for (const [folder, guards] of this.#guarded) {
      if (existsSync(folder)) continue;
      this.#guarded.delete(folder);
      for (const guard of guards) await guard.close(true);
    }
    const standing = this.#open.filter(
      ({ path, isByGrant }) => this.#guarded.has(path) && (!isByGrant || granted.includes(path)),
    );
    if (standing.length < this.#open.length) this.#setOpen(standing);
  }

  #setOpen(open: OpenFolder[]): void {
    this.#open = open;
    this.#gate.store.setOtherFolders(open);
  }

  #places(): Places | undefined {
    const now = this.#gate.refresh();
    return now.state === "on" ? now.places : undefined;
  }

  /** Landlock can grant only what exists, and a command cannot make it in a parent that is closed. */
  #createWritable(places: Places): void {
    if (this.#preparedFor === places) return;
    this.#preparedFor = places;
    const opened = this.#open.flatMap(({ path, gitDirs }) => [path, ...gitDirs]);
    for (const folder of places.writable.filter((path) => !opened.includes(path))) {
      ignoring(UNWRITABLE, () => mkdirSync(folder, { recursive: true }));
    }
  }

  #warnAbout(folder: string): (error: unknown) => void {
    return (error) => this.#gate.warnOnce(notOpened(folder, error));
  }
}

const notOpened = (folder: string, error: unknown): string =>
  `${folder} stays outside the workspace, because it could not be saved and protected: ${messageOf(error)}`;
