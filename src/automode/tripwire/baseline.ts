import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { attempt, isWithin, resolveExisting } from "../../common/files.ts";
import { findRepository } from "../../git/repository.ts";
import { absolute, type Change, type Entry } from "../../snapshot/entry.ts";
import { Recording } from "../../snapshot/recording.ts";
import type { Places } from "../policy/types.ts";
import { placesNamedInSettings, programSettings } from "./git-settings.ts";

/** Inside a git directory, a submodule's included. */
const GIT_FILE = /^(?:(?:modules|worktrees)\/.+\/)?(?:hooks(?:\/.*(?<!\.sample))?|config(?:\.worktree)?)$|^commondir$/;
const GIT_FOLDER = /^(?:|hooks(?:\/.*)?|(?:modules|worktrees)(?!.*\/(?:objects|refs|logs|lfs)$)(?:\/.*)?)$/;
/** These matter only if the agent directory lies where commands may write. */
const AGENT_FILES = ["automode.json", "settings.json", "extensions"];

export interface Tampering {
  change: Change;
  description: string;
}

/** The files that the fence cannot protect and that later run outside it: git's hooks and settings, and `.pi`. */
export class Baseline {
  readonly recording: Recording;
  readonly #root: string;
  readonly #gitDir: string;
  readonly #included: string[];
  /** Git's settings or its directory have changed, so other places may have to be recorded. */
  isOutdated = false;

  /** Rejects if a file cannot be saved. `sessionDir` is left out, since Pi itself writes there. */
  static async take({ workspace, agentDir, temporary, writable }: Places, sessionDir: string): Promise<Baseline> {
    const repository = findRepository(workspace);
    const root = repository?.root ?? workspace;
    const gitDir = repository?.commonDir ?? join(root, ".git");
    const { hooks, included } = repository ? await placesNamedInSettings(root) : { hooks: [], included: [] };
    const isOpen = (path: string): boolean =>
      [root, gitDir, ...temporary, ...writable].some((folder) => isWithin(folder, path));
    const pointers = [join(root, ".git"), ...(repository ? [join(repository.gitDir, "commondir")] : [])];
    const linkable = [
      join(workspace, ".pi"),
      join(gitDir, "hooks"),
      ...hooks.filter((path) => path !== root),
      ...included,
    ];
    const agentFiles = AGENT_FILES.map((name) => join(agentDir, name));
    const named = [gitDir, ...pointers, ...linkable, ...linkable.map(resolveExisting), ...agentFiles].filter(isOpen);
    const selects = (inGit: RegExp) => (path: string) => {
      const file = absolute(root, path);
      if (isWithin(agentDir, file)) return agentFiles.some((place) => isWithin(place, file));
      if (isWithin(gitDir, file)) return named.includes(file) || inGit.test(relative(gitDir, file));
      return !(file.endsWith(".jsonl") && isWithin(sessionDir, file));
    };
    const selection = { root, paths: [...new Set(named)], includes: selects(GIT_FILE), enters: selects(GIT_FOLDER) };
    return new Baseline(new Recording(selection), root, gitDir, included.map(resolveExisting));
  }

  private constructor(recording: Recording, root: string, gitDir: string, included: string[]) {
    this.recording = recording;
    this.#root = root;
    this.#gitDir = gitDir;
    this.#included = included;
  }

  /** Takes what is on disk as intended: all of it, or one file. */
  acceptCurrent(only?: string): void {
    this.accept(this.recording.changes().filter(({ path }) => !only || isWithin(absolute(this.#root, path), only)));
  }

  accept(changes: readonly Change[]): void {
    this.isOutdated ||= changes.some((change) => this.#isGitSettings(change) || change.path === ".git");
    this.recording.accept(changes);
  }

  /** What has changed that matters. The rest, such as a branch's upstream, is accepted. */
  async compare(): Promise<Tampering[]> {
    const changes = this.recording.changes();
    const found: Tampering[] = [];
    for (const change of changes) {
      const description = await this.#describe(change);
      if (description) found.push({ change, description });
      else this.accept([change]);
    }
    return found;
  }

  async #describe(change: Change): Promise<string | undefined> {
    const { path, before, after } = change;
    const isGits = isWithin(this.#gitDir, absolute(this.#root, path));
    // The loss of a whole repository is for /undo: putting back only its hooks would get in the way.
    if (isGits && !existsSync(this.#gitDir)) return undefined;
    if ([before, after].every((entry) => !entry || entry.type === "folder")) return undefined;
    if (this.#isGitSettings(change) && [before, after].every((entry) => !entry || entry.type === "file")) {
      const [old, now] = await Promise.all([this.#settingsIn(before), this.#settingsIn(after)]);
      if (!now) return `${path} is no longer valid`;
      const added = now.filter((setting) => !old?.includes(setting)).map((setting) => `sets ${setting}`);
      const removed = (old ?? []).filter((setting) => !now.includes(setting)).map((setting) => `drops ${setting}`);
      return added.length + removed.length > 0 ? `${path} ${[...added, ...removed].join(", ")}` : undefined;
    }
    return `${path} was ${before ? (after ? "changed" : "removed") : "added"}`;
  }

  #isGitSettings({ path }: Change): boolean {
    const file = absolute(this.#root, path);
    const isNamedSo = /^config(?:\.worktree)?$/.test(basename(file)) && !/\/hooks\//.test(file);
    return this.#included.includes(file) || (isWithin(this.#gitDir, file) && isNamedSo);
  }

  async #settingsIn(entry: Entry | undefined): Promise<string[] | undefined> {
    if (!entry) return [];
    const content = attempt(() => this.recording.read(entry));
    return content && programSettings(content);
  }
}
