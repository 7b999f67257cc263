import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin } from "../../common/files.ts";
import { findRepository } from "../../git/repository.ts";
import type { Setting } from "../../git/settings.ts";
import type { CommitOrigins } from "../../protect/commit-origins.ts";
import { broughtInByGit } from "../../protect/from-git.ts";
import type { Breach, Contents, ProtectedSet } from "../../protect/types.ts";
import { absolute, type Change, type Entry, isSame } from "../../snapshot/entry.ts";
import { isGitPath } from "../../snapshot/git-files.ts";
import type { Selection } from "../../snapshot/recording.ts";
import { noteAddedRemotes } from "../network/added-remotes.ts";
import type { AdmittedCall } from "./admitted.ts";
import { programSettings, settingsInFile } from "./git-settings.ts";
import { isHuskyFile, leadsToCommittedHooks } from "./hook-folders.ts";
import type { ProtectedPaths } from "./paths.ts";

const MOST_EARLIER_VERSIONS = 100;

/** What is known of a session, and outlasts any one baseline. */
export interface SessionHistory {
  origins: CommitOrigins;
  /** What has been accepted at each absolute path before. Undefined means that it was absent. */
  earlier: Map<string, (Entry | undefined)[]>;
}

/** Which changes to git's hooks, git's settings and `.pi` may stand. */
export class HooksRule implements ProtectedSet {
  readonly kind = "automode-hooks-1";
  readonly needsNote = false;
  readonly selection: Selection;
  readonly paths: ProtectedPaths;
  /** Git's settings or its directory have changed, so other places may have to be protected. */
  isOutdated = false;
  readonly #history: SessionHistory;
  readonly #note: string;

  constructor(paths: ProtectedPaths, history: SessionHistory) {
    this.paths = paths;
    this.selection = paths.selection;
    this.#history = history;
    this.#note = JSON.stringify(paths.selection.paths);
  }

  async findBreaches(changes: Change[], contents: Contents, call: AdmittedCall | undefined): Promise<Breach[]> {
    const breaches: Breach[] = [];
    for (const change of changes) {
      const isAdmitted = call?.admitsFile(this.#fileOf(change), this.selection.paths);
      if (isAdmitted || this.#runsNothing(change) || this.#wasAcceptedEarlier(change)) continue;
      if (isGeneratedByHusky(change, contents)) continue;
      const what = this.#isSettingsFile(change) ? await this.#judgeSettings(change, contents, call) : describe(change);
      if (what) breaches.push({ change, description: `${change.path} ${what}` });
    }
    const fromGit = await this.#broughtInByGit(
      breaches.map(({ change }) => change),
      contents,
    );
    return breaches.filter(({ change }) => !fromGit.has(change));
  }

  onAccepted(changes: readonly Change[]): void {
    const { earlier } = this.#history;
    for (const change of changes) {
      const file = this.#fileOf(change);
      earlier.set(file, [...(earlier.get(file) ?? []), change.before].slice(-MOST_EARLIER_VERSIONS));
      if (this.#holdsSettings(file) || basename(file) === ".git") this.isOutdated = true;
    }
  }

  /** Beside a job, another Pi may take a change for the user's. */
  noteFor(_label: string, inCall: boolean): string | undefined {
    return inCall ? this.#note : undefined;
  }

  sharedWith(note: string): (path: string) => boolean {
    const { root, paths: ours } = this.selection;
    const both = [ours, JSON.parse(note) as string[]];
    return (path) => both.every((places) => places.some((place) => isWithin(place, absolute(root, path))));
  }

  /** A new remote may stand, but is remembered as the agent's. */
  async #judgeSettings(change: Change, contents: Contents, call: AdmittedCall | undefined): Promise<string> {
    const settingsIn = async (entry: Entry | undefined): Promise<Setting[] | undefined> => {
      if (!entry) return [];
      return contents.holds(entry) ? settingsInFile(contents.read(entry)) : undefined;
    };
    const [old = [], now] = await Promise.all([settingsIn(change.before), settingsIn(change.after)]);
    if (!now) return "is no longer valid";
    noteAddedRemotes(this.#fileOf(change), old, now);
    const mayAdd = (setting: string) => this.#turnsOnCommittedHooks(change, setting);
    return describeSettings(programSettings(old), programSettings(now), call, mayAdd);
  }

  #runsNothing(change: Change): boolean {
    const { before, after } = change;
    const file = this.#fileOf(change);
    if ([before, after].every((entry) => !entry || entry.type === "folder")) return true;
    // The loss of a repository, a submodule or a worktree is for /undo: putting back a part would get in the way.
    const gitDir = this.paths.gitDirs.find((folder) => isWithin(folder, file));
    if (gitDir && !existsSync(gitDir)) return true;
    const isOfRemovedWorktree = gitDir && isWithin(`${gitDir}/worktrees`, file) && !existsSync(dirname(file));
    return !after && (basename(file) === ".git" || Boolean(isOfRemovedWorktree));
  }

  /** Absence does not count, or a script could remove any hook that was added in this session. */
  #wasAcceptedEarlier(change: Change): boolean {
    const versions = this.#history.earlier.get(this.#fileOf(change)) ?? [];
    return change.after !== undefined && versions.some((version) => isSame(version, change.after));
  }

