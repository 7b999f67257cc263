import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { encodeName, onDisk } from "../../common/file-names.ts";
import { gitBytes, gitFailure } from "../../git/run.ts";
import { makeScratchFolder } from "../../snapshot/saved-git.ts";
import type { FileVersions, Version } from "./comparison.ts";

/** Lays out both sides of files as `a/` and `b/`, for git to compare. */
export class DiffFolder implements Disposable {
  readonly #folder = makeScratchFolder();
  readonly #way: string;

  /** `way` leads from the top of the workspace to the files' folder, and so starts each path that git prints. */
  constructor(way: string) {
    this.#way = way;
    for (const side of ["a", "b"]) this.#makeSide(join(this.#folder, side));
  }

  /** If the way leads upwards, a side is a link to a folder so deep that the way does not lead out of that side. */
  #makeSide(side: string): void {
    const stepsUp = this.#way.split("/").filter((name) => name === "..").length;
    const top = stepsUp > 0 ? `${side}.tree${"/top".repeat(stepsUp)}` : side;
    mkdirSync(top, { recursive: true });
    mkdirSync(join(top, this.#way), { recursive: true });
    if (top !== side) symlinkSync(top, side);
  }

  add({ path, before, after }: FileVersions): void {
    if (before) put(`${this.#folder}/${this.#side("a")}/${path}`, before);
    if (after) put(`${this.#folder}/${this.#side("b")}/${path}`, after);
  }

  /** Not joined, which would resolve `..` without following the link. */
  #side(side: string): string {
    return this.#way ? `${side}/${this.#way}` : side;
  }

  async diff(flags: string[]): Promise<Buffer> {
    const sides = [this.#side("a"), this.#side("b")];
    const args = ["diff", "--no-index", "--no-color", "--no-renames", "--no-prefix", ...flags, ...sides];
    const result = await gitBytes(args, { cwd: this.#folder, maxOutputBytes: Infinity, timeoutMs: 600_000 });
    // Status 1 means that there are differences.
    const isAnswer = result.ok || (result.failure === "nonzero_exit" && result.exitCode === 1);
    if (!isAnswer) throw gitFailure(result);
    return result.stdout;
  }

  [Symbol.dispose](): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}

function put(file: string, { entry, content }: Version): void {
  mkdirSync(onDisk(dirname(file)), { recursive: true });
  if (entry.target !== undefined) symlinkSync(encodeName(entry.target), onDisk(file));
  else writeFileSync(onDisk(file), content ?? "", { mode: entry.mode & 0o100 ? 0o700 : 0o600 });
}
