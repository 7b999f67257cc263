import type { ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { messageOf, plural, visibleLine } from "../common/text.ts";
import { type Away, nextSession } from "./dialogs/away.ts";
import { ringBell } from "./dialogs/bell.ts";
import { isKeyPress } from "./dialogs/keys.ts";
import { dialogsOf } from "./dialogs.ts";
import type { Notices } from "./notices.ts";
import { setStatusPart } from "./status-line.ts";

/** The end of a run that took so long rings the bell. */
const LONG_RUN_MS = 30_000;

/** Shows that the user is away, notices that they are back, and calls them when a long run ends. */
export class Presence {
  readonly #ctx: ExtensionContext;
  readonly #notices: Notices;
  readonly #away: Away;
  readonly #stopFollowing: () => void;
  #runStartedAt: number | undefined;
  #stopListening: (() => void) | undefined;

  constructor(ctx: ExtensionContext, notices: Notices) {
    this.#ctx = ctx;
    this.#notices = notices;
    this.#away = dialogsOf(ctx).away;
    this.#stopFollowing = this.#away.onChange(() => this.#follow());
    if (nextSession.startsAway) this.#away.leave("said");
    else if (this.#away.cause) this.#follow();
    nextSession.startsAway = false;
  }

  runStarted(): void {
    this.#runStartedAt ??= Date.now();
    if (this.#away.cause) this.#follow();
  }

  runSettled(): void {
    const wasLong = Date.now() - (this.#runStartedAt ?? Infinity) >= LONG_RUN_MS;
    this.#runStartedAt = undefined;
    if (wasLong) ringBell(this.#ctx, "The run has ended");
  }

  /** An RPC client has no keys. Its prompt ends an absence that we only guessed, and not one that it declared. */
  prompted({ source }: InputEvent): void {
    if (source !== "rpc" || this.#away.cause !== "timeout") return;
    this.#away.comeBack();
    const { size } = this.#away.missed;
    if (size > 0) this.#notices.tellUser(`/automode back lists ${plural(size, "question")} that you missed.`, "info");
  }

  close({ isQuitting }: { isQuitting: boolean }): void {
    nextSession.startsAway = !isQuitting && this.#away.cause === "said";
    this.#stopFollowing();
    this.#stopListening?.();
  }

  #follow(): void {
    const { cause, missed } = this.#away;
    const { ui, mode } = this.#ctx;
    const status = missed.size > 0 ? `Away: ${missed.size} refused` : "Away";
    setStatusPart(this.#ctx, "away", cause && (mode === "tui" ? ui.theme.fg("warning", status) : status));
    if (!cause) {
      this.#stopListening?.();
      this.#stopListening = undefined;
      return;
    }
    // Who says "away" before giving a task has yet to type that task.
    const hasLeft = cause === "timeout" || this.#runStartedAt !== undefined;
    if (hasLeft && mode === "tui") this.#stopListening ??= ui.onTerminalInput((data) => this.#onInput(data));
  }

  /** The key goes on to Pi's editor. The list opens only afterwards, and so never sees it. */
  #onInput(data: string): undefined {
    if (!isKeyPress(data)) return;
    this.#away.comeBack();
    import("./dialogs/missed.ts")
      .then(({ showMissed }) => showMissed(this.#ctx))
      .catch((error) => this.#notices.tellUser(visibleLine(messageOf(error)), "error"));
  }
}