  async #broughtInByGit(changes: Change[], contents: Contents): Promise<Set<Change>> {
    const { root } = this.selection;
    const repository = changes.length > 0 ? findRepository(root) : undefined;
    if (repository?.root !== root) return new Set();
    // A script may just have pointed git at a directory of its own.
    const knownDir = this.paths.repository?.commonDir ?? repository.commonDir;
    if (knownDir !== repository.commonDir) return new Set();
    const { origins, earlier } = this.#history;
    const earlierAt = (path: string) => earlier.get(absolute(root, path)) ?? [];
    return broughtInByGit(changes, { repository, trusted: origins, contents, earlier: earlierAt });
  }

  async #turnsOnCommittedHooks(change: Change, setting: string): Promise<boolean> {
    const { repository } = this.paths;
    const [, folder] = /^core\.hookspath=(.*)$/s.exec(setting) ?? [];
    if (!repository || folder === undefined || this.#fileOf(change) !== join(repository.commonDir, "config"))
      return false;
    return leadsToCommittedHooks(folder, repository, this.#history.origins);
  }

  #isSettingsFile(change: Change): boolean {
    const isPlainFile = [change.before, change.after].every((entry) => !entry || entry.type === "file");
    return isPlainFile && this.#holdsSettings(this.#fileOf(change));
  }

  #holdsSettings(file: string): boolean {
    const { included, gitDirs } = this.paths;
    const isNamedSo = /^config(?:\.worktree)?$/.test(basename(file)) && !file.includes("/hooks/");
    return included.includes(file) || (isNamedSo && gitDirs.some((folder) => isWithin(folder, file)));
  }

  #fileOf({ path }: Change): string {
    return absolute(this.selection.root, path);
  }
}

/** It may not take the place of a hook that did something else. */
function isGeneratedByHusky({ path, before, after }: Change, contents: Contents): boolean {
  const hasHuskyContent = (entry: Entry): boolean =>
    entry.type === "file" && contents.holds(entry) && isHuskyFile(path, contents.read(entry));
  const isInHuskyFolder = /(?:^|\/)_\/[^/]+$/.test(path) && !isGitPath(path);
  const staysExecutable = !before || !after || (after.mode & before.mode & 0o100) === (before.mode & 0o100);
  return (
    isInHuskyFolder &&
    after !== undefined &&
    hasHuskyContent(after) &&
    (!before || hasHuskyContent(before)) &&
    staysExecutable
  );
}

function describe({ before, after }: Change): string {
  if (!before) return "was added";
  return after ? "was changed" : "was removed";
}

/** Empty if no setting that runs a program has changed, as with a new remote or upstream. */
async function describeSettings(
  old: string[],
  now: string[],
  call: AdmittedCall | undefined,
  mayAdd: (setting: string) => Promise<boolean>,
): Promise<string> {
  const onlyIn = (one: string[], other: string[]): string[] =>
    one.filter((setting) => !other.includes(setting) && !call?.admitsSetting(setting));
  const added: string[] = [];
  for (const setting of onlyIn(now, old)) if (!(await mayAdd(setting))) added.push(`sets ${setting}`);
  const dropped = onlyIn(old, now).map((setting) => `drops ${setting}`);
  return [...added, ...dropped].join(", ");
}
