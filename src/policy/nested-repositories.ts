// Finds the repositories that go when a folder is removed.
import { statOf } from "../shell/paths.ts";
import { namesIn, statsOf } from "../snapshot/entry.ts";
import { isOutput, isSurelyOutput } from "./disposable.ts";

/** People keep a trial near the top, as in `tmp/trials/mine`, and a build can be large. */
const DEEPEST_LEVEL = 2;
const MOST_NAMES_PER_FOLDER = 200;

const isRepository = (folder: string): boolean => statOf(`${folder}/.git`)?.isDirectory() === true;

/**
 * The path itself, if it is one. Git's status tells of those further down, except in a folder such as `tmp`, whose
 * files pass for output. What a tool has cloned into a folder of its own does not count.
 */
export function repositoriesAt(path: string, workspace: string, level = 0): string[] {
  if (isSurelyOutput(path, workspace)) return [];
  if (isRepository(path)) return [path];
  const looksInside = level < DEEPEST_LEVEL && isOutput(path, workspace) && statsOf(path)?.isDirectory();
  const names = looksInside ? namesIn(path).slice(0, MOST_NAMES_PER_FOLDER) : [];
  return names.flatMap((name) => repositoriesAt(`${path}/${name}`, workspace, level + 1));
}
