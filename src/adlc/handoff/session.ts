import { randomUUID } from "node:crypto";
import type { ContextUsage, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { PiModule } from "../../host/pi.ts";
import { noticesOf } from "../../host/session.ts";
import type { Stage } from "../../host/stage.ts";
import { isJobTool } from "../../host/tool-owner.ts";
import { unlessAdlcError } from "../errors.ts";
import { recordGateEvent } from "../evidence/events.ts";
import { hideManifestKey } from "../evidence/key.ts";
import { activeTicketId } from "../tickets/active.ts";
import { type Fill, isDenying, measureFill } from "./band.ts";
import { checkHandoff, isGated, type Session } from "./gate.ts";
import { gatedRoot } from "./gated-root.ts";
import { modelWarning, operatorWarning } from "./message.ts";
import { contextUsage } from "./usage.ts";

type Level = "clear" | "warn" | "deny";

/** The handoff gate's stage holds with or without a ticket. */
export function registerHandoff(pi: ExtensionAPI, piModule: PiModule): Stage {
  hideManifestKey();
  const fallbackId = `pi-${process.pid}-${randomUUID()}`;
  const sessionOf = (ctx: ExtensionContext): Session => ({
    id: ctx.sessionManager.getSessionId() || fallbackId,
    cwd: ctx.cwd,
    transcript: ctx.sessionManager.getSessionFile(),
    fill: () => measureFill(() => contextUsage(ctx)),
  });
  let warnedOf: Level = "clear";

  pi.on("session_start", (_event, ctx) => void gatedRoot(ctx.cwd));

  /** `unsavedTokens` are those of a message that Pi has yet to add to the session. */
  function warn(ctx: ExtensionContext, unsavedTokens: number, deliverAs: "steer" | "nextTurn"): void {
    if (gatedRoot(ctx.cwd) === undefined) return;
    const fill = measureFill(() => withTokens(contextUsage(ctx), unsavedTokens));
    const level = levelOf(fill);
    if (level === warnedOf) return;
    warnedOf = level;
    if (level !== "clear") noticesOf(ctx).tellUser(operatorWarning(fill), "warning");
    if (level !== "warn") return;
    pi.sendMessage({ customType: "adlc-handoff-warning", content: modelWarning(fill), display: false }, { deliverAs });
  }

  pi.on("message_end", ({ message }, ctx) => {
    if (message.role === "toolResult") warn(ctx, piModule.estimateTokens(message), "steer");
  });
  // Steering a model that has finished would start it again.
  pi.on("agent_end", (_event, ctx) => warn(ctx, 0, "nextTurn"));

  pi.registerCommand("adlc-handoff", {
    description: "Hand the work to a fresh session, and clear the handoff deny",
    handler: async (_args, ctx) => (await import("./command.ts")).handOff(ctx, sessionOf(ctx)),
  });

  return {
    isActive: (ctx) => gatedRoot(ctx.cwd) !== undefined,
    check(call) {
      const { ctx } = call;
      const refusal = isGated(call.tool) && !isJobTool(call) ? checkHandoff(call, sessionOf(ctx)) : undefined;
      if (!refusal) return undefined;
      const { root, reasons, message } = refusal;
      const ticketId = unlessAdlcError(() => activeTicketId(root));
      void recordGateEvent(pi, ctx, { root, type: "handoff-deny", ticketId, detail: { tool: call.tool, reasons } });
      return message;
    },
  };
}

function withTokens(usage: ContextUsage | undefined, tokens: number): ContextUsage | undefined {
  if (typeof usage?.percent !== "number") return usage;
  return { ...usage, percent: usage.percent + (100 * tokens) / usage.contextWindow };
}

function levelOf(fill: Fill): Level {
  if (isDenying(fill)) return "deny";
  return fill.band === "warn" ? "warn" : "clear";
}
