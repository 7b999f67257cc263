import { constants } from "node:os";
import { systemError } from "../launch-error.ts";
import type { Addon } from "./addon.ts";

const READABLE = 1;
const WRITABLE = 2;
const WOULD_BLOCK = -constants.errno.EAGAIN;
const DEFAULT_PIPE_BYTES = 64 * 1024;
const LARGE_PIPE_BYTES = 1024 * 1024;

const scratch = Buffer.allocUnsafeSlow(LARGE_PIPE_BYTES);

export interface Reader {
  data(chunk: Buffer): void;
  end(): void;
}

/** Our end of a pipe or socket, on the event loop. It costs a fraction of a `net.Socket`. */
export class Descriptor {
  readonly fd: number;
  readonly #addon: Addon;
  #reader: Reader | undefined;
  #unsent: Uint8Array[] = [];
  #open = true;
  #paused = false;
  #holdsLoop = true;
  #closeWhenSent = false;

  /** Returns our end, and the other as a number that the caller must close. */
  static pair(addon: Addon, kind: "input" | "output" | "socket"): [Descriptor, number] {
    const ends = kind === "socket" ? addon.socketPair() : addon.pipe(kind === "output");
    if (typeof ends === "number") throw systemError("open a pipe for the command", ends);
    return [new Descriptor(addon, ends[0]), ends[1]];
  }

  private constructor(addon: Addon, fd: number) {
    this.#addon = addon;
    this.fd = fd;
  }

  get isOpen(): boolean {
    return this.#open;
  }

  readInto(reader: Reader): void {
    this.#reader = reader;
    this.#watch();
  }

  setPaused(paused: boolean): void {
    if (paused === this.#paused) return;
    this.#paused = paused;
    this.#watch();
  }

  letLoopEnd(): void {
    this.#holdsLoop = false;
    this.#watch();
  }

  /** Delivers all that has been written so far, and the end if it has come, even when paused. */
  drain(): void {
    // One read empties the pipe and the next sees its end. A writer that keeps up gets no more.
    if (this.#readOnce()) this.#readOnce();
  }

  /** Returns 0 or a negative errno. Descriptors go with the first byte, so they cannot be queued. */
  send(bytes: Uint8Array, passing: readonly number[] = []): number {
    if (!this.#open) return -constants.errno.EPIPE;
    const count = this.#unsent.length > 0 ? WOULD_BLOCK : this.#addon.write(this.fd, bytes, passing);
    if (count < 0 && (count !== WOULD_BLOCK || passing.length > 0)) return count;
    if (count < bytes.length) {
      this.#unsent.push(bytes.subarray(Math.max(count, 0)));
      this.#watch();
    }
    return 0;
  }

  sendAndClose(bytes: Uint8Array): void {
    this.#closeWhenSent = true;
    this.send(bytes);
    if (this.#unsent.length === 0) this.close();
  }

  close(): void {
    if (!this.#open) return;
    this.#open = false;
    this.#unsent = [];
    this.#addon.close(this.fd);
  }

  #watch(): void {
    if (!this.#open) return;
    const events = (this.#reader && !this.#paused ? READABLE : 0) | (this.#unsent.length > 0 ? WRITABLE : 0);
    this.#addon.watch(this.fd, events, this.#holdsLoop, this.#onReady);
  }

  readonly #onReady = (): void => {
    if (this.#unsent.length > 0) this.#sendMore();
    // libuv reports a reset socket only once, so its end must be read in the same turn as its data.
    if (!this.#paused && this.#readOnce() && !this.#paused) this.#readOnce();
  };

  #sendMore(): void {
    const bytes = this.#unsent.shift() as Uint8Array;
    const count = this.#addon.write(this.fd, bytes, []);
    // A reader that has gone did not want the rest.
    if (count < 0 && count !== WOULD_BLOCK) this.#unsent = [];
    else if (count < bytes.length) this.#unsent.unshift(bytes.subarray(Math.max(count, 0)));
    if (this.#unsent.length > 0) return;
    if (this.#closeWhenSent) this.close();
    else this.#watch();
  }

  /** Returns true if it delivered data. */
  #readOnce(): boolean {
    if (!this.#open || !this.#reader) return false;
    const count = this.#addon.read(this.fd, scratch);
    if (count === WOULD_BLOCK) return false;
    if (count <= 0) {
      this.close();
      this.#reader.end();
      return false;
    }
    // Large pipes count against a per-user limit, so only a writer that fills one gets one.
    if (count === DEFAULT_PIPE_BYTES) this.#addon.resizePipe(this.fd, LARGE_PIPE_BYTES);
    const chunk = Buffer.allocUnsafe(count);
    scratch.copy(chunk, 0, 0, count);
    this.#reader.data(chunk);
    return true;
  }
}
