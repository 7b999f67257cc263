import { readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { attempt } from "../common/files.ts";
import { readSmallFile, statOf } from "./paths.ts";

/** The top of the worktree around a folder. Found by looking, since running git would take milliseconds. */
export function worktreeRoot(folder: string): string | undefined {
  if (folder[0] !== "/") return undefined;
  for (let at = folder; ; at = dirname(at)) {
    if (statOf(join(at, ".git"))) return at;
    if (at === "/") return undefined;
  }
}

function commonDirectory(root: string): string {
  const pointer = /^gitdir: (.+)/.exec(readSmallFile(join(root, ".git")) ?? "")?.[1];
  if (!pointer) return join(root, ".git");
  const own = resolve(root, pointer);
  return resolve(own, readSmallFile(join(own, "commondir"))?.trim() ?? ".");
}

const expandHome = (path: string, home: string): string => path.replace(/^~(?=\/)/, () => home);

/** The `section.key` settings that may apply in a folder, in order. Conditional includes are all taken. */
export class GitSettings {
  readonly #entries: [key: string, value: string][] = [];
  readonly #root: string | undefined;
  readonly #directory: string | undefined;
  readonly #home: string;

  constructor(folder: string, home: string) {
    this.#home = home;
    this.#root = worktreeRoot(folder);
    this.#directory = this.#root && commonDirectory(this.#root);
    for (const file of [`${home}/.config/git/config`, `${home}/.gitconfig`]) this.#load(file, 0);
    if (this.#directory) this.#load(`${this.#directory}/config`, 0);
  }

  #load(file: string, depth: number): void {
    let section = "";
    for (const line of readSmallFile(file)?.split("\n") ?? []) {
      const [, header, name, raw = "true"] =
        /^\s*(?:\[([\w.-]+)[^\]]*\]\s*)?(?:([\w-]+)\s*(?:=(.*))?)?/.exec(line) ?? [];
      section = header?.toLowerCase() ?? section;
      if (!name) continue;
      const [key, value] = [`${section}.${name.toLowerCase()}`, raw.trim().replace(/^"(.*)"$/, "$1")];
      this.#entries.push([key, value]);
      const includes = /^include(?:if)?\.path$/.test(key) && depth < 2;
      if (includes) this.#load(resolve(dirname(file), expandHome(value, this.#home)), depth + 1);
    }
  }

  /** Subsections are left out of the key: `remote.url` gives every remote's. */
  all(key: string): string[] {
    return this.#entries.filter(([name]) => name === key).map(([, value]) => value);
  }

  isOn(key: string): boolean {
    return /^(?:true|yes|on|1)\b/i.test(this.all(key).at(-1) ?? "");
  }

  /** The names of the hooks that are installed. */
  hooks(): string[] {
    if (!this.#root) return [];
    const moved = this.all("core.hookspath").map((path) => resolve(this.#root as string, expandHome(path, this.#home)));
    return [`${this.#directory}/hooks`, ...moved].flatMap((folder) => attempt(() => readdirSync(folder)) ?? []);
  }
}
