import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { visibleLine } from "../../common/text.ts";
import { setStatusPart } from "../../host/status-line.ts";
import { unlessAdlcError } from "../errors.ts";
import { linesOf } from "../evidence/lines.ts";
import { readEvidence } from "../evidence/read.ts";
import { unlessUnreadable } from "../file-errors.ts";
import { measureFill } from "../handoff/band.ts";
import { contextUsage } from "../handoff/usage.ts";
import { observeOwnWrites } from "../own-writes.ts";
import { adlcDirectory } from "../root.ts";
import { type Activation, pointerPath } from "../tickets/active.ts";
import { Hints, widgetLines } from "./widget.ts";

/** Keeps the widget and the footer's ticket in step with the session. */
export class Display {
  /** Pi has compacted this session for want of room. */
  degraded = false;
  readonly dispose: () => void;
  readonly #ctx: ExtensionContext;
  readonly #activation: () => Activation;
  #hints: Hints | undefined;
  #shown: string | undefined;

  constructor(ctx: ExtensionContext, activation: () => Activation, onPointerWritten: () => void) {
    this.#ctx = ctx;
    this.#activation = activation;
    this.dispose = observeOwnWrites(({ path, appended }) => {
      for (const { entry } of appended ? linesOf(appended) : []) if (entry) this.#hints?.absorb(entry);
      if (path === pointerPath(activation().root)) onPointerWritten();
      if (appended) this.show();
    });
  }

  show(): void {
    const ctx = this.#ctx;
    const activation = this.#activation();
    if (!ctx.hasUI) return;
    const id = activation.state === "active" ? activation.ticket.id : undefined;
    const hint = id && this.#readHints(activation.root).line(id, process.env.ADLC_P7_STALE_DAYS, Date.now());
    const percent = id === undefined ? undefined : measureFill(() => contextUsage(ctx)).percent;
    const lines = widgetLines({ activation, percent, degraded: this.degraded, hint });
    if (lines?.join("\n") === this.#shown) return;
    this.#shown = lines?.join("\n");
    ctx.ui.setWidget("adlc", lines);
    setStatusPart(ctx, "adlc-ticket", id && visibleLine(id, 36));
  }

  #readHints(root: string): Hints {
    if (this.#hints) return this.#hints;
    this.#hints = new Hints();
    // Evidence that cannot be read is reported by the gates that need it.
    const evidence = unlessAdlcError(() => unlessUnreadable(() => readEvidence(adlcDirectory(root))));
    for (const entry of evidence?.entries ?? []) this.#hints.absorb(entry);
    return this.#hints;
  }
}
