import { findRepository, type Repository } from "../../git/repository.ts";
import { GitState } from "../../git/state.ts";
import { parseGit } from "../../shell/git-arguments.ts";
import { isKnown } from "../../shell/holes.ts";
import { stashPlaceOf } from "../../shell/stash-place.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation, Reading } from "../../shell/types.ts";
import { type AreOwnEdits, type Edit, editsOfCommits } from "./edits.ts";

/** What a call may have taken out of the stash, by paths that start at the top of a worktree. */
export interface Unstashed {
  own: string[];
  /** "any" where that cannot be narrowed down. */
  users: string[] | "any";
}

export const stashCommandsIn = (reading: Reading | undefined): Invocation[] =>
  reading?.invocations.filter(
    ({ program, argv, mutates }) => program === "git" && mutates && parseGit(argv).subcommand === "stash",
  ) ?? [];

/** Oldest first. */
export const stashEntriesOf = async (git: GitState): Promise<string[]> => [...(await git.values("stash")).keys()];

/** The entries of a repository's stash that hold nothing but the agent's changes. */
export class OwnStashes {
  readonly #entries = new Set<string>();

  /** After a call. `before` are the entries that it found. */
  async findUnstashed(
    reading: Reading,
    before: readonly string[],
    git: GitState,
    repository: Repository,
  ): Promise<Unstashed> {
    const commands = stashCommandsIn(reading);
    const after = await stashEntriesOf(git);
    const users = before.filter((id) => !this.#entries.has(id));
    const own = before.filter((id) => this.#entries.has(id));
    const losesUsers = users.some((id) => !after.includes(id));
    if (losesUsers || !commands.every((command) => usesOnlyStashOf(repository, command))) {
      return { own: [], users: "any" };
    }
    const verbs = commands.map(({ argv }) => parseGit(argv).args.operands[0]);
    if (!verbs.some((verb) => isAmong(verb, APPLIES))) return { own: [], users: [] };
    const pathsIn = async (ids: string[]) => (await editsOfEntries(git, ids)).map(({ path }) => path);
    // An entry stays when it is applied, and when popping it ends in a conflict.
    const isOnlyPops = !reading.hasLoop && verbs.every((verb) => verb === "pop");
    const poppedOnlyOwn = isOnlyPops && before.filter((id) => !after.includes(id)).length === verbs.length;
    return { own: await pathsIn(own), users: poppedOnlyOwn ? [] : await pathsIn(users) };
  }

  async note(before: readonly string[], git: GitState, areOwn: AreOwnEdits): Promise<void> {
    for (const id of await stashEntriesOf(git)) {
      if (!before.includes(id) && (await areOwn(await editsOfEntries(git, [id])))) this.#entries.add(id);
    }
  }

  /** The newest entry has the place 0. With no place, all are meant. An empty stash has nothing to lose. */
  async areOwn(gitDir: string, place: number | undefined): Promise<boolean> {
    const git = new GitState(gitDir);
    if ((await git.line(["for-each-ref", "refs/stash"])) === "") return true;
    // One commit may have several places.
    const listing = await git.line(["rev-list", "--walk-reflogs", "refs/stash", "--"]);
    const ids = listing?.split("\n") ?? [];
    const meant = place === undefined ? ids : ids.slice(place, place + 1);
    return meant.length > 0 && meant.every((id) => this.#entries.has(id));
  }
}

const APPLIES = "pop apply branch";

/** Any commit can be applied or stored as a stash, such as one that the user has dropped. */
function usesOnlyStashOf({ commonDir }: Repository, { argv, cwd }: Invocation): boolean {
  const [verb, ...operands] = parseGit(argv).args.operands;
  if (!isKnown(cwd) || findRepository(cwd)?.commonDir !== commonDir || !isKnown(verb ?? "")) return false;
  if (!isAmong(verb, APPLIES)) return !isAmong(verb, "store import");
  return stashPlaceOf(operands[verb === "branch" ? 1 : 0]) !== undefined;
}

/** An entry's second parent holds what was staged, and its third what was untracked. */
async function editsOfEntries(git: GitState, ids: readonly string[]): Promise<Edit[]> {
  if (ids.length === 0) return [];
  const commits = (await git.idsOf(ids.flatMap((id) => [`${id}^2`, `${id}^3`]))).filter((id) => id !== undefined);
  const edits = await editsOfCommits(git, ["--no-walk", "-m", "--first-parent"], [...ids, ...commits]);
  return [...edits.values()].flat();
}
