import { existsSync, mkdirSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { ignoring, isWithin, resolveExisting, UNWRITABLE } from "../common/files.ts";
import { statOf } from "../shell/paths.ts";
import { packageRoot } from "../supervisor/package-root.ts";
import { cachePaths, createIfMissing, findBelow, folderOf, namesIn, withoutMark } from "./cache-paths.ts";
import { OWN_CACHES, type OwnCache, RESERVED_FOLDERS, SHARED_CACHES } from "./caches.ts";
import { WITHOUT_JITI_CACHE } from "./compiled-code.ts";
import { type MirrorEntry, mirror } from "./mirror.ts";
import type { Places } from "./places.ts";
import { pnpmStoreParts, pnpmStoreVariables } from "./pnpm-store.ts";
import { poetryEnvironments } from "./poetry.ts";
import { runtimeFolder } from "./runtime-folder.ts";
import { surveyFolder } from "./unknown-caches.ts";

/** How many entries of an unknown cache are looked at before the first command, and after one has failed there. */
const QUICK_LOOK = 200;
const FULL_LOOK = 50_000;

const PYENV_HOOKS = join(packageRoot, "src/sandbox/pyenv-hooks");

const cachesByPlaces = new WeakMap<Places, FencedCaches>();

/** Looks at the machine once for these places. The fence and the environment of commands there then go by the result. */
export function findCaches(places: Places, secrets: readonly string[]): FencedCaches {
  return cachesByPlaces.getOrInsertComputed(places, () => new FencedCaches(places, process.env, secrets));
}

export const cachesOf = (places: Places): FencedCaches | undefined => cachesByPlaces.get(places);

/** The caches of fenced commands: what they share with the user, and a cache home of their own. */
export class FencedCaches {
  readonly #places: Places;
  readonly #env: NodeJS.ProcessEnv;
  readonly #secrets: readonly string[];
  readonly #cacheHome: string;
  /** The cache home, and `~/.cache` for programs that spell it out. */
  readonly #usersHomes: string[];
  readonly #ownHome: string;
  readonly #ownCaches: OwnCache[];
  readonly #runtime: ReturnType<typeof runtimeFolder>;
  /** A last `!` marks a file. */
  readonly #shared: string[] = [];
  /** What is mirrored of each folder of the cache home that is not shared. */
  readonly #unshared = new Map<string, string[]>();
  readonly #variables: Record<string, string> = {};
  #isPrepared = false;

  /** It only looks. Nothing is made before `prepare`. */
  constructor(places: Places, env: NodeJS.ProcessEnv, secrets: readonly string[]) {
    const { home } = places;
    const isInstalled = finderOfPrograms(env);
    this.#places = places;
    this.#env = env;
    this.#cacheHome = resolveExisting(folderOf("XDG_CACHE_HOME", home, env) as string);
    const usersHomes = new Set([this.#cacheHome, resolveExisting(join(home, ".cache"))]);
    this.#usersHomes = [...usersHomes].filter((folder) => !isWithin(folder, home));
    this.#secrets = secrets.filter((path) => existsSync(path)).map(resolveExisting);
    this.#ownHome = join(this.#cacheHome, "pi-tether", "fenced");
    this.#ownCaches = OWN_CACHES.filter(({ program, variables }) => env[variables[0]] || isInstalled(program));
    this.#runtime = runtimeFolder(env);

    for (const [program, patterns] of Object.entries(SHARED_CACHES)) {
      if (isInstalled(program)) this.#shared.push(...cachePaths(patterns, home, env));
    }
    if (isInstalled("pnpm")) this.#shared.push(...pnpmStoreParts(home, env));
    if (isInstalled("poetry")) {
      const { writable, variables } = poetryEnvironments(places, env);
      this.#shared.push(...writable);
      Object.assign(this.#variables, variables);
    }
    if (isInstalled("pyenv")) {
      this.#variables.PYENV_HOOK_PATH = [PYENV_HOOKS, env.PYENV_HOOK_PATH].filter(Boolean).join(delimiter);
    }
    for (const folder of this.#usersHomes) this.#sortUnknownCaches(folder);
  }

  writable(): string[] {
    return [...this.#shared.map(withoutMark), this.#ownHome, ...(this.#runtime ? [this.#runtime.path] : [])];
  }

  /** Makes what is missing, and gives the variables that send programs there. */
  prepare(): Record<string, string> {
    if (this.#isPrepared && existsSync(this.#ownHome)) {
      // The user's own programs remove some of these when they end.
      for (const path of this.#shared) if (path.endsWith("!")) createIfMissing(path);
      return this.#variables;
    }
    this.#isPrepared = true;
    for (const path of this.#shared) createIfMissing(path);
    ignoring(UNWRITABLE, () => mkdirSync(this.#ownHome, { recursive: true, mode: 0o700 }));
    mirror(this.#ownHome, [...this.#entriesOfCacheHome(), ...this.#ownCaches.flatMap((own) => this.#entriesOf(own))]);

    Object.assign(this.#variables, pnpmStoreVariables(this.#places, this.#env), this.#runtime?.prepare());
    Object.assign(this.#variables, WITHOUT_JITI_CACHE);
    this.#variables.XDG_CACHE_HOME = this.#ownHome;
    for (const { name, variables } of this.#ownCaches) {
      for (const variable of variables) this.#variables[variable] = join(this.#ownHome, name);
    }
    return this.#variables;
  }

  /** Makes room for a program that was denied its cache, and names the folder. The next fence has it. */
  makeRoom(denials: string, output: string): string | undefined {
    for (const name of namesBelow(this.#ownHome, denials)) {
      if (this.#mirrorInFull(name)) return join(this.#ownHome, name);
    }
    // A program may also want a file of that name, and a folder would then be in its way.
    const wantsFolder = /mkdir|makedirs|director|folder/i.test(output);
    for (const usersHome of this.#usersHomes) {
      const paths = namesBelow(usersHome, denials).map((name) => join(usersHome, name));
      const missing = paths.find((path) => this.#mayCreate(path) && (wantsFolder || denials.includes(`${path}/`)));
      if (missing === undefined) continue;
      createIfMissing(missing);
      if (!existsSync(missing)) continue;
      this.#shared.push(missing);
      return missing;
    }
    return undefined;
  }

  #mayCreate(path: string): boolean {
    return !existsSync(path) && !RESERVED_FOLDERS.has(basename(path));
  }

  #mirrorInFull(name: string): boolean {
    const source = join(this.#cacheHome, name);
    if (!this.#unshared.has(source)) return false;
    const { leaves } = surveyFolder(source, FULL_LOOK);
    const isLinked = (leaf: string): boolean =>
      !isWithin(this.#ownHome, resolveExisting(join(this.#ownHome, name, leaf)));
    const hasLinkedFolder = leaves.some((leaf) => isLinked(dirname(leaf)));
    if (hasLinkedFolder) mirror(this.#ownHome, this.#entries(name, source, leaves, true));
    return hasLinkedFolder;
  }

  /** A folder that holds nothing but data is shared. Any other is mirrored. */
  #sortUnknownCaches(usersHome: string): void {
    const open = [this.#places.workspace, ...this.#places.writable, ...this.#shared].map(resolveExisting);
    for (const name of namesIn(usersHome)) {
      const path = join(usersHome, name);
      if (RESERVED_FOLDERS.has(name) || !statOf(path)?.isDirectory()) continue;
      const real = resolveExisting(path);
      if (open.some((folder) => isWithin(folder, real))) continue;
      const { leaves, holdsOnlyData } = surveyFolder(path, QUICK_LOOK);
      const touchesSecret = this.#secrets.some((secret) => isWithin(real, secret) || isWithin(secret, real));
      if (holdsOnlyData && real === path && !touchesSecret) this.#shared.push(path);
      else this.#unshared.set(path, leaves);
    }
  }

  #entriesOfCacheHome(): MirrorEntry[] {
    if (!this.#usersHomes.includes(this.#cacheHome)) return [];
    const names = namesIn(this.#cacheHome).filter((name) => !RESERVED_FOLDERS.has(name));
    // The socket of git's credential cache is there, and may come later.
    return ["git", ...names].flatMap((name) => {
      const source = join(this.#cacheHome, name);
      const leaves = this.#unshared.get(source);
      return leaves ? this.#entries(name, source, leaves, true) : this.#entries("", this.#cacheHome, [name], true);
    });
  }

  #entriesOf({ name, variables, linked = "", mirrored = "" }: OwnCache): MirrorEntry[] {
    const { home } = this.#places;
    const source = folderOf(variables.find((variable) => this.#env[variable]) ?? variables[0], home, this.#env);
    if (source === undefined) return [];
    return [
      ...this.#entries(name, source, findBelow(source, linked), false),
      ...this.#entries(name, source, findBelow(source, mirrored), true),
    ];
  }

  /** A secret is left out, since programs take a missing login better than one that they may not read. */
  #entries(name: string, folder: string, leaves: readonly string[], mayCopy: boolean): MirrorEntry[] {
    const real = resolveExisting(folder);
    return leaves
      .map((leaf) => ({ path: join(name, leaf), source: join(real, leaf), mayCopy }))
      .filter(({ source }) => !this.#secrets.some((secret) => isWithin(secret, source)));
  }
}

function finderOfPrograms(env: NodeJS.ProcessEnv): (program: string) => boolean {
  const folders = [...new Set(env.PATH?.split(delimiter))].filter(isAbsolute);
  return (program) => folders.some((folder) => existsSync(join(folder, program)));
}

/** The names that a text spells directly below a folder. */
function namesBelow(folder: string, text: string): string[] {
  const rests = text.split(`${folder}/`).slice(1);
  return [...new Set(rests.flatMap((rest) => rest.match(/^\w(?:[\w.+-]*\w)?/) ?? []))];
}
