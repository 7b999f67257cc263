import type { ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";

/** Shows one dialog at a time. Pi's terminal would otherwise replace an open one and never answer it. */
export class DialogQueue {
  #last: Promise<unknown> = Promise.resolve();
  #open = new AbortController();

  /** `options` gives each dialog what is left of the time, which starts with its turn. */
  inTurn<Result>(
    { timeoutMs, signal }: { timeoutMs?: number; signal?: AbortSignal | undefined },
    show: (options: () => ExtensionUIDialogOptions) => Promise<Result>,
  ): Promise<Result> {
    const cancelled = AbortSignal.any([this.#open.signal, ...(signal ? [signal] : [])]);
    const result = this.#last.then(() => {
      const deadline = timeoutMs && Date.now() + timeoutMs;
      return show(() => ({ signal: cancelled, timeout: deadline && Math.max(1, deadline - Date.now()) }));
    });
    this.#last = result.catch(() => {});
    return result;
  }

  /** Closes the open dialog and those that wait, unanswered. */
  cancelAll(): void {
    this.#open.abort();
    this.#open = new AbortController();
  }
}
