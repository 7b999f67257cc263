import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";

/** Where this package keeps what belongs to no repository. */
export function stateDirectory(...within: string[]): string {
  const base = process.env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), ".local", "state"), "pi-tether", ...within);
}

/** A text file as people save it: the decoder drops a byte-order mark. */
export const readText = (path: string): string => new TextDecoder().decode(readFileSync(path));

/** Readers see the old content or the new, whenever the writer is killed. */
export function writeAtomically(
  path: string,
  content: string | Uint8Array,
  mode = 0o666,
  draftFolder = dirname(path),
): void {
  const draft = `${join(draftFolder, basename(path))}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flag: "wx" });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Whether some process has this number. It says nothing of which. */
export function pidExists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Runs a step, and gives undefined if it fails with one of these codes. Any other error is thrown. */
export function ignoring<Value>(codes: readonly string[], step: () => Value): Value | undefined {
  try {
    return step();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** The ways in which a path can name nothing. */
export const MISSING = ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"];

/** The path names nothing, or is closed to us. For checks and saves, where a failing disk must not pass for absence. */
export const OUT_OF_REACH = [...MISSING, "EACCES", "EPERM"];

/** Every way in which a path shows us nothing: it may also be on a dead mount, or its process may have gone. */
export const UNREADABLE = [...OUT_OF_REACH, "ESRCH", "EIO", "ESTALE", "ENOTCONN", "ENODEV", "EHOSTDOWN"];

/** The ways in which a file system turns down a change. */
export const UNWRITABLE = [...UNREADABLE, "EROFS", "ENOSPC", "EDQUOT", "EFBIG", "EBUSY", "EISDIR", "EEXIST"];

/** For a step on a path that may name nothing. */
export const unlessMissing = <Value>(step: () => Value): Value | undefined => ignoring(MISSING, step);

/** Where an absolute path leads: links are followed as far as they go, a dangling one too. */
export const resolveExisting = (path: string): string => follow(path, { linksLeft: 40 });

/** The same for many paths. Each folder that they share is looked at once, which is most of the work. */
export function resolveAll(paths: readonly string[]): string[] {
  const known = new Map([["/", "/"]]);
  function resolveOne(path: string): string {
    let real = known.get(path);
    if (real === undefined) {
      const leaf = dirname(path) === path ? path : join(resolveOne(dirname(path)), basename(path));
      real = linkTarget(leaf) === undefined ? leaf : resolveExisting(leaf);
      known.set(path, real);
    }
    return real;
  }
  return paths.map(resolveOne);
}

function follow(path: string, budget: { linksLeft: number }): string {
  // Asking first is many times cheaper than an exception, and most paths of a fence do not exist.
  const real = existsSync(path) ? ignoring(UNREADABLE, () => realpathSync.native(path)) : undefined;
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = follow(dirname(path), budget);
  const leaf = join(folder, basename(path));
  const target = linkTarget(leaf);
  if (target === undefined || budget.linksLeft-- <= 0) return leaf;
  return follow(isAbsolute(target) ? target : `${folder}/${target}`, budget);
}

function linkTarget(path: string): string | undefined {
  // EINVAL: it was replaced meanwhile by something that is no link. The last code: the path holds a NUL.
  return ignoring([...UNREADABLE, "EINVAL", "ERR_INVALID_ARG_VALUE"], () =>
    lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined,
  );
}

/** Whether a path is the folder or lies below it. Both are absolute and normalised. */
export const isWithin = (folder: string, path: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");

/** The programs of this name, in order. Relative entries are skipped, since they would let a project supply its own. */
export function* commandsOnPath(name: string, searchPath = ""): Generator<string, undefined> {
  for (const folder of searchPath.split(delimiter).filter(isAbsolute)) {
    const path = join(folder, name);
    const isFile = ignoring(UNREADABLE, () => statSync(path, { throwIfNoEntry: false })?.isFile());
    if (isFile && ignoring(UNREADABLE, () => accessSync(path, constants.X_OK) ?? true)) yield path;
  }
}

/** For showing: a path in the home starts with `~`. */
export const withTilde = (path: string): string =>
  isWithin(homedir(), path) ? join("~", relative(homedir(), path)) : path;
