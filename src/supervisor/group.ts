import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { census } from "./census.ts";
import { findNative } from "./native/addon.ts";
import { type Ending, KILL_WAIT_MS } from "./tree.ts";
import type { Census, Member } from "./types.ts";

const LONGEST_POLL_MS = 50;

/**
 * A process group whose leader we started in a new session, and for which no keeper waits. Nothing
 * announces that a group is empty, so this is the one place that polls.
 */
export class OwnedGroup {
  readonly #id: number;
  readonly #bornBy: number;
  readonly #uid = process.geteuid?.();
  #killed = false;
  /** The only fact that is cached: a group that has gone cannot come back as ours. */
  #absent = false;

  constructor(id: number, bornBy: number) {
    this.#id = id;
    this.#bornBy = bornBy;
  }

  census(): Census {
    if (!this.exists()) return { members: [], stable: true };
    const found = census({ group: this.#id });
    // The kernel reuses a number only after its group is empty, so a stranger there proves our end.
    this.#absent = found.members.some(
      ({ pid, session, startTime }) => session !== this.#id || (pid === this.#id && startTime > this.#bornBy),
    );
    return this.#absent ? { members: [], stable: true } : found;
  }

  /** The kernel's own answer, which is atomic. An empty census is none. */
  exists(): boolean {
    this.#absent ||= killGroup(this.#id, 0) === -constants.errno.ESRCH;
    return !this.#absent;
  }

  /** Nobody may ever reap these: PID 1 of a container often does not. */
  looksDead(): boolean {
    const { members, stable } = this.census();
    return stable && members.length > 0 && members.every(isDead);
  }

  /** Zombies count only after a KILL, since a census may have missed a process that forks and exits. */
  isSettled(): boolean {
    return !this.exists() || (this.#killed && this.looksDead());
  }

  async stop(graceMs: number): Promise<Ending> {
    // A stopped process cannot run its TERM handler until it is continued.
    this.#signal("SIGTERM", "SIGCONT");
    await poll(() => !this.exists() || this.looksDead(), graceMs);
    this.kill();
    if (await poll(() => this.isSettled(), KILL_WAIT_MS)) return { cleanup: "settled" };
    return { cleanup: "failed", receipt: { isSettled: () => this.isSettled() } };
  }

  kill(): void {
    if (this.#signal("SIGKILL")) this.#killed = true;
  }

  #signal(...names: NodeJS.Signals[]): boolean {
    const { members } = this.census();
    const belongsToOthers = this.#uid !== 0 && members.length > 0 && members.every(({ uid }) => uid !== this.#uid);
    if (this.#absent || belongsToOthers) return false;
    return names.every((name) => killGroup(this.#id, constants.signals[name]) === 0);
  }
}

/** A process whose first thread has exited shows as a zombie while its other threads run. */
export const isDead = ({ state, threads }: Member): boolean => (state === "Z" || state === "X") && threads <= 1;

/** Returns 0 or a negative errno. */
function killGroup(id: number, signal: number): number {
  const native = findNative();
  if (typeof native !== "string") return native.addon.killGroup(id, signal);
  try {
    process.kill(-id, signal);
    return 0;
  } catch (error) {
    return (error as NodeJS.ErrnoException).errno ?? -constants.errno.EINVAL;
  }
}

async function poll(holds: () => boolean, withinMs: number): Promise<boolean> {
  const deadline = performance.now() + withinMs;
  for (let pause = 1; !holds(); pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
    const remaining = deadline - performance.now();
    if (remaining <= 0) return false;
    await sleep(Math.min(pause, remaining));
  }
  return true;
}
