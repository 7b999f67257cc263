import { setImmediate as nextTurn } from "node:timers/promises";

/** Long synchronous work, which yields wherever it may be paused. */
export type Steps<Result = void> = Generator<undefined, Result>;

const SLICE_MS = 5;

export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Runs the steps in slices, so that keys and frames get their turn. */
export async function paced<Result>(
  steps: Steps<Result>,
  rest: () => Promise<unknown> = nextTurn,
  sliceMs = SLICE_MS,
): Promise<Result> {
  for (let restAt = performance.now() + sliceMs; ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() < restAt) continue;
    // Thrown into the steps, so that they close what they have opened.
    await rest().catch((error) => steps.throw(error));
    restAt = performance.now() + sliceMs;
  }
}
