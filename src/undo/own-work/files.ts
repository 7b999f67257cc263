import { type Change, type Entry, isSame } from "../../snapshot/entry.ts";

/** The version of a file that is not there. Any other is the id that git would give its content. */
export const ABSENT = "absent";

/** An unbroken series of the agent's changes to one path. */
interface History {
  /** What the agent found there, and each version that it has made since. */
  versions: string[];
  last: Entry | undefined;
}

const versionOf = (entry: Entry | undefined): string =>
  entry ? (entry.hash ?? `${entry.type} ${entry.target ?? entry.stamp}`) : ABSENT;

/** Which changes to the worktree's files the agent made. Paths are relative to the tracker's root. */
export class FileHistories {
  readonly #histories = new Map<string, History>();
  /** Uncommitted content that the agent came upon. It stays the user's wherever it turns up again. */
  readonly #usersContent = new Set<string>();

  /** `isByAgent` says whether the call accounts for a change. Returns whether a version that it made may hold the user's work. */
  note(changes: readonly Change[], isByAgent: (change: Change) => boolean): (version: string) => boolean {
    const toUsersWork = changes.filter((change) => this.#replacesUsersWork(change));
    for (const { before } of toUsersWork) if (before?.size) this.#usersContent.add(versionOf(before));
    // What was removed may have been moved and then edited, and so be in any file that the call wrote.
    const mayHaveMoved = toUsersWork.some(({ before, after }) => !after && !before?.ignored);
    const mayBeUsers = (version: string) => version !== ABSENT && (mayHaveMoved || this.#usersContent.has(version));

    for (const change of changes) {
      const { path, before, after } = change;
      if (mayBeUsers(versionOf(after)) || !isByAgent(change)) {
        this.#histories.delete(path);
        continue;
      }
      const versions = this.#unbroken(path, before) ?? [versionOf(before)];
      versions.push(versionOf(after));
      this.#histories.set(path, { versions, last: after });
    }
    return mayBeUsers;
  }

  /** The versions from which only the agent's changes lead to this one, and this one. */
  versionsUpTo(path: string, entry: Entry | undefined): string[] {
    return [...(this.#unbroken(path, entry) ?? [versionOf(entry)])];
  }

  /** Whether only the agent's changes lie between each of these versions and what is there now. */
  leadsFrom(versions: readonly string[], path: string, now: Entry | undefined): boolean {
    const known = this.#unbroken(path, now);
    return known !== undefined && versions.every((version) => known.includes(version));
  }

  /** Whether the agent found nothing at a path, and only its changes lead to what is there now. */
  beganAbsent(path: string, now: Entry | undefined): boolean {
    return this.#unbroken(path, now)?.[0] === ABSENT;
  }

  /** Whether a change only takes a file back to a version from among the agent's changes to it. */
  returnsToEarlier({ path, before, after }: Change): boolean {
    return this.leadsFrom([versionOf(after)], path, before);
  }

  /** Notes a version that the agent made on its way to the latest, and that no tracker saw. */
  passedThrough(path: string, version: string): void {
    this.#histories.get(path)?.versions.splice(-1, 0, version);
  }

  has(path: string): boolean {
    return this.#histories.has(path);
  }

  /** Whether it was the agent that took a file from one version to another, whatever has come since. */
  went(path: string, from: string, to: string): boolean {
    const versions = this.#histories.get(path)?.versions ?? [];
    return versions.includes(from) && versions.indexOf(from) < versions.lastIndexOf(to);
  }

  #unbroken(path: string, now: Entry | undefined): string[] | undefined {
    const history = this.#histories.get(path);
    return history && isSame(history.last, now) ? history.versions : undefined;
  }

  #replacesUsersWork({ path, before }: Change): boolean {
    if (before?.type !== "file" || before.held === "blob") return false;
    return this.#unbroken(path, before) === undefined;
  }
}
