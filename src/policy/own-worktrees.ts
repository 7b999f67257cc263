// The agent may make a worktree beside the repository's others, and remove one that it made.
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isWithin, resolveExisting } from "../common/files.ts";
import { worktreesOf } from "../git/listed-worktrees.ts";
import { findRepository, repositoryAt, worktreeRoot } from "../git/repository.ts";
import type { Places } from "../sandbox/places.ts";
import { parseGit, usesRepositoryOfFolder } from "../shell/git-arguments.ts";
import { changesPath } from "../shell/summary.ts";
import type { Invocation, PathEffect, Reading } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { exists, inWorkspace, isScratch, realPathOf } from "./paths.ts";
import { secretPlacesUnder } from "./secret-paths.ts";

export function isWorktreeCommand({ program, argv }: Invocation, verb: "add" | "remove"): boolean {
  const git = program === "git" ? parseGit(argv) : undefined;
  return git?.subcommand === "worktree" && git.args.operands[0] === verb;
}

/** The real path at which `git worktree add` makes one, if that is what the effect stands for. */
export function worktreeAddedBy(effect: PathEffect): string | undefined {
  const isAdded = effect.action === "create" && effect.path.kind === "literal" && isWorktreeCommand(effect.by, "add");
  return isAdded ? realPathOf(effect).text : undefined;
}

/** The top of the linked worktree that an effect removes as a whole. */
export function worktreeRemovedBy(effect: PathEffect): string | undefined {
  if (effect.action !== "remove" || !effect.recursive || effect.path.kind !== "literal") return undefined;
  const folder = realPathOf(effect).text;
  const repository = repositoryAt(folder);
  return repository && repository.gitDir !== repository.commonDir ? folder : undefined;
}

/** Programs look for code in a folder of such a name, as soon as it is there. */
const SEARCHED_NAME = /^(?:\..*|bin|node_modules)$/;

/** The new folder, outside the workspace and beside a worktree of its repository, in which an effect makes another. */
export function newWorktreeOf(effect: PathEffect, places: Places): string | undefined {
  const folder = worktreeAddedBy(effect);
  if (folder === undefined || exists(folder) || inWorkspace(folder, places) || isScratch(folder, places))
    return undefined;
  const repository = runsInWorkspace(effect.by, places) ? findRepository(effect.by.cwd) : undefined;
  if (!repository || repository.commonDir !== findRepository(places.workspace)?.commonDir) return undefined;
  const parent = dirname(folder);
  const isBeside = worktreesOf(repository).some((top) => dirname(top) === parent);
  const around = worktreeRoot(parent);
  // A home that is kept in git is no project.
  const isInOtherProject = around !== undefined && !isWithin(around, places.home);
  return isBeside && !isInOtherProject && !isSearched(folder, places) ? folder : undefined;
}

/** Whether programs would look there for code or credentials. */
function isSearched(folder: string, places: Places): boolean {
  const isOnPath = (process.env.PATH ?? "").split(":").some((entry) => isWithin(folder, entry));
  return isOnPath || SEARCHED_NAME.test(basename(folder)) || secretPlacesUnder(folder, places).length > 0;
}

/** Whether all that a command's part does outside the workspace is to make or remove a worktree of the agent's. */
export async function changesOnlyOwnWorktrees(by: Invocation, { reading, context }: CommandCheck): Promise<boolean> {
  const { places, ownWork } = context;
  const changes = reading.effects.filter((effect) => effect.by === by && changesPath(effect));
  if (changes.length === 0 || (by.program === "git" && !runsInWorkspace(by, places))) return false;
  if (changes.every((effect) => newWorktreeOf(effect, places))) {
    if (runsCodeBeside(by, reading)) return false;
    if (!reading.invocations.some(({ unread }) => unread)) return true;
    // A new worktree's rails are watched only once it is there, which is after git's hooks have run.
    const mayHaveRails = [places.workspace, worktreeRoot(by.cwd)].some((top) => existsSync(`${top}/.adlc`));
    return !mayHaveRails;
  }
  for (const effect of changes) {
    const folder = worktreeRemovedBy(effect);
    if (folder === undefined || !inWorkspace(folder, places) || !(await ownWork?.madeWorktree(folder))) return false;
    if (isInClosedFolder(folder, places) && runsCodeBeside(by, reading)) return false;
  }
  return true;
}

/** Removing it takes a right in the folder around it, which commands do not have. */
export const isInClosedFolder = (path: string, places: Places): boolean =>
  !inWorkspace(dirname(path), places) && !isScratch(dirname(path), places);

const runsInWorkspace = (git: Invocation, places: Places): boolean =>
  usesRepositoryOfFolder(git) && inWorkspace(resolveExisting(git.cwd), places);

/** Such code would share what the fence grants for the worktree. */
const runsCodeBeside = (by: Invocation, { invocations }: Reading): boolean =>
  invocations.some((other) => other !== by && other.unread && !other.runsOnlyHooks);
