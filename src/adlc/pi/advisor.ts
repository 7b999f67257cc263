import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { noticesOf } from "../../host/session.ts";
import type { CallResult } from "../../host/stage.ts";
import type { ParsedCall } from "../../host/tool-call.ts";
import { isRecord } from "../json.ts";
import { rulesOf } from "../rails/enforcer.ts";
import type { ActiveTicket } from "../rails/rules.ts";
import { FlailWatch } from "./flail.ts";
import { eventsIn, reassertion } from "./history.ts";
import type { EndSignal } from "./instructions.ts";
import type { Reporter } from "./reporter.ts";

const PROSECUTE =
  "You have claimed that the ticket is done. Have the work reviewed now: call adlc_prosecute, and fix what it finds.";

/** Speaks to the model about how its ticket is going. It blocks nothing. */
export class Advisor {
  readonly #pi: ExtensionAPI;
  readonly #reporter: Reporter;
  readonly #flail = new FlailWatch();
  #hasSignalled = false;

  constructor(pi: ExtensionAPI, reporter: Reporter) {
    this.#pi = pi;
    this.#reporter = reporter;
  }

  beginTurn(): void {
    this.#hasSignalled = false;
  }

  adviseOnResult({ tool, subject }: ParsedCall, result: CallResult, active: ActiveTicket): void {
    const hasWritten = (tool === "write" || tool === "edit") && !result.failed;
    const truncation = tool === "bash" && isRecord(result.details) ? result.details.truncation : undefined;
    const advice = [
      hasWritten && this.#flail.wrote(rulesOf(active).nameOf(subject)),
      result.failed && this.#flail.failed(result.output),
      isRecord(truncation) && this.#flail.printed(Number(truncation.totalBytes)),
    ].filter(Boolean);
    if (advice.length === 0) return;
    this.#pi.sendMessage(
      { customType: "adlc-flail-advisory", content: `ADLC advisory: ${advice.join(" ")}`, display: true },
      { deliverAs: "steer" },
    );
  }

  /** Answers the first end signal of a turn. */
  answerEndSignal(signal: EndSignal, { ticket }: ActiveTicket, ctx: ExtensionContext): void {
    if (this.#hasSignalled) return;
    this.#hasSignalled = true;
    const { type, ...detail } = signal;
    void this.#reporter.record(ctx, type, { ticketId: ticket.id, ...detail });
    if (signal.type === "ticket-blocked") noticesOf(ctx).tellUser(`The agent is blocked: ${signal.reason}`, "warning");
    else
      this.#pi.sendMessage(
        { customType: "adlc-prosecute-request", content: PROSECUTE, display: true },
        { deliverAs: "followUp" },
      );
  }

  remindAfterCompaction({ ticket }: ActiveTicket, degraded: boolean, ctx: ExtensionContext): void {
    const content = reassertion(eventsIn(ctx.sessionManager.getBranch()), ticket.id, degraded);
    const deliverAs = ctx.isIdle() ? "nextTurn" : "steer";
    if (content) this.#pi.sendMessage({ customType: "adlc-state-reassertion", content, display: false }, { deliverAs });
  }
}
