import { lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ignoring, isWithin, resolveAll, resolveExisting, UNREADABLE } from "../common/files.ts";
import type { NetworkLimit } from "./network/types.ts";

/** Before this version of Landlock (Linux 5.19) no file could be moved to another folder, which builds and installs do. */
export const FENCE_ABI = 2;
/** From this version (Linux 6.12) a fenced command cannot signal a process outside. */
export const SIGNAL_SCOPE_ABI = 6;

/**
 * Confines a command with Landlock. Paths are absolute and cover all that lies beneath them.
 * Everything that is not hidden can be read, and harmless devices can be written.
 */
export interface Fence {
  writable: readonly string[];
  /** Files here cannot be read, though their names can. A path inside a writable one stays open. */
  hidden?: readonly string[] | undefined;
  /** Exceptions inside hidden paths. */
  readable?: readonly string[] | undefined;
  /** Folders in which it may make sockets and remove entries, but neither make nor change a file. */
  socketFolders?: readonly string[] | undefined;
  /** Folders beneath which it may remove empty folders, and change nothing else. */
  removesFoldersIn?: readonly string[] | undefined;
  /**
   * A fence is rebuilt when the folders around its paths change, and then cannot see or signal what ran before. This
   * runs the command in the newest build that still has commands running, where it cannot read what came later.
   * A pid chooses the build in which that process runs, of any fence that grants no more than this one.
   */
  rejoin?: boolean | number | undefined;
  /** Without it the network is open. Where `capabilities().network` is not available, the command does not run. */
  network?: NetworkLimit | undefined;
}

/** A fence with every field filled in. A new field of `Fence` does not compile until `checkFence` gives it. */
export type CheckedFence = { [Field in Exclude<keyof Fence, "network">]: NonNullable<Fence[Field]> } & {
  network: NetworkLimit | undefined;
};

/** All that a fence is built from. Where a command may connect is decided for each command. */
export type FenceRules = Omit<CheckedFence, "rejoin" | "network"> & {
  /** False if the network is open. */
  broker: BrokerRules | false;
};

export type BrokerRules = {
  closedPorts: readonly number[];
  openPorts: readonly number[];
  quietSockets: readonly string[];
  privateSockets: boolean;
};

/** As in native/keeper/fence.h. */
export interface Grants {
  list: string[];
  read: string[];
  write: string[];
  sockets: string[];
  rmdir: string[];
}

export interface FencePlan {
  grants: Grants;
  /** The fence's own writable paths, with no link in them. */
  writable: string[];
  /** False once the grants, which bind to inodes, no longer say what the paths do. */
  isCurrent(): boolean;
}

const HARMLESS_DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);

const PSEUDO_TERMINALS = "/dev/pts";
const NEW_TERMINAL = "/dev/ptmx";
const CONSOLE_NAME = /^(?:console|tty.+|vcs.*|hvc\d+)$/;

export function planFence(rules: FenceRules): FencePlan {
  const { writable, hidden, readable, socketFolders, removesFoldersIn } = rules.broker
    ? withoutTerminals(rules)
    : rules;
  // A fenced command could turn a path inside a writable folder into a link to anywhere.
  const folders = writable.map((path) => ({ path, prefix: join(path, "/") }));
  const outermost = writable.filter(
    (path) => !folders.some((other) => other.path !== path && path.startsWith(other.prefix)),
  );
  const open = resolveAll(outermost);
  // Granting around a path in a writable folder would hide nothing, and follow every change to that folder.
  const secrets = new Set(resolveAll(hidden).filter((path) => !open.some((folder) => isWithin(folder, path))));
  // A hidden path with no link in it is watched through the listings of its ancestors.
  const linked = hidden.filter((path) => !secrets.has(path));
  const checks = [...outermost, ...readable, ...socketFolders, ...removesFoldersIn, ...linked].map(sameTarget);
  const sockets = socketFolders.map(resolveExisting);
  const rmdir = removesFoldersIn.map(resolveExisting);
  const grants: Grants = { list: ["/"], read: [], write: [...open, ...HARMLESS_DEVICES], sockets, rmdir };
  if (rules.broker) grants.write.push(resolveExisting(NEW_TERMINAL));
  const aboveSecrets = foldersAbove(secrets);
  // Landlock only grants, so a path is hidden by granting its siblings and those of its ancestors.
  const grantAround = (path: string): void => {
    if (secrets.has(path)) return;
    if (!aboveSecrets.has(path)) return void grants.read.push(path);
    checks.push(sameEntries(path, secrets));
    for (const name of listEntries(path)) grantAround(join(path, name));
  };
  grantAround("/");
  grants.read.push(...resolveAll(readable));
  return { grants, writable: open, isCurrent: () => checks.every((holds) => holds()) };
}

function foldersAbove(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  }
  return folders;
}

/** A command may still make terminals, and the broker opens those for it. */
function withoutTerminals(rules: FenceRules): FenceRules {
  const consoles = listEntries("/dev").filter((name) => CONSOLE_NAME.test(name));
  return {
    ...rules,
    writable: rules.writable.filter((path) => ![PSEUDO_TERMINALS, NEW_TERMINAL].includes(resolve(path))),
    hidden: [...rules.hidden, PSEUDO_TERMINALS, ...consoles.map((name) => join("/dev", name))],
  };
}

const listEntries = (folder: string): string[] => ignoring(UNREADABLE, () => readdirSync(folder)) ?? [];

const look = (path: string, read = statSync): Stats | undefined =>
  ignoring(UNREADABLE, () => read(path, { throwIfNoEntry: false }));

/** A rule holds its inode, so the number cannot be reused while the fence stands. */
function sameTarget(path: string): () => boolean {
  const inode = look(path)?.ino;
  return () => look(path)?.ino === inode;
}

/** A passing lock file changes a folder's time and nothing else, and must not cost a new domain. */
function sameEntries(folder: string, secrets: ReadonlySet<string>): () => boolean {
  const describe = (): string =>
    listEntries(folder)
      .map((name) => {
        const stats = look(join(folder, name), lstatSync);
        // Nothing is granted on a hidden entry, so it may come, go or be replaced, as a shell's history is.
        return secrets.has(join(folder, name)) && !stats?.isSymbolicLink() ? "" : `${name}/${stats?.ino}/`;
      })
      .join("");
  let changedAt = look(folder)?.ctimeMs;
  const entries = describe();
  return () => {
    const now = look(folder)?.ctimeMs;
    if (now === changedAt) return true;
    if (describe() !== entries) return false;
    changedAt = now;
    return true;
  };
}
