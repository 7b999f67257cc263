import { join } from "node:path";
import { decodeName } from "../../common/file-names.ts";
import { messageOf } from "../../common/text.ts";
import type { Change } from "../../snapshot/entry.ts";
import { type Comparison, changedFiles, compareWithFirstPoints, lacksContent, readVersions } from "./comparison.ts";
import { DiffFolder } from "./diff-folder.ts";
import { compareHistory, type HistoryChanges } from "./history.ts";
import { type LostTest, LostTests } from "./lost-tests.ts";
import type { Session } from "./sessions.ts";

/** The lines of further files are not counted. `--diff` has them all. */
const MOST_COUNTED = 2000;
/** With `-z`: the counts, then the old and the new path, of which one may be /dev/null. */
const NUMSTAT = /(\d+)\t(\d+)\t\0([^\0]+)\0([^\0]+)\0/g;

export interface Changes extends HistoryChanges {
  files: ChangedFile[];
  /** Those that were newly skipped or deleted. */
  tests: LostTest[];
  /** Why the changes are not known, if they are not. */
  unknownBecause?: string;
}

export interface ChangedFile {
  path: string;
  status: "added" | "removed" | "changed";
  /** Missing for a binary or very large file. */
  added?: number;
  removed?: number;
}

const WRITING_TOOLS = ["bash", "write", "edit"];
const NO_POINT = "Undo saved no point in this session";
const NO_CHANGES: Changes = { files: [], tests: [], commits: [], branches: [] };

/** The rest of a report must not be lost with the saved work, so this never rejects. */
export async function summarizeChanges(session: Session): Promise<Changes> {
  try {
    const comparisons = await compareWithFirstPoints(session);
    const [comparison, ...others] = comparisons;
    if (!comparison) return mayHaveWritten(session) ? { ...NO_CHANGES, unknownBecause: NO_POINT } : NO_CHANGES;
    const startedAt = session.sittings[0]?.startedAt ?? 0;
    const [lists, history] = await Promise.all([
      Promise.all(comparisons.map(listFiles)),
      compareHistory(comparison, others, startedAt),
    ]);
    return { files: lists.flatMap(({ files }) => files), tests: lists.flatMap(({ tests }) => tests), ...history };
  } catch (error) {
    return { ...NO_CHANGES, unknownBecause: messageOf(error) };
  }
}

const mayHaveWritten = ({ sittings }: Session): boolean =>
  sittings.some(({ entries }) => entries.some((entry) => entry.kind === "call" && WRITING_TOOLS.includes(entry.tool)));

async function listFiles(comparison: Comparison): Promise<Pick<Changes, "files" | "tests">> {
  const changes = changedFiles(comparison);
  if (changes.length === 0) return { files: [], tests: [] };
  const tests = new LostTests();
  using folder = new DiffFolder(comparison.way);
  for await (const file of readVersions(comparison, changes.slice(0, MOST_COUNTED))) {
    if (lacksContent(file)) continue;
    folder.add(file);
    tests.add({ ...file, path: join(comparison.way, file.path) });
  }
  const rows = decodeName(await folder.diff(["--numstat", "-z"])).matchAll(NUMSTAT);
  const counts = new Map<string, { added: number; removed: number }>();
  for (const [, added, removed, before = "", after = ""] of rows) {
    const path = (after === "/dev/null" ? before : after).slice("a/".length);
    counts.set(path, { added: Number(added), removed: Number(removed) });
  }
  const files = changes.map((change) => {
    const path = join(comparison.way, change.path);
    return { path, status: statusOf(change), ...counts.get(path) };
  });
  return { files, tests: tests.list() };
}

function statusOf({ before, after }: Change): ChangedFile["status"] {
  if (!before) return "added";
  return after ? "changed" : "removed";
}
