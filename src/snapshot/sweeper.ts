import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { ignoreCodes } from "./errors.ts";
import { paced, type Steps } from "./steps.ts";

/** For each sweep it rests this many times as long as it works, so that a large tree costs a small share of one processor. */
const REST_FACTOR = 4;
/** Each turn of the event loop waits for a slice, and one call takes many turns. So the sweep gets the idle time. */
const SLICE_MS = 0.05;
/** Calls that follow one another this closely share one sweep. A model's answer takes far longer. */
const LULL_MS = 100;
const LONGEST_DELAY_MS = 2000;

/** Runs a sweep in the background whenever one is asked for, one at a time. Its rests do not keep the process alive. */
export class Sweeper {
  readonly #sweep: () => Steps | undefined;
  readonly #signal: AbortSignal;
  #isWanted = false;
  #isRunning = false;
  #lastBusyAt = 0;
  /** What went wrong in the background, for `throwFailure`. */
  #failure: unknown;

  constructor(sweep: () => Steps | undefined, signal: AbortSignal) {
    this.#sweep = sweep;
    this.#signal = signal;
  }

  /** Puts off a sweep that has not begun. */
  noteBusy(): void {
    this.#lastBusyAt = performance.now();
  }

  request(): void {
    this.#isWanted = true;
    this.noteBusy();
    if (this.#isRunning) return;
    this.#isRunning = true;
    this.#run()
      .catch(ignoreCodes(["ABORT_ERR"]))
      .catch((error) => {
        this.#failure = error;
      })
      .finally(() => {
        this.#isRunning = false;
      });
  }

  /** A sweep that failed must not pass for one that found nothing. */
  throwFailure(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
  }

  async #run(): Promise<void> {
    while (this.#isWanted) {
      await this.#waitForLull();
      this.#isWanted = false;
      const steps = this.#sweep();
      if (steps) await this.#sweepAndRest(steps);
    }
  }

  async #waitForLull(): Promise<void> {
    const latest = performance.now() + LONGEST_DELAY_MS;
    const leftMs = (): number => Math.min(this.#lastBusyAt + LULL_MS, latest) - performance.now();
    do await this.#pause(Math.max(1, leftMs()));
    while (leftMs() > 0);
  }

  async #sweepAndRest(steps: Steps): Promise<void> {
    const startedAt = performance.now();
    let restedMs = 0;
    const giveWay = async (): Promise<void> => {
      const from = performance.now();
      // A listener on the signal would cost a good part of a slice.
      await (this.#signal.aborted ? this.#pause(0) : nextTurn());
      restedMs += performance.now() - from;
    };
    await paced(steps, giveWay, SLICE_MS);
    const workedMs = performance.now() - startedAt - restedMs;
    await this.#pause(Math.max(0, workedMs * REST_FACTOR - restedMs));
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { ref: false, signal: this.#signal });
  }
}
