import { packagesIn } from "../../git/packages.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { CommitOrigins } from "../../protect/commit-origins.ts";
import { Protector } from "../../protect/protector.ts";
import type { RunningJobs } from "../../protect/types.ts";
import type { Places } from "../../sandbox/places.ts";
import { NestedRepositories } from "./nested.ts";
import { findProtectedPaths, type ProtectedPaths } from "./paths.ts";
import { HooksRule, type SessionHistory } from "./rule.ts";

/** One workspace's protector, with what it needs to choose its paths. It lasts as long as the jobs, through /reload. */
export class ProtectedWorkspace {
  readonly protector: Protector<HooksRule>;
  readonly #nested: NestedRepositories;
  readonly #folder: string;
  readonly #first: ProtectedWorkspace | undefined;
  /** The paths that are protected now. */
  chosen: ProtectedPaths | undefined;
  #history: SessionHistory | undefined;
  #chosenFor: { nested: Repository[]; places: Places; sessionDir: string } | undefined;

  /** For one of the workspace's other folders, `first` protects the workspace itself. */
  constructor(workspace: string, jobs: RunningJobs, first?: ProtectedWorkspace) {
    this.#folder = workspace;
    this.#first = first;
    this.protector = new Protector(jobs);
    this.#nested = new NestedRepositories(workspace);
  }

  get hasUnprotectedRepositories(): boolean {
    return this.#nested.hasMissedSome();
  }

  /** Keeps `current` unless the repositories, git's settings or Automode's have changed. */
  async choose(current: HooksRule | undefined, places: Places, sessionDir: string): Promise<HooksRule> {
    const repository = current?.paths.repository;
    if (repository) this.#history?.origins.noteFetches(repository);
    const nested = this.#nested.current();
    const last = this.#chosenFor;
    const isSameSite = last?.nested === nested && last.places === places && last.sessionDir === sessionDir;
    if (current && !current.isOutdated && isSameSite) return current;

    this.#history ??= { origins: await this.#findOrigins(), earlier: new Map() };
    const taken = this.#first?.chosen?.selection.paths;
    const isAroundPackage = this.#first && this.#first.chosen?.repository?.root === this.#folder;
    const packages = isAroundPackage ? await packagesIn(this.#folder) : [];
    const paths = await findProtectedPaths({ ...places, workspace: this.#folder }, nested, sessionDir, {
      taken,
      packages,
    });
    this.chosen = paths;
    // If no baseline can be taken of the new paths, the next call tries again.
    if (current) current.isOutdated = true;
    this.#chosenFor = { nested, places, sessionDir };
    return new HooksRule(paths, this.#history);
  }

  /** Worktrees share their commits, and the agent may have made some before it came to this one. */
  async #findOrigins(): Promise<CommitOrigins> {
    const repository = findRepository(this.#folder);
    const first = this.#first;
    const isShared = first && repository && first.chosen?.repository?.commonDir === repository.commonDir;
    const shared = isShared ? first.#history?.origins : undefined;
    return shared ?? CommitOrigins.begin(repository, this.protector.agentTime);
  }

  async dispose(): Promise<void> {
    this.#nested.close();
    await this.protector.dispose();
  }
}
