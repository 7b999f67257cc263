import { Mutex } from "../common/mutex.ts";
import { processWide } from "../common/process-wide.ts";
import type { Receipt } from "../supervisor/types.ts";

const registry = processWide("context-open-readers", () => ({
  byOwner: new WeakMap<object, OpenReaders>(),
  /** Owners with an open receipt, which garbage collection must not release. */
  pinned: new Set<object>(),
  /** Between the end of a session and the start of the one that replaces it, by the old one's file. */
  handedOver: new Map<string | undefined, OpenReaders>(),
}));

/** The readers that one session answers for. It holds no facts, and outlives every scheduler. */
export class OpenReaders {
  readonly #owner: object;
  readonly #receipts = new Set<Receipt>();
  readonly #mutex = new Mutex();

  constructor(owner: object) {
    this.#owner = owner;
  }

  get isBlocked(): boolean {
    return this.#receipts.size > 0;
  }

  hold(receipt: Receipt): void {
    this.#receipts.add(receipt);
    registry.pinned.add(this.#owner);
  }

  /** The only way out of the block: the kernel says that the processes have gone. */
  observe(): void {
    for (const receipt of this.#receipts) if (receipt.isSettled()) this.#receipts.delete(receipt);
    if (!this.isBlocked) registry.pinned.delete(this.#owner);
  }

  /** Runs `work` once all earlier work and its cleanup have ended. */
  takeTurn(work: () => Promise<void>): Promise<void> {
    return this.#mutex.inTurn(work);
  }
}

/** `owner` is Pi's session manager, which is the same object after /reload. */
export function openReadersOf(owner: object): OpenReaders {
  return registry.byOwner.getOrInsertComputed(owner, () => new OpenReaders(owner));
}

/** /new, /resume and /fork bring a new session manager, and must not lift the block. */
export function handOver(owner: object, sessionFile: string | undefined): void {
  const readers = openReadersOf(owner);
  if (readers.isBlocked) registry.handedOver.set(sessionFile, readers);
}

export function takeOver(owner: object, previousSessionFile: string | undefined): void {
  const readers = registry.handedOver.get(previousSessionFile);
  if (readers) registry.byOwner.set(owner, readers);
  registry.handedOver.delete(previousSessionFile);
}
