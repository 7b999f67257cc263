import { join, relative } from "node:path";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { PROTECTED_PATHS } from "../../policy/protected-paths.ts";
import type { Places } from "../../sandbox/places.ts";
import { absolute } from "../../snapshot/entry.ts";
import type { Selection } from "../../snapshot/recording.ts";
import { placesNamedInSettings } from "./git-settings.ts";

/** What the table's lines are made from. */
interface KnownFolders {
  workspace: string;
  /** The other packages of a monorepo, in each of which a later Pi may start. */
  packages: readonly string[];
  agentDir: string;
  trustedCode: readonly string[];
  /** The workspace's own, and those inside it. */
  repositories: Repository[];
  /** What git's settings name. */
  named: { hooks: string[]; included: string[] };
}

/**
 * What the fence cannot protect and later runs outside it. Where a path is a link, its target is protected too.
 * A fixed path in the workspace goes into `PROTECTED_PATHS`, which also makes the policy ask.
 */
const PUT_BACK: Record<string, (folders: KnownFolders) => string[]> = {
  "fixed paths in the workspace": ({ workspace, packages }) =>
    [workspace, ...packages].flatMap((folder) => PROTECTED_PATHS.map(({ path }) => join(folder, path))),
  "git's hooks": ({ repositories }) => repositories.map(({ commonDir }) => join(commonDir, "hooks")),
  "the folder that core.hooksPath names": ({ named }) => named.hooks,
  "git's settings, and submodules' hooks": ({ repositories }) => repositories.map(({ commonDir }) => commonDir),
  "files that git's settings include": ({ named }) => named.included,
  "a checkout's link to its git directory": ({ repositories }) => repositories.map(({ root }) => join(root, ".git")),
  "a worktree's link to its repository": ({ repositories }) =>
    repositories.map(({ gitDir }) => join(gitDir, "commondir")),
  "Automode's settings": ({ agentDir }) => [join(agentDir, "automode.json")],
  "Pi's own settings and extensions": ({ agentDir }) => [join(agentDir, "settings.json"), join(agentDir, "extensions")],
  "the extensions that the launcher trusts": ({ trustedCode }) => [...trustedCode],
};

/** Of a git directory, a submodule's included, only these count. */
const GIT_FILE = /^(?:(?:modules|worktrees)\/.+\/)?(?:hooks(?:\/.*(?<!\.sample))?|config(?:\.worktree)?)$|^commondir$/;
const GIT_FOLDER = /^(?:|hooks(?:\/.*)?|(?:modules|worktrees)(?!.*\/(?:objects|refs|logs|lfs)$)(?:\/.*)?)$/;

export interface ProtectedPaths {
  selection: Selection;
  repository: Repository | undefined;
  gitDirs: string[];
  /** Files that git's settings include. */
  included: string[];
}

/** Finds the protected paths that commands can write. Pi itself writes to `sessionDir`, and `taken` are protected already. */
export async function findProtectedPaths(
  places: Places,
  nested: Repository[],
  sessionDir: string,
  { taken = [], packages = [] }: { taken?: readonly string[] | undefined; packages?: readonly string[] } = {},
): Promise<ProtectedPaths> {
  const { workspace, agentDir, temporary, writable, trustedCode = [] } = places;
  const repository = findRepository(workspace);
  const root = repository?.root ?? workspace;
  const repositories = [repository ?? { root, gitDir: join(root, ".git"), commonDir: join(root, ".git") }, ...nested];
  const { hooks, included } = repository ? await placesNamedInSettings(root) : { hooks: [], included: [] };
  const named = { hooks: hooks.filter((path) => path !== root), included };
  const listed = Object.values(PUT_BACK).flatMap((pathsAt) =>
    pathsAt({ workspace, packages, agentDir, trustedCode, repositories, named }),
  );
  const paths = new Set([...listed, ...listed.map(resolveExisting)]);

  const gitDirs = repositories.map(({ commonDir }) => commonDir);
  const open = [root, ...gitDirs, ...temporary, ...writable];
  const agentFiles = listed.filter((path) => isWithin(agentDir, path));
  const selects = (inGit: RegExp) => (path: string) => {
    const file = absolute(root, path);
    if (paths.has(file)) return true;
    if (isWithin(agentDir, file)) return agentFiles.some((place) => isWithin(place, file));
    const gitDir = gitDirs.find((folder) => isWithin(folder, file));
    if (gitDir) return inGit.test(relative(gitDir, file));
    const isTranscript = file.endsWith(".jsonl") && isWithin(resolveExisting(sessionDir), file);
    return !isTranscript;
  };
  const selection = {
    root,
    paths: [...paths].filter((path) => !taken.includes(path) && open.some((folder) => isWithin(folder, path))),
    includes: selects(GIT_FILE),
    enters: selects(GIT_FOLDER),
  };
  return { selection, repository, gitDirs, included: included.map(resolveExisting) };
}
