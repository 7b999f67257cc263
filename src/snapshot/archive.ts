import { existsSync, linkSync, mkdirSync, renameSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Entry, statsOf } from "./entry.ts";
import { CANNOT_LINK, CANNOT_WRITE, succeeds } from "./errors.ts";
import { archiveName, OBJECTS, OPEN, POOL, workspaceFolder } from "./layout.ts";
import { checkOrEvict } from "./pool.ts";
import { pruneWhenDue } from "./prune.ts";

/** One writer's folder in the store. It needs nothing outside itself, and is dropped whole. */
export class Archive {
  readonly folder: string;
  bytesWritten = 0;
  readonly #pool: string;
  #made: boolean;

  /** Nothing is written until something is saved. */
  static for(root: string): Archive {
    return new Archive(join(workspaceFolder(root), archiveName()), false);
  }

  constructor(folder: string, made = true) {
    this.folder = folder;
    this.#pool = join(folder, "../..", POOL);
    this.#made = made;
  }

  /** Somebody has deleted it. */
  get isGone(): boolean {
    return this.#made && !existsSync(this.folder);
  }

  /** A path in the archive, ready to be written. */
  place(name: string): string {
    if (!this.#made) {
      for (const folder of [this.#pool, this.folder]) mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.folder, OPEN), "");
      mkdirSync(join(this.folder, OBJECTS), { recursive: true });
      this.#made = true;
      pruneWhenDue(0);
    }
    return `${this.folder}/${name}`;
  }

  objectPath(name: string): string {
    return `${this.folder}/${OBJECTS}/${name}`;
  }

  /** Whether it has this content in one piece, or could take it from the pool. */
  holds({ hash, size }: Pick<Entry, "hash" | "size">): boolean {
    return hash !== undefined && this.holdsObject(hash, size);
  }

  holdsObject(name: string, size?: number): boolean {
    const file = this.findObject(name, size);
    if (file === undefined || file === this.objectPath(name)) return file !== undefined;
    return succeeds(CANNOT_LINK, () => linkSync(file, this.place(`${OBJECTS}/${name}`)));
  }

  /** Here or in the pool, from which it may go at any time. The size exposes a file that a crash cut short. */
  findObject(name: string, size?: number): string | undefined {
    const fits = (stats: Stats | undefined): boolean => stats !== undefined && stats.size === (size ?? stats.size);
    const [own, shared] = [this.objectPath(name), `${this.#pool}/${name}`];
    if (fits(statsOf(own))) return own;
    return fits(checkOrEvict(shared)) ? shared : undefined;
  }

  add(hash: string, content: Uint8Array): void {
    const draft = this.draft();
    try {
      writeFileSync(draft, content, { mode: 0o400, flag: "wx" });
      this.adopt(draft, hash, content.length);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  }

  draft(): string {
    return this.place(`${OBJECTS}/${archiveName()}.tmp`);
  }

  /** Gives a finished draft its name. */
  adopt(draft: string, hash: string, size: number): void {
    renameSync(draft, this.objectPath(hash));
    // Failing only means that the content is not shared.
    succeeds(CANNOT_LINK, () => linkSync(this.objectPath(hash), `${this.#pool}/${hash}`));
    this.count(size);
  }

  count(bytes: number): void {
    this.bytesWritten += bytes;
    pruneWhenDue(bytes);
  }

  /** From now on it may be dropped for its age or size. */
  close(): void {
    succeeds(CANNOT_WRITE, () => rmSync(join(this.folder, OPEN)));
  }
}
