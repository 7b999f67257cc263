import { dirname } from "node:path";
import { isDataDirectoryMark } from "../snapshot/data-directories.ts";
import type { Change, Entry } from "../snapshot/entry.ts";
import { DAMAGED, ignoreCodes } from "../snapshot/errors.ts";
import { isGitPath } from "../snapshot/git-files.ts";
import type { Tracker } from "../snapshot/tracker.ts";

/** Only tools write these, even where they are committed. */
const TOOLS_OWN =
  /(?:^|\/)(?:node_modules|dist|__pycache__|CMakeFiles|htmlcov|_site|_build|[^/]+\.egg-info|\.?venv|\.(?:\w+[_-])?cache|\.(?:next|nuxt|svelte-kit|tox|gradle|turbo|nyc_output))\//;
/** People use these names for their own work too. */
const LIKELY_FOLDER = /^(?:(?!src\/)[^/]+\/)*(?:build|target|out|obj|coverage)\//;
const LIKELY_FILE = /\.(?:o|a|so|d|obj|class|py[co]|tsbuildinfo|log|tmp|pid|swp|aux|toc|gcda|gcno|coverage)$/;
/** Where these are ignored, they are what a test run, a server, ADLC or the desktop keeps for itself. */
const IGNORED_OUTPUT =
  /(?:^|\/)(?:test-results|tmp\/(?:cache|pids)|\.adlc|playwright-report|storybook-static|\.output|\.vite|\.astro|\.hypothesis)\/|(?:^|\/)(?:\.DS_Store|Thumbs\.db)$|\.(?:lock|sock|log\.\d+)$/;
/** What a running PostgreSQL or Redis removes and writes anew. */
const SERVERS_OWN = /(?:^|\/)(?:(?:pg_stat|pg_stat_tmp|pgsql_tmp)\/|pg_internal\.init$|appendonly\.aof\.\d+\.)/;
const OUR_LOCK = /(?:^|\/)\.adlc\/.*\.lock(?:\/|$)/;
const ELF = "\x7fELF";

/** Tells what builds clear out as a matter of course, since not every project ignores it. It is saved all the same. */
export class BuildOutput {
  readonly #tracker: Tracker;
  readonly #authored = new Set<string>();
  /** Files that are still as a command made them. */
  readonly #made = new Map<string, { command: string; hash: string | undefined }>();
  /** The hashes of files that a command made, and that only commands have changed since. */
  readonly #fromCommands = new Map<string, string>();
  /** Those that a command has set up. Their server removes files whenever a test drops or empties a table. */
  readonly #dataDirectories = new Set<string>();

  constructor(tracker: Tracker) {
    this.#tracker = tracker;
  }

  /** What a file tool writes is work, whatever its name. */
  noteAuthored(changes: readonly Change[]): void {
    for (const { path } of changes) this.#authored.add(path);
  }

  noteMade(changes: readonly Change[], command: string): void {
    this.#noteDataDirectories(changes, command);
    for (const { path, before, after } of changes) {
      const isGenerated = command && !isGitPath(path) && (!before || this.isFromCommand(path, before));
      if (isGenerated && after?.hash) this.#fromCommands.set(path, after.hash);
      else this.#fromCommands.delete(path);
      const isOwn = !before || this.#isFrom(command, path, before);
      if (command && isOwn && after?.type === "file" && !isGitPath(path))
        this.#made.set(path, { command, hash: after.hash });
      else this.#made.delete(path);
    }
  }

  /** Such a file may be written anew by any command, as a generator does. */
  isFromCommand(path: string, { hash }: Entry): boolean {
    return hash !== undefined && this.#fromCommands.get(path) === hash;
  }

  /** Whether a file that this command has removed or emptied was only output. */
  async includes(path: string, before: Entry, command: string): Promise<boolean> {
    if (this.#authored.has(path)) return false;
    if (TOOLS_OWN.test(path) || OUR_LOCK.test(path) || this.#isFrom(command, path, before)) return true;
    if (this.#tracker.tracks(path)) return false;
    if (SERVERS_OWN.test(path) || this.#dataDirectories.values().some((folder) => path.startsWith(folder))) return true;
    if (LIKELY_FOLDER.test(path) || LIKELY_FILE.test(path)) return true;
    if (before.ignored && IGNORED_OUTPUT.test(path)) return true;
    if (before.type !== "file" || !before.hash || !(before.mode & 0o100)) return false;
    const content = await this.#tracker.read(before).catch(ignoreCodes([DAMAGED]));
    return content?.toString("latin1", 0, ELF.length) === ELF;
  }

  #noteDataDirectories(changes: readonly Change[], command: string): void {
    const marks = changes.filter(({ path }) => isDataDirectoryMark(path));
    const mayHaveMoved = marks.some(({ after }) => !after);
    for (const { path, before, after } of marks) {
      const folder = `${dirname(path)}/`;
      if (!after) this.#dataDirectories.delete(folder);
      else if (command && !before && !mayHaveMoved) this.#dataDirectories.add(folder);
    }
  }

  #isFrom(command: string, path: string, { hash }: Entry): boolean {
    const made = this.#made.get(path);
    return made?.command === command && hash !== undefined && made.hash === hash;
  }
}
