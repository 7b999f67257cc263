import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../../common/files.ts";
import { stampOf } from "../../../common/stamp.ts";
import type { Repository } from "../../../git/repository.ts";
import type { TrustedCommits } from "../../../protect/from-git.ts";
import { askGit, checkoutAt, ORIGINS_DEFAULT, TRUNK_REFS } from "../../git.ts";

/** A branch of the base, here or as last fetched. */
interface Tip {
  ref: string;
  commit: string;
}

/** The commits that the base and its upstream have stood at, other than by the agent's doing. */
export class BaseTips {
  readonly #repository: Repository;
  readonly #origins: TrustedCommits;
  /** Chosen before the agent runs, since it could name any branch as an upstream. */
  readonly #refs: string[];
  readonly #addresses: string[];
  readonly #trusted = new Set<string>();
  /** Where each ref was at the last look. */
  #seen = new Map<string, string>();
  #stamp: string | undefined;

  static async begin(repository: Repository, origins: TrustedCommits): Promise<BaseTips> {
    const format = "--format=%(upstream) %(symref)";
    const [linked, remotes] = await Promise.all([
      wordsOf(repository, ["for-each-ref", format, ...TRUNK_REFS]),
      addressesOf(repository),
    ]);
    const upstreams = linked.filter((ref) => ref.startsWith("refs/remotes/"));
    const named = TRUNK_REFS.filter((ref) => !ref.endsWith(ORIGINS_DEFAULT));
    const tips = new BaseTips(repository, origins, [...new Set([...named, ...upstreams])], remotes);
    await tips.trustMoves();
    return tips;
  }

  private constructor(repository: Repository, origins: TrustedCommits, refs: string[], addresses: string[]) {
    this.#repository = repository;
    this.#origins = origins;
    this.#refs = refs;
    this.#addresses = addresses.map(asFetchRecords);
  }

  get commits(): string[] {
    return [...this.#trusted];
  }

  /** For when no code of the agent's has run since the last look. */
  async trustMoves(): Promise<void> {
    for (const { commit } of await this.#moved()) this.#trusted.add(commit);
  }

  /** For when some has. A ref's new place then counts only if that same branch was fetched to it, from a known remote. */
  async trustFetches(): Promise<void> {
    const moved = await this.#moved();
    if (moved.length === 0) return;
    const record = unlessMissing(() => readFileSync(join(this.#repository.gitDir, "FETCH_HEAD"), "utf8")) ?? "";
    const lines = [...record.matchAll(/^(\w+)\t[^\t\n]*\tbranch '(.+)' of (.+)$/gm)];
    const wasFetched = ({ ref, commit }: Tip): boolean =>
      lines.some(
        ([, id, branch, address = ""]) =>
          id === commit && branch === branchOf(ref) && this.#addresses.includes(asFetchRecords(address)),
      );
    const fetched = moved.filter(wasFetched).map(({ commit }) => commit);
    if (fetched.length === 0) return;
    // The agent may have pushed it there.
    for (const commit of await this.#origins.among(fetched, this.#repository)) this.#trusted.add(commit);
  }

  async #moved(): Promise<Tip[]> {
    const files = [...this.#refs, "packed-refs", "reftable/tables.list"];
    const stamp = files.map((name) => stampOf(join(this.#repository.commonDir, name))).join();
    if (stamp === this.#stamp) return [];
    const words = await wordsOf(this.#repository, ["for-each-ref", "--format=%(objectname):%(refname)", ...this.#refs]);
    const tips = words
      .map((word) => word.split(":"))
      .flatMap(([commit = "", ref = ""]) => (this.#refs.includes(ref) ? { ref, commit } : []));
    const moved = tips.filter(({ ref, commit }) => this.#seen.get(ref) !== commit);
    this.#seen = new Map(tips.map(({ ref, commit }) => [ref, commit]));
    this.#stamp = stamp;
    return moved;
  }
}

const branchOf = (ref: string): string => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, "");

/** FETCH_HEAD leaves out the user's name, and a final slash or ".git". */
const asFetchRecords = (address: string): string => address.replace(/[^/@]+@/, "").replace(/(?:\.git)?\/*$/, "");

const wordsOf = async ({ root }: Repository, args: string[]): Promise<string[]> =>
  String(await askGit(checkoutAt(root), args)).match(/\S+/g) ?? [];

async function addressesOf({ root }: Repository): Promise<string[]> {
  const listing = String(await askGit(checkoutAt(root), ["remote", "--verbose"]));
  return listing.match(/(?<=\t).+(?= \(fetch\))/g) ?? [];
}
