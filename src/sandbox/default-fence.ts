import { existsSync } from "node:fs";
import { isWithin } from "../common/files.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import { credentialStores } from "../secrets/places.ts";
import type { Fence } from "../supervisor/fence.ts";
import { harmlessFiles, storesOf } from "./credentials.ts";
import { type FencedCaches, findCaches } from "./fenced-caches.ts";
import type { Places } from "./places.ts";
import type { SandboxPlan } from "./plan.ts";

const TERMINALS = ["/dev/ptmx", "/dev/pts"];

/** The fence around commands that run unasked. It looks at the machine once, when it is made. */
export class DefaultFence {
  readonly #places: Places;
  readonly #repository: Repository | undefined;
  readonly #caches: FencedCaches;
  readonly #fixedWritable: string[];
  readonly #hidden: string[];

  constructor(places: Places, { createCaches = true } = {}) {
    const { workspace, home, agentDir } = places;
    const isTrusted = (folder: string): boolean => !isWithin(folder, home);
    const found = findRepository(workspace);
    const repository = found && isTrusted(found.root) ? found : undefined;
    const work = [workspace, ...(repository ? [repository.gitDir, repository.commonDir] : [])];
    this.#places = places;
    this.#repository = repository;
    this.#fixedWritable = [...work.filter(isTrusted), ...places.temporary, ...TERMINALS, ...places.writable];
    this.#hidden = [...credentialStores(home, process.env), agentDir, ...places.hidden];
    this.#caches = findCaches(places, this.#hidden);
    if (createCaches) this.#caches.prepare();
  }

  get #writable(): string[] {
    const caches = this.#caches.writable().filter((folder) => !isWithin(folder, this.#places.home));
    return [...this.#fixedWritable, ...caches];
  }

  /** The fence for code that was not read. */
  plain(): Fence {
    const { home, readable } = this.#places;
    const open = this.#unlessHidden([...readable, ...harmlessFiles(home, process.env)]);
    return { writable: this.#writable, hidden: this.#hidden, readable: open };
  }

  /** The same, with what a plan adds to it. */
  around({ credentials, writesRepository, joinsJobs, apart }: SandboxPlan): Fence {
    const { home, workspace } = this.#places;
    const root = this.#repository?.root ?? workspace;
    const stores = storesOf(credentials, home, process.env);
    const plain = this.plain();
    const readable = [
      ...(plain.readable ?? []),
      ...this.#unlessHidden([...stores.readable, ...(apart?.readable ?? [])]),
    ];
    const extra = [...this.#unlessHidden(stores.writable), ...(writesRepository && root !== workspace ? [root] : [])];
    const socketFolders = this.#unlessHidden(stores.socketFolders);
    return {
      ...plain,
      readable,
      writable: [...this.#writable, ...extra, ...(apart?.writable ?? [])],
      socketFolders,
      rejoin: joinsJobs,
    };
  }

  /** What the settings hide has no exceptions. */
  #unlessHidden(paths: string[]): string[] {
    return paths.filter((path) => !this.#places.hidden.some((place) => isWithin(place, path)));
  }

  /** What ought to be hidden and is not, because Landlock cannot close a path inside a writable folder. */
  exposed(): string[] {
    const writable = this.#writable;
    return this.#hidden.filter((path) => writable.some((folder) => isWithin(folder, path)) && existsSync(path));
  }
}
