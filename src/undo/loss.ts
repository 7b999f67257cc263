import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { encodeName } from "../common/file-names.ts";
import { formatAge, plural, visibleLine } from "../common/text.ts";
import { findObjectIds } from "../git/objects.ts";
import { matchesGlob } from "../shell/glob.ts";
import type { PathSpec } from "../shell/path-spec.ts";
import { absolute, type Change, type Entry, inodeOf, type LastCopy, statsOf } from "../snapshot/entry.ts";
import { isGitPath } from "../snapshot/git-files.ts";
import { savedOriginal } from "../snapshot/originals.ts";
import type { Tracker } from "../snapshot/tracker.ts";
import { GitAroundCommand } from "./before-command.ts";
import type { BuildOutput } from "./build-output.ts";
import { isRoutineSideFile } from "./database-logs.ts";
import { findDroppedCommits } from "./dropped-commits.ts";
import { findGitHarm } from "./git-harm.ts";
import { findOverwritten, mayBeOverwritten } from "./overwritten.ts";
import { findReverted } from "./reverted.ts";
import { findUnstaged } from "./staged.ts";
import type { Writing } from "./undo.ts";

export interface Loss {
  /** Completes "This command …", such as "removed notes.md". */
  summary: string;
  /** All that the command changed or removed. What it added may stay. */
  paths: string[];
  /** The files that git gave an older content. */
  reverted: string[];
  /** The files that got wholly other content. */
  overwritten: string[];
}

const VERBS = ["removed", "emptied", "reverted", "overwrote"] as const;
type Verb = (typeof VERBS)[number];

/** All that `echo >file` leaves. */
const BLANK_LINE = "8b137891791fe96927ad78e64b0aad7bded08bdc";
/** The last may not exist, and git then gives up. */
const REVISIONS = ["HEAD", "stash", "stash^3", "HEAD@{1}"];
const NAMES_SHOWN = 3;

/** The uncommitted work and history that a command destroyed without its text saying so. */
export async function findLoss(
  changes: Change[],
  writing: Writing,
  tracker: Tracker,
  output: BuildOutput,
): Promise<Loss | undefined> {
  const { root } = tracker;
  const { destroys, unread } = writing.decision;
  // `git switch` names the whole worktree, which must not excuse a script that runs beside it.
  const isSaid = covers(unread ? destroys.filter(({ text }) => text !== root) : destroys);
  const unsaid = changes.filter(({ path, before }) => before && !isSaid(absolute(root, path)));
  const arrived = new Set(changes.flatMap(arrivals));
  using around = new GitAroundCommand(changes, tracker);
  const { all: allReverted, uncommitted: reverted } = await findReverted(around);
  const changed = new Set(changes.map(({ path }) => path));
  const rewritten = unread
    ? unsaid.filter(mayBeOverwritten).filter(({ path, before }) => !output.isFromCommand(path, before as Entry))
    : [];
  const overwritten = await findOverwritten(rewritten, tracker);
  const verbOf = (change: Change): Verb | undefined =>
    verbFor(change, root, reverted) ?? (overwritten.has(change.path) ? "overwrote" : undefined);
  const isHarmed = (change: Change): boolean => !isRoutineSideFile(change, changed) && verbOf(change) !== undefined;
  const wasMoved = ({ before }: Change): boolean => arrived.has(contentId(before as Entry) ?? fileId(before as Entry));
  const harmed = unsaid.filter((change) => isHarmed(change) && !wasMoved(change));
  const lost = await notInGit(await withoutOutput(harmed, writing, output), tracker);
  const gitChanges = unsaid.filter(({ path }) => isGitPath(path));
  const harm = unread ? await findUnsaidGitHarm(gitChanges, writing, around) : [];
  if (lost.length === 0 && harm.length === 0) return undefined;
  const deeds = VERBS.flatMap((verb) => {
    const names = lost.filter((change) => verbOf(change) === verb).map(({ path }) => path);
    return names.length > 0 ? `${verb} ${listNames(names)}` : [];
  });
  const caveat = describeGaps(lost, tracker);
  const paths = changes.filter(({ path, before }) => (isGitPath(path) ? harm.length > 0 : before));
  return {
    summary: [...deeds, ...harm].join("; ") + caveat,
    paths: paths.map(({ path }) => path),
    reverted: allReverted,
    overwritten: lost.filter((change) => verbOf(change) === "overwrote").map(({ path }) => path),
  };
}

/** In phrases. Harm to the repository as a whole makes the smaller losses not worth naming. */
async function findUnsaidGitHarm(changes: Change[], writing: Writing, around: GitAroundCommand): Promise<string[]> {
  const { tracker } = around;
  const { refs = [], staged = [] } = writing.decision.namedInGit ?? {};
  const [isRefSaid, isUnstagingSaid] = [covers(refs), covers(staged)];
  const harm = await findGitHarm(changes, isRefSaid, tracker);
  if (harm.length > 0) return harm;
  const phrases = isRefSaid("HEAD") ? [] : await findDroppedCommits(around);
  const unstaged = (await findUnstaged(around)).filter((path) => !isUnstagingSaid(absolute(tracker.root, path)));
  if (unstaged.length > 0) phrases.push(`discarded the staged version of ${listNames(unstaged)}`);
  return phrases;
}

