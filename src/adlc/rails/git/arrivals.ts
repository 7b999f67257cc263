// Tells the changes to frozen files that git may bring from those that it may not. A change may stand in three ways:
//
// 1. It follows the base forwards: HEAD has taken in more of the trunk, and the file has the trunk's edit.
// 2. It comes back with HEAD to where it was before such a change.
// 3. It is committed evidence that goes or comes with a switch of branch.
import { reachableFrom } from "../../../git/history.ts";
import { findRepository, type Repository } from "../../../git/repository.ts";
import type { AgentTime } from "../../../protect/agent-time.ts";
import { CommitOrigins } from "../../../protect/commit-origins.ts";
import type { Contents } from "../../../protect/types.ts";
import { ancestorsOf, type Change } from "../../../snapshot/entry.ts";
import { changesBetween, checkoutAt, type Change as Edit, lookUp, resolveName } from "../../git.ts";
import type { Rules } from "../rules.ts";
import { BaseTips } from "./base-tips.ts";
import { isMergedWith, matchesBlob, type SavedFiles } from "./blobs.ts";
import { BranchEvidence } from "./branch-evidence.ts";
import { ignoreGitFailure } from "./failure.ts";
import { LeftPositions, type Position, positionIn } from "./positions.ts";

/** What is known of the repository. Without one, or where git cannot read it, nothing arrives. */
interface Sources {
  repository: Repository;
  origins: CommitOrigins;
  base: BaseTips;
}

export class GitArrivals {
  readonly #root: string;
  readonly #agentTime: AgentTime;
  readonly #left = new LeftPositions();
  readonly #evidence = new BranchEvidence();
  #sources: Promise<Sources | undefined> | undefined;
  /** Where HEAD was at the last comparison. */
  #position: Position = { ref: undefined, commit: undefined };

  constructor(root: string, agentTime: AgentTime) {
    this.#root = root;
    this.#agentTime = agentTime;
  }

  /** What has moved since the last call is a person's doing, unless a job of the agent's may have been alive. */
  async beforeCall(mayHaveJobs: boolean): Promise<void> {
    this.#sources ??= this.#findSources().catch(ignoreGitFailure);
    const sources = await this.#sources;
    if (!sources) return;
    if (mayHaveJobs) {
      await sources.base.trustFetches();
    } else {
      await sources.base.trustMoves();
      this.#position = positionIn(sources.repository);
    }
  }

  async afterCall(): Promise<void> {
    const sources = await this.#sources;
    if (!sources) return;
    sources.origins.noteFetches(sources.repository);
    await sources.base.trustFetches();
    this.#position = positionIn(sources.repository);
  }

  noteAccepted(changes: readonly Change[], rules: Rules): void {
    this.#evidence.noteAccepted(changes, rules);
  }

  /** Before a command runs: the absolute paths that may change if `source` is merged or switched to. */
  async expectedFrom(source: string): Promise<Set<string>> {
    const sources = await this.#sources;
    if (!sources) return new Set();
    const [commit, ref] = await Promise.all([this.#resolve(source), this.#resolve("--symbolic-full-name", source)]);
    if (!commit) return new Set();
    const following = (await this.#editsOfBase(commit, sources)).keys();
    const comingBack = this.#left.pathsAt({ ref, commit });
    return new Set([...following, ...comingBack].map((name) => `${this.#root}/${name}`));
  }

  /** After a command has run: those of the changes that may stand. */
  async among(changes: Change[], rules: Rules, contents: Contents): Promise<Set<Change>> {
    const sources = await this.#sources;
    if (!sources) return new Set();
    const { repository, base, origins } = sources;
    const files = { repository, rules, contents };
    const move = { from: this.#position, to: positionIn(repository) };
    await base.trustFetches();
    // A merge that has stopped at a conflict has brought its other files already.
    const beingMerged = await this.#resolve("MERGE_HEAD");
    const edits = await this.#editsOfBase(beingMerged ?? move.to.commit, sources);

    const arrived = new Set(await this.#evidence.switchedAmong(changes, move, files, origins));
    for (const change of changes) {
      if (await followsBase(change, edits.get(change.path), files)) {
        arrived.add(change);
        this.#left.remember(move.from, change);
      } else if (!beingMerged && this.#left.hasComeBack(change, move)) {
        arrived.add(change);
      }
    }
    return new Set([...arrived, ...foldersEmptiedBy(arrived, changes)]);
  }

  async #findSources(): Promise<Sources | undefined> {
    const repository = findRepository(this.#root);
    if (!repository) return undefined;
    this.#position = positionIn(repository);
    const origins = await CommitOrigins.begin(repository, this.#agentTime);
    return { repository, origins, base: await BaseTips.begin(repository, origins) };
  }

  #resolve(...words: string[]): Promise<string | undefined> {
    return resolveName(checkoutAt(this.#root), ...words);
  }

  /** By path: the edits of the base that `newHead` has, and that HEAD did not have at the last comparison. */
  async #editsOfBase(newHead: string | undefined, { base, repository }: Sources): Promise<Map<string, Edit>> {
    const oldHead = this.#position.commit;
    if (!oldHead || !newHead || base.commits.length === 0) return new Map();
    const checkout = checkoutAt(this.#root);
    const newestOfBaseIn = (head: string) => lookUp(checkout, ["merge-base", head, ...base.commits]);
    const [had, has] = await Promise.all([newestOfBaseIn(oldHead), newestOfBaseIn(newHead)]);
    if (!had || !has || had === has) return new Map();
    const isForwards = (await reachableFrom([has], [had], repository)).size > 0;
    if (!isForwards) return new Map();
    const edits = await changesBetween(checkout, "--no-renames", had, has);
    return new Map(edits.map((edit) => [edit.path, edit]));
  }
}

async function followsBase(change: Change, edit: Edit | undefined, files: SavedFiles): Promise<boolean> {
  if (!edit) return false;
  const isAsOnBase = await matchesBlob(change.after, edit.after, change.path, files);
  return isAsOnBase || isMergedWith(edit, change, files);
}

/** Git removes a folder with its last file. One that also lost a file to a breach is part of that breach. */
function foldersEmptiedBy(arrived: Set<Change>, changes: Change[]): Change[] {
  const isRemovedFolder = ({ before, after }: Change): boolean => before?.type === "folder" && !after;
  const foldersAbove = (files: Change[]) => new Set(files.flatMap(({ path }) => ancestorsOf(path)));
  const breaches = changes.filter((change) => !arrived.has(change) && !isRemovedFolder(change));
  const emptied = foldersAbove([...arrived]).difference(foldersAbove(breaches));
  return changes.filter((change) => isRemovedFolder(change) && emptied.has(change.path));
}
