// One inotify queue for all watchers. A user may have only 128 by default, and closing one takes milliseconds.
import { endianness } from "node:os";
import { decodeName, encodeName } from "../common/file-names.ts";
import { type Addon, findNative, type Native } from "../supervisor/native/addon.ts";
import { closeElsewhere } from "../supervisor/native/close-elsewhere.ts";

// From <sys/inotify.h>.
export const ATTRIB = 0x4;
export const MODIFY = 0x2;
export const CLOSE_WRITE = 0x8;
export const NAMES = 0x40 | 0x80 | 0x100 | 0x200;
export const IS_FOLDER = 0x4000_0000;
const SELF = 0x400 | 0x800;
const OVERFLOW = 0x4000;
const DONT_FOLLOW = 0x200_0000;
const EXCLUDE_UNLINKED = 0x400_0000;
const MASK = ATTRIB | MODIFY | CLOSE_WRITE | NAMES | SELF | DONT_FOLLOW | EXCLUDE_UNLINKED;
const HEADER_BYTES = 16;
const READABLE = 1;
/** A writer that keeps up with us gets no more reads than it takes to empty a full queue. */
const MOST_READS = 1000;

const events = Buffer.allocUnsafeSlow(64 * 1024);
const words = new DataView(events.buffer);
const LITTLE_ENDIAN = endianness() === "LE";

export interface Listener {
  /** Whether it uses this watch. The kernel gives each file one, whoever asks. */
  uses(watch: number): boolean;
  /** Hears of every event in the queue. `name` is empty if the event is about the watched file itself. */
  onEvent(watch: number, name: string, mask: number): void;
  onEventsLost(): void;
}

let shared: InotifyQueue | undefined;

/** Undefined without the addon, or past the user's limit of queues. */
export function joinQueue(listener: Listener): InotifyQueue | undefined {
  const native = findNative();
  if (typeof native === "string") return undefined;
  if (!shared) {
    const fd = native.addon.inotifyOpen();
    if (fd < 0) return undefined;
    shared = new InotifyQueue(native, fd);
  }
  shared.listeners.add(listener);
  return shared;
}

export class InotifyQueue {
  readonly listeners = new Set<Listener>();
  readonly #native: Native;
  readonly #addon: Addon;
  readonly #fd: number;

  constructor(native: Native, fd: number) {
    this.#native = native;
    this.#addon = native.addon;
    this.#fd = fd;
    // Read as they come, so that a busy command does not overflow the kernel's queue.
    native.addon.watch(fd, READABLE, false, () => this.#read());
  }

  /** Returns the watch, or a negative errno. */
  add(file: string): number {
    return this.#addon.inotifyAdd(this.#fd, encodeName(`${file}\0`), MASK);
  }

  removeIfUnused(watch: number): void {
    if (!this.listeners.values().some((listener) => listener.uses(watch))) this.#addon.inotifyRemove(this.#fd, watch);
  }

  /** Delivers all that has happened up to this moment. */
  flush(): void {
    for (let reads = 0; reads < MOST_READS; reads++) if (!this.#read()) return;
    for (const listener of this.listeners) listener.onEventsLost();
  }

  leave(listener: Listener, watches: Iterable<number>): void {
    this.listeners.delete(listener);
    if (this.listeners.size > 0) {
      for (const watch of watches) this.removeIfUnused(watch);
      return;
    }
    closeElsewhere(this.#native, this.#fd);
    shared = undefined;
  }

  /** Returns whether there was anything to read. */
  #read(): boolean {
    const count = this.#addon.read(this.#fd, events);
    for (let at = 0; at < count; ) {
      const watch = words.getInt32(at, LITTLE_ENDIAN);
      const mask = words.getUint32(at + 4, LITTLE_ENDIAN);
      const start = at + HEADER_BYTES;
      const end = start + words.getUint32(at + 12, LITTLE_ENDIAN);
      const name = end > start ? decodeName(events.subarray(start, events.indexOf(0, start))) : "";
      for (const listener of this.listeners) {
        if (mask & OVERFLOW) listener.onEventsLost();
        else listener.onEvent(watch, name, mask);
      }
      at = end;
    }
    return count > 0;
  }
}
