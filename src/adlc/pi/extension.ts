// Wires ADLC to Pi. Where there is no ticket store and no ticket is named, the enforcement is not even loaded.

import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveExisting } from "../../common/files.ts";
import { messageOf, visibleLine } from "../../common/text.ts";
import type { PiModule } from "../../host/pi.ts";
import { noticesOf } from "../../host/session.ts";
import type { AddStage } from "../../host/stage.ts";
import { gatedRoot } from "../handoff/gated-root.ts";
import { registerHandoff } from "../handoff/session.ts";
import { adlcDirectory, locateRoot, mayUseTickets } from "../root.ts";
import { registerLifecycle } from "./register.ts";
import type { TicketSession } from "./ticket-session.ts";

const COMMANDS = [
  ["ticket", "showTicket", "Show the active ticket: its scope, rails and allowed markers"],
  ["adlc-ticket", "switchTicket", "Activate a ticket, by its id or from a list; `off` deactivates it"],
  ["adlc-init", "setUp", "Set this repository up for tickets"],
  ["adlc-rollback", "rollBack", "Fork the session from before an earlier prompt; files are untouched"],
] as const;

/** A root stays gated when its store is removed, which a job of the last session may have done. */
function mayHaveTicket(cwd: string): boolean {
  if (gatedRoot(cwd) !== undefined || process.env.ADLC_TICKET?.trim()) return true;
  if (!mayUseTickets(resolveExisting(cwd))) return false;
  return existsSync(`${adlcDirectory(locateRoot(cwd).root)}/current-ticket.json`);
}

export function addAdlc(pi: ExtensionAPI, piModule: PiModule, addStage: AddStage): void {
  addStage("handoff", registerHandoff(pi, piModule));
  registerLifecycle(pi);

  let opened: Promise<TicketSession> | undefined;
  const open = (ctx: ExtensionContext): Promise<TicketSession> =>
    (opened ??= import("./ticket-session.ts").then(({ TicketSession }) => new TicketSession(pi, ctx)));
  const sessionIn = (ctx: ExtensionContext): Promise<TicketSession> | undefined =>
    opened ?? (mayHaveTicket(ctx.cwd) ? open(ctx) : undefined);

  pi.on("session_start", (_event, ctx) => {
    // Not awaited, so the first frame does not wait. A failure comes up again at the first call, and blocks it.
    sessionIn(ctx)
      ?.then((session) => (ctx.mode === "tui" ? session.refresh(ctx) : undefined))
      .catch(() => {});
  });

  addStage("rails", {
    isActive: (ctx) => sessionIn(ctx) !== undefined,
    catchUp: async (ctx, moment) => (await (moment === "prompt" ? sessionIn(ctx) : opened))?.catchUp(ctx, moment),
    instructions: async () => (await opened)?.instructions(),
    check: async (call) => (await open(call.ctx)).check(call),
    checkAgain: async ({ ctx }, now) => (await open(ctx)).checkRails(now, ctx),
    watch: async (call) => (await open(call.ctx)).watch(call),
    finish: async (call, result) => (await opened)?.finish(call, result),
    userCommand: async (call, ctx) => (await open(ctx)).userCommand(call, ctx),
    async guardFolder(folder, ctx) {
      const { guardPackages, guardRails } = await import("./other-folder.ts");
      return [...guardRails(folder, pi, ctx), ...(await guardPackages(folder, pi, ctx))];
    },
  });

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role === "assistant") (await opened)?.assistantSaid(message.content, ctx);
    if (message.role === "toolResult") (await opened)?.showFill();
  });
  pi.on("session_compact", async ({ reason }, ctx) => (await opened)?.compacted(reason !== "manual", ctx));
  pi.on("session_shutdown", async ({ reason }, ctx) => (await opened)?.shutDown(reason, ctx));

  // /adlc-run is a prompt, so that Pi waits for its end in every mode. Its ticket is activated on the way.
  pi.on("input", async ({ text }, ctx) => {
    const [name, ...words] = text.startsWith("/adlc-run") ? text.trim().split(/\s+/) : [];
    if (name !== "/adlc-run") return undefined;
    try {
      await (await import("./run/start.ts")).startRun(words.join(" "), ctx, await open(ctx));
      return undefined;
    } catch (error) {
      noticesOf(ctx).tellUser(visibleLine(messageOf(error), 1000), "error");
      return { action: "handled" };
    }
  });

  for (const [name, run, description] of COMMANDS) {
    pi.registerCommand(name, {
      description,
      handler: async (typed, ctx) => {
        try {
          await (await import("./commands.ts"))[run](typed, ctx, await open(ctx));
        } catch (error) {
          noticesOf(ctx).tellUser(visibleLine(messageOf(error), 1000), "error");
        }
      },
    });
  }
}
