import { once } from "node:events";
import type { ExtensionContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import { Mutex } from "../common/mutex.ts";
import { processWide } from "../common/process-wide.ts";
import { type AgentQuestion, Away } from "./dialogs/away.ts";
import { ringBell } from "./dialogs/bell.ts";
import type { TerminalQuestion } from "./dialogs/select.ts";
import type { Dialog } from "./dialogs/types.ts";

/** Every turn ends, because one forgotten dialog would hold up all later ones, and a night's run with them. */
const DEFAULT_TIMEOUT_MS = 600_000;

/** Pi's own countdown may end a question this much before ours. */
const CLOCK_SLACK_MS = 5;

/** The one way to ask the person something. Each Pi session shows one dialog at a time. */
export interface Dialogs {
  /** Waits for earlier turns. The time starts with this one, and covers every question that `ask` puts. */
  inTurn<Result>(turn: Turn, ask: (dialog: Dialog) => Promise<Result>): Promise<Result>;
  /** Closes the open dialog and those that wait, unanswered. */
  cancelAll(): void;
  /** Likewise, but only those that were asked through this object. */
  cancelOwn(): void;
  readonly away: Away;
}

export interface Turn {
  /** Ten minutes unless given. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Set unless the user opened the dialog. It then rings the bell, and while they are away it is refused and remembered. */
  raisedByAgent?: AgentQuestion;
}

interface Queue {
  mutex: Mutex;
  cancellation: AbortController;
  away: Away;
}

/** By session manager, which is the same object after /reload. A queue holds no `ctx`, since that goes stale. */
const queues = processWide("dialog-queues", () => new WeakMap<object, Queue>());

export function dialogsOf(ctx: ExtensionContext): Dialogs {
  const queue = queues.getOrInsertComputed(ctx.sessionManager, () => ({
    mutex: new Mutex(),
    cancellation: new AbortController(),
    away: new Away(),
  }));
  const { away } = queue;
  let own = new AbortController();
  return {
    away,
    inTurn(turn, ask) {
      const { raisedByAgent, signal } = turn;
      const refusal = (): Dialog | undefined =>
        away.cause && raisedByAgent ? refusing(away, raisedByAgent) : undefined;
      // A menu that was left open must not hold up the work.
      const refusedAtOnce = refusal();
      if (refusedAtOnce) return ask(refusedAtOnce);
      const cancelled = AbortSignal.any([queue.cancellation.signal, own.signal, ...(signal ? [signal] : [])]);
      return queue.mutex.inTurn(() => {
        const refusedMeanwhile = refusal();
        return refusedMeanwhile ? ask(refusedMeanwhile) : takeTurn(ctx, away, { ...turn, signal: cancelled }, ask);
      });
    },
    cancelAll() {
      queue.cancellation.abort();
      queue.cancellation = new AbortController();
    },
    cancelOwn() {
      own.abort();
      own = new AbortController();
    },
  };
}

async function takeTurn<Result>(
  ctx: ExtensionContext,
  away: Away,
  { timeoutMs = DEFAULT_TIMEOUT_MS, signal: cancelled, raisedByAgent }: Turn & { signal: AbortSignal },
  ask: (dialog: Dialog) => Promise<Result>,
): Promise<Result> {
  // Pi's own countdown would not do: it stops on /reload, and the question then never ends.
  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(), timeoutMs);
  const deadline = Date.now() + timeoutMs;
  const hasTimedOut = (): boolean =>
    !cancelled.aborted && (expiry.signal.aborted || Date.now() >= deadline - CLOCK_SLACK_MS);
  // `/automode away` may come while the question is open.
  const closedByLeaving = new AbortController();
  const stopListening = raisedByAgent && away.onChange(() => away.cause && closedByLeaving.abort());
  const isUserAway = (): boolean => hasTimedOut() || closedByLeaving.signal.aborted;
  let wasShown = false;
  const onShow = (): void => {
    if (raisedByAgent && !wasShown) ringBell(ctx, "A question is waiting");
    wasShown = true;
  };
  const signal = AbortSignal.any([cancelled, expiry.signal, closedByLeaving.signal]);
  try {
    return await ask({ ...dialogUntil(ctx, deadline, signal, onShow), isUserAway });
  } finally {
    clearTimeout(timer);
    stopListening?.();
    if (wasShown && isUserAway()) {
      away.leave("timeout");
      if (raisedByAgent) away.remember(raisedByAgent);
    } else if (wasShown && raisedByAgent && !cancelled.aborted) away.missed.delete(raisedByAgent.label);
  }
}

/** Shows nothing. The question is remembered only if it is really put, and not answered from memory. */
function refusing(away: Away, question: AgentQuestion): Dialog {
  const refuse = async (): Promise<undefined> => void away.remember(question);
  return {
    select: refuse,
    input: refuse,
    view: refuse,
    confirm: async () => (await refuse()) ?? false,
    isUserAway: () => true,
  };
}

function dialogUntil(
  ctx: ExtensionContext,
  deadline: number,
  signal: AbortSignal,
  onShow: () => void,
): Omit<Dialog, "isUserAway"> {
  const options = (): ExtensionUIDialogOptions => ({ signal, timeout: Math.max(1, deadline - Date.now()) });
  const choose = async (kind: TerminalQuestion["kind"], title: string, labels: string[]) => {
    const { selectInTerminal } = await import("./dialogs/select.ts");
    return signal.aborted ? undefined : selectInTerminal(ctx.ui, { kind, title, labels, deadline, signal });
  };
  // `ctx` is left alone after an abort, since a session that has ended makes it throw.
  return {
    async select(title, labels) {
      if (signal.aborted) return undefined;
      onShow();
      return ctx.mode === "tui" ? choose("question", title, labels) : ctx.ui.select(title, labels, options());
    },
    async confirm(title, message) {
      if (signal.aborted) return false;
      onShow();
      if (ctx.mode !== "tui") return ctx.ui.confirm(title, message, options());
      return (await choose("permission", `${title}\n${message}`, ["Yes", "No"])) === "Yes";
    },
    async input(title) {
      if (signal.aborted) return undefined;
      onShow();
      if (ctx.mode !== "tui") return ctx.ui.input(title, "", options());
      const { inputInTerminal } = await import("./dialogs/text-input.ts");
      return inputInTerminal(ctx.ui, title, options());
    },
    async view(title, text) {
      // Pi's editor dialog cannot be closed from outside, so it stays up when its turn ends.
      if (!signal.aborted) await Promise.race([ctx.ui.editor(title, text), once(signal, "abort")]);
    },
  };
}
