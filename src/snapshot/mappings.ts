// A write through a shared mapping causes no inotify event, and need not move a timestamp. /proc tells which files are mapped.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { decodeName } from "../common/file-names.ts";
import { ignoring, isWithin, OUT_OF_REACH } from "../common/files.ts";
import type { Steps } from "./steps.ts";

/** The process has ended, or is another user's. */
const GONE_OR_CLOSED = [...OUT_OF_REACH, "ESRCH"];
/** As with a kernel thread or a zombie. */
const NO_ADDRESS_SPACE = "0";
const SHARED_FILE = /^\S+ .(.).s \S+ \S+ \S+ +(\/.*)$/gm;
/** The number that the newest process got. Not every kernel tells it. */
const LAST_PID = "/proc/sys/kernel/ns_last_pid";
/** To ask for more numbers than this, one by one, is slower than to list /proc. */
const MOST_PIDS_ASKED = 64;
/** Most processes of a quiet machine are the kernel's threads, which this one starts. In a container it is any process. */
const CHILDREN_OF_KTHREADD = "/proc/2/task/2/children";

interface Process {
  /** It works in the tree, or was started after we were. Only these are looked at before every call. */
  isNear: boolean;
  /** The size of its address space, which is far cheaper to read than the mappings are. */
  size: string | undefined;
  /** From `activityOf`, if a sweep read the mappings and none was of a file in the tree. */
  idleAs: string | undefined;
  paths: string[];
}

/** The files of a tree that some process has mapped for writing. */
export class Mappings {
  readonly #root: string;
  readonly #processes = new Map<string, Process>();
  readonly #tellsLastPid = existsSync(LAST_PID);
  /** The last listing of /proc, and the number up to which it lacks no process. */
  #listed: { lastPid: number; pids: Set<string> } | undefined;
  #paths = new Set<string>();

  constructor(root: string) {
    this.#root = root;
  }

  /** As of the last look. */
  get paths(): ReadonlySet<string> {
    return this.#paths;
  }

  /** Looks at new processes and at those near the tree, or else at all. */
  *look(atAll: boolean): Steps {
    const isFirst = this.#processes.size === 0;
    const kernelThreads = new Set(atAll ? readShort(CHILDREN_OF_KTHREADD)?.split(" ") : []);
    for (const pid of this.#pids({ mayReuse: !atAll })) {
      const known = this.#processes.get(pid);
      if (known && !known.isNear && !atAll) continue;
      if (known?.size === NO_ADDRESS_SPACE && kernelThreads.has(pid)) continue;
      this.#lookAt(pid, known, { isFirst, isSweep: atAll });
      yield;
    }
    this.#paths = new Set(this.#processes.values().flatMap(({ paths }) => paths));
  }

  /** Listing /proc is slow, and most commands leave no process behind. */
  #pids({ mayReuse }: { mayReuse: boolean }): Set<string> {
    const lastPid = this.#tellsLastPid ? Number.parseInt(readShort(LAST_PID) ?? "", 10) : Number.NaN;
    if (mayReuse && this.#listed && haveAllEnded(this.#listed.lastPid, lastPid)) {
      this.#listed.lastPid = lastPid;
      return this.#listed.pids;
    }
    const pids = new Set(ignoring(GONE_OR_CLOSED, () => readdirSync("/proc"))?.filter(isOtherProcess));
    for (const pid of this.#processes.keys()) if (!pids.has(pid)) this.#processes.delete(pid);
    this.#listed = { lastPid, pids };
    return pids;
  }

  #lookAt(pid: string, known: Process | undefined, { isFirst, isSweep }: { isFirst: boolean; isSweep: boolean }): void {
    const size = addressSpaceOf(pid);
    // The next listing brings it back, if it is only closed to us.
    if (size === undefined) this.#listed?.pids.delete(pid);
    const hasMemory = size !== undefined && size !== NO_ADDRESS_SPACE;
    // Before the mappings, so that what happens in between shows next time.
    const activity = isSweep && hasMemory ? activityOf(pid) : undefined;
    const isIdle = !hasMemory || (activity !== undefined && activity === known?.idleAs);
    if (known && known.size === size && (isIdle || !isSweep)) return;

    const shared = hasMemory ? this.#sharedBy(pid) : [];
    const paths = shared.filter(({ isWritable }) => isWritable).map(({ path }) => path);
    const startsNear = (): boolean => size !== NO_ADDRESS_SPACE && (!isFirst || this.#worksInTree(pid));
    const isNear = paths.length > 0 || (known?.isNear ?? startsNear());
    // A mapping can be made writable without a trace.
    this.#processes.set(pid, { isNear, size, idleAs: shared.length === 0 ? activity : undefined, paths });
  }

  #sharedBy(pid: string): { path: string; isWritable: boolean }[] {
    const maps = ignoring(GONE_OR_CLOSED, () => decodeName(readFileSync(`/proc/${pid}/maps`)));
    return (maps ?? "")
      .matchAll(SHARED_FILE)
      .map(([, access, file]) => ({ file: (file as string).replaceAll("\\012", "\n"), isWritable: access === "w" }))
      .filter(({ file }) => isWithin(this.#root, file))
      .map(({ file, isWritable }) => ({ path: file.slice(this.#root.length + 1), isWritable }))
      .toArray();
  }

  #worksInTree(pid: string): boolean {
    return isWithin(this.#root, ignoring(GONE_OR_CLOSED, () => readlinkSync(`/proc/${pid}/cwd`)) ?? "");
  }
}

/** Whether no process or thread lives that got its number after `before`, up to `now`. Either may be NaN, for unknown. */
function haveAllEnded(before: number, now: number): boolean {
  const areFew = now >= before && now - before <= MOST_PIDS_ASKED;
  if (!areFew) return false;
  for (let pid = now; pid > before; pid--) if (existsSync(`/proc/${pid}`)) return false;
  return true;
}

const isOtherProcess = (name: string): boolean => Number(name) > 0 && Number(name) !== process.pid;

/** As UTF-8, which Node reads in one native call and with no buffer. */
const readShort = (path: string): string | undefined => ignoring(GONE_OR_CLOSED, () => readFileSync(path, "utf8"));

const addressSpaceOf = (pid: string): string | undefined => readShort(`/proc/${pid}/statm`)?.split(" ", 1)[0];

/**
 * When the process began, and its page faults: it cannot use a new mapping without one.
 * Undefined where the kernel does not count them.
 */
function activityOf(pid: string): string | undefined {
  const stat = readShort(`/proc/${pid}/stat`) ?? "";
  // By their numbers in proc_pid_stat(5). The second field is the program's name, which may hold anything.
  const fromThird = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [minorFaults, majorFaults, startedAt] = [10, 12, 22].map((field) => fromThird[field - 3]);
  return Number(minorFaults) > 0 ? `${startedAt} ${minorFaults} ${majorFaults}` : undefined;
}
