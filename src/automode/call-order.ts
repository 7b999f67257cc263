/** What a call may do to the facts on which others are judged, and whether it is itself judged on such facts. */
export interface Footprint {
  /** `anything` includes links, which change where a path leads. */
  changes: "nothing" | "content" | "anything";
  dependsOn: "nothing" | "paths" | "content";
}

interface Pending {
  parent: string | undefined;
  changes: Footprint["changes"];
  ended: PromiseWithResolvers<void>;
}

/**
 * Keeps a call from being judged on state that an earlier one is about to change. Supervised bash makes Pi take a
 * message's calls one at a time, so this is for messages without it, and for calls that a tool makes at once.
 */
export class CallOrder {
  readonly #pending = new Map<string, Pending>();

  /** False if the call cannot be judged yet and cannot wait: Pi runs a message's calls only after judging them all. */
  async admit(id: string, parent: string | undefined, { changes, dependsOn }: Footprint): Promise<boolean> {
    const earlier = [...this.#pending.values()].filter(
      (other) =>
        other.parent === parent &&
        (other.changes === "anything" ? dependsOn !== "nothing" : other.changes === dependsOn),
    );
    if (earlier.length > 0 && parent === undefined) return false;
    this.end(id);
    if (changes !== "nothing") this.#pending.set(id, { parent, changes, ended: Promise.withResolvers() });
    await Promise.all(earlier.map(({ ended }) => ended.promise));
    return true;
  }

  /** The call has ended, was refused, or is known to change nothing. */
  end(id: string): void {
    this.#pending.get(id)?.ended.resolve();
    this.#pending.delete(id);
  }

  endAll(): void {
    for (const id of this.#pending.keys()) this.end(id);
  }
}