function verbFor({ path, before, after }: Change, root: string, reverted: Set<string>): Verb | undefined {
  const isWork = before?.type === "link" || (before?.size && before.held !== "blob");
  if (!isWork || isGitPath(path)) return undefined;
  if (!after) return verbForUnlisted(absolute(root, path));
  if (after.type !== before.type) return "removed";
  if (after.type !== "file") return undefined;
  if (after.size === 0 || (after.hash === BLANK_LINE && before.size > 1)) return "emptied";
  return reverted.has(path) ? "reverted" : undefined;
}

/** One that is still there is now taken for something that can be rebuilt. */
function verbForUnlisted(file: string): Verb | undefined {
  const stats = statsOf(file);
  if (!stats || stats.isDirectory()) return "removed";
  return stats.size === 0 ? "emptied" : undefined;
}

async function withoutOutput(changes: Change[], { subject }: Writing, output: BuildOutput): Promise<Change[]> {
  const work: Change[] = [];
  for (const change of changes) {
    if (!(await output.includes(change.path, change.before as Entry, subject))) work.push(change);
  }
  return work;
}

/** The sentences about lost files that cannot come back exactly as they were. */
function describeGaps(lost: Change[], { root, archive }: Tracker): string {
  const unsaved: string[] = [];
  const older: string[] = [];
  for (const { path, before } of lost) {
    if (before?.type !== "file") continue;
    const isExact = before.held === "original" ? savedOriginal(absolute(root, path), before, archive) : before.held;
    if (isExact) continue;
    if (before.lastCopy) older.push(`. The last copy of ${visibleLine(path, 80)} ${describeCopy(before.lastCopy)}`);
    else unsaved.push(path);
  }
  const noCopy = unsaved.length > 0 ? `. No copy could be saved of ${listNames(unsaved)}` : "";
  return noCopy + older.slice(0, NAMES_SHOWN).join("");
}

const describeCopy = ({ at, torn }: LastCopy): string =>
  `is ${formatAge(Date.now() - at)} old${torn ? ", and was made while the file was being written" : ""}`;

/** What tells that something has been moved or copied here. A file that is only linked has no hash. */
function arrivals({ before, after }: Change): string[] {
  if (!after) return [];
  const isAnotherFile = after.type === "file" && (!before || inodeOf(before) !== inodeOf(after));
  return [contentId(after) ?? [], isAnotherFile ? fileId(after) : []].flat();
}

const fileId = (entry: Entry): string => `${inodeOf(entry)}:${entry.size}`;

function contentId({ hash: id, target }: Entry): string | undefined {
  return target === undefined ? id : blobId("sha1", encodeName(target));
}

const blobId = (algorithm: "sha1" | "sha256", bytes: Buffer): string =>
  createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");

/** Whether a path, or a folder above it, is among these paths and patterns. */
function covers(said: readonly PathSpec[]): (path: string) => boolean {
  const textsOf = (wanted: PathSpec["kind"]) => said.filter(({ kind }) => kind === wanted).map(({ text }) => text);
  const [exact, patterns] = [new Set(textsOf("literal")), textsOf("glob")];
  return function isCovered(path): boolean {
    if (said.length === 0 || path === dirname(path)) return false;
    return exact.has(path) || patterns.some((pattern) => matchesGlob(pattern, path)) || isCovered(dirname(path));
  };
}

async function notInGit(changes: Change[], tracker: Tracker): Promise<Change[]> {
  const names = REVISIONS.flatMap((revision) => changes.map(({ path }) => `${revision}:${path}`));
  const inGit = new Set(await findObjectIds(names, { cwd: tracker.root }));
  const usesSha256 = inGit.values().some((id) => id?.length === 64);
  const lost: Change[] = [];
  for (const change of changes) {
    const before = change.before as Entry;
    const id = usesSha256 ? await sha256Of(before, tracker) : contentId(before);
    if (id === undefined || !inGit.has(id)) lost.push(change);
  }
  return lost;
}

/** The store names content by SHA-1, so the id in a repository of the other kind has to be worked out. */
async function sha256Of(entry: Entry, tracker: Tracker): Promise<string | undefined> {
  if (entry.target !== undefined) return blobId("sha256", encodeName(entry.target));
  return entry.held === "copy" && !entry.ignored ? blobId("sha256", await tracker.read(entry)) : undefined;
}

function listNames(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => visibleLine(name, 80));
  const rest = names.length - shown.length;
  return shown.join(", ") + (rest > 0 ? ` and ${plural(rest, "more file")}` : "");
}
