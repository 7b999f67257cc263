// How a session's workspace differs from its first point.
import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { onDisk } from "../../common/file-names.ts";
import { ignoring, isWithin, UNREADABLE } from "../../common/files.ts";
import type { Entry as JournalEntry, SavedTree } from "../../host/journal/events.ts";
import { Archive } from "../../snapshot/archive.ts";
import { absolute, type Change, type Entry, isSame } from "../../snapshot/entry.ts";
import { DAMAGED, ignoreCodes } from "../../snapshot/errors.ts";
import { isGitPath, readContent, unpackBlobs } from "../../snapshot/git-files.ts";
import { readTree, readUpdates } from "../../snapshot/journal.ts";
import type { SavedFiles } from "../../snapshot/saved-git.ts";
import { finish } from "../../snapshot/steps.ts";
import type { Session, Sitting } from "./sessions.ts";

/** A larger file is named, and its lines are not compared. */
const LARGEST_COMPARED = 8 * 2 ** 20;

export interface Comparison {
  /** The way from the top of the workspace to this folder. Empty for the workspace itself. */
  way: string;
  first: SavedFiles;
  /** Undefined while the session runs, and after a kill. The disk then stands in for it. */
  last: SavedFiles | undefined;
  /** Ignored files and git's own among them. */
  changes: Change[];
}

/** Both sides of a changed file or link. A side that is absent has no entry. */
export interface FileVersions {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
}

export interface Version {
  entry: Entry;
  /** Undefined for a link, and for a file that is too large or was not saved. */
  content: Buffer | undefined;
}

/** The workspace and then its other folders. Empty if the session saved no point. Throws if the store no longer has one. */
export async function compareWithFirstPoints(session: Session): Promise<Comparison[]> {
  const ofWorkspace = await compareFolder(session, ({ isOther }) => !isOther);
  if (!ofWorkspace) return [];
  const comparisons = [{ ...ofWorkspace, way: "" }];
  const trees = session.sittings.flatMap(({ entries }) => entries.filter(isTree));
  // What a worktree that has been removed leaves behind is its commits.
  const roots = new Set(trees.filter(({ root, isOther }) => isOther && existsSync(root)).map(({ root }) => root));
  for (const root of roots) {
    const other = await compareFolder(session, (tree) => tree.isOther === true && tree.root === root);
    if (!other) continue;
    // One folder may lie in another.
    const isListed = ({ path }: Change) => comparisons.some(({ first }) => isWithin(first.root, absolute(root, path)));
    const changes = other.changes.filter((change) => !isListed(change));
    comparisons.push({ ...other, changes, way: relative(ofWorkspace.first.root, root) });
  }
  return comparisons;
}

type Compared = Omit<Comparison, "way">;

async function compareFolder(
  { sittings }: Session,
  isOfFolder: (tree: SavedTree) => boolean,
): Promise<Compared | undefined> {
  const treesIn = ({ entries }: Sitting) => entries.filter(isTree).filter(isOfFolder);
  const trees = sittings.flatMap(treesIn);
  const firstTree = trees.find(({ kind }) => kind === "first-tree");
  if (!firstTree) return undefined;
  const first = readSaved(firstTree);
  const lastWriter = sittings.findLast((sitting) => treesIn(sitting).length > 0);
  const lastTree = trees.at(-1) as SavedTree;
  if (lastWriter?.state !== "ended" || lastTree.kind !== "last-tree") return compareWithDisk(first);

  const isSameLog = lastTree.archive === firstTree.archive;
  const { last, paths } = isSameLog ? readOnFrom(first, firstTree, lastTree) : readAnew(first, lastTree);
  const all = paths.map((path) => ({ path, before: first.entries.get(path), after: last.entries.get(path) }));
  const changes = all.filter(({ before, after }) => !isSame(before, after));
  return { first, last, changes: changes.sort((one, other) => (one.path < other.path ? -1 : 1)) };
}

/** The last tree, and the paths in which it may differ from the first. */
interface LastTree {
  last: SavedFiles;
  paths: string[];
}

/** Only what the session added to the log is parsed, which in a large workspace is a small part of it. */
function readOnFrom(first: SavedFiles, firstTree: SavedTree, lastTree: SavedTree): LastTree {
  const updates = readUpdates(lastTree.archive, firstTree.bytes, lastTree.bytes);
  const entries = new Map(first.entries);
  for (const [path, entry] of updates) {
    if (entry) entries.set(path, entry);
    else entries.delete(path);
  }
  return { last: { ...first, entries }, paths: [...updates.keys()] };
}

function readAnew(first: SavedFiles, lastTree: SavedTree): LastTree {
  const last = readSaved(lastTree);
  return { last, paths: [...new Set([...first.entries.keys(), ...last.entries.keys()])] };
}

const isTree = (entry: JournalEntry): entry is JournalEntry & SavedTree =>
  entry.kind === "first-tree" || entry.kind === "last-tree";

function readSaved({ root, archive, bytes }: SavedTree): SavedFiles {
  if (!existsSync(archive)) throw new Error("the session's saved work has expired or was deleted");
  return { root, archive: new Archive(archive), entries: finish(readTree(archive, bytes)) };
}

async function compareWithDisk(first: SavedFiles): Promise<Compared> {
  const { compareWithTree } = await import("../../snapshot/restore.ts");
  const { changes, isIgnored } = await compareWithTree(first, first.entries);
  const marked = (change: Change): Change =>
    change.after && isIgnored(change) ? { ...change, after: { ...change.after, ignored: true } } : change;
  return { first, last: undefined, changes: changes.map(marked) };
}

/** The files and links that git would show, untracked ones included. */
export function changedFiles({ changes }: Comparison): Change[] {
  const asFile = (entry: Entry | undefined): Entry | undefined => (entry?.type === "folder" ? undefined : entry);
  return changes
    .filter(({ path, before, after }) => !isGitPath(path) && !before?.ignored && !after?.ignored)
    .map(({ path, before, after }) => ({ path, before: asFile(before), after: asFile(after) }))
    .filter(({ before, after }) => before ?? after);
}

/** One file at a time, so that memory does not grow with their number. */
export async function* readVersions({ first, last }: Comparison, changes: Change[]): AsyncGenerator<FileVersions> {
  // One question to git for each side, and not one for each file.
  await unpackBlobs(first.archive, changes.map(({ before }) => before).filter(isCompared));
  if (last) await unpackBlobs(last.archive, changes.map(({ after }) => after).filter(isCompared));
  const read = async (saved: SavedFiles | undefined, path: string, entry: Entry): Promise<Version> => {
    if (!isCompared(entry)) return { entry, content: undefined };
    if (saved) return { entry, content: await readContent(saved.archive, path, entry).catch(ignoreCodes([DAMAGED])) };
    return { entry, content: ignoring(UNREADABLE, () => readFileSync(onDisk(absolute(first.root, path)))) };
  };
  for (const { path, before, after } of changes) {
    yield {
      path,
      before: before && (await read(first, path, before)),
      after: after && (await read(last, path, after)),
    };
  }
}

const isCompared = (entry: Entry | undefined): boolean => entry?.type === "file" && entry.size <= LARGEST_COMPARED;

export const lacksContent = ({ before, after }: FileVersions): boolean =>
  [before, after].some((version) => version?.entry.type === "file" && !version.content);
