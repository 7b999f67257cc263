import { constants } from "node:os";
import type { Addon } from "./addon.ts";

const READABLE = 1;

/** One process, held by a pidfd, so that whoever inherits its number is never mistaken for it. */
export class Pinned {
  readonly #addon: Addon;
  readonly #pidfd: number;

  /** Returns a negative errno if the process has gone (ESRCH) or cannot be pinned. */
  static open(addon: Addon, pid: number, bornBy: number): Pinned | number {
    const pidfd = addon.pin(pid, bornBy);
    return pidfd < 0 ? pidfd : new Pinned(addon, pidfd);
  }

  private constructor(addon: Addon, pidfd: number) {
    this.#addon = addon;
    this.#pidfd = pidfd;
  }

  signal(name: NodeJS.Signals): void {
    this.#addon.signal(this.#pidfd, constants.signals[name]);
  }

  exitsWithin(ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (exited: boolean): void => {
        clearTimeout(timer);
        this.#addon.watch(this.#pidfd, 0, false, () => {});
        resolve(exited);
      };
      const timer = setTimeout(finish, ms, false);
      this.#addon.watch(this.#pidfd, READABLE, true, () => finish(true));
    });
  }

  close(): void {
    this.#addon.close(this.#pidfd);
  }
}
