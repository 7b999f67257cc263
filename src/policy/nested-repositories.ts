// Finds the repositories that go when a folder is removed.
import { statOf } from "../shell/paths.ts";
import { namesIn, statsOf } from "../snapshot/entry.ts";
import { isSurelyOutput } from "./disposable.ts";

/** A build can be large, and people keep a repository near the top, where the search begins. */
const MOST_PATHS = 10_000;

const isRepository = (folder: string): boolean => statOf(`${folder}/.git`)?.isDirectory() === true;

/**
 * The repositories at or beneath a path. Git's status does not tell of those in an ignored folder such as `tmp`.
 * What a tool has cloned into a folder of its own does not count.
 */
export function repositoriesAt(path: string, workspace: string): string[] {
  const repositories: string[] = [];
  const queue = [path];
  for (const next of queue) {
    if (!statsOf(next)?.isDirectory() || isSurelyOutput(next, workspace)) continue;
    if (isRepository(next)) {
      repositories.push(next);
    } else if (queue.length < MOST_PATHS) {
      const names = namesIn(next).slice(0, MOST_PATHS - queue.length);
      queue.push(...names.map((name) => `${next}/${name}`));
    }
  }
  return repositories;
}
