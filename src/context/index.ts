// Wires the startup context to Pi. The readers, zod and the supervisor load with the first collection.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../common/text.ts";
import { dialogsOf } from "../host/dialogs.ts";
import { setStatusPart } from "../host/status-line.ts";
import { handOver, openReadersOf, takeOver } from "./open-readers.ts";
import { nextMessage } from "./packet/message.ts";
import type { View } from "./packet/packet.ts";
import { renderPacket } from "./packet/render.ts";
import { statusLine } from "./packet/status.ts";
import { type Clock, type Collector, Scheduler } from "./scheduler.ts";
import { isProbed, locate } from "./target.ts";

const STATUS_KEY = "society-context";
const REPLACEMENTS = ["new", "resume", "fork"];

const clock: Clock = {
  now: () => performance.now(),
  after(ms, act) {
    const timer = setTimeout(act, ms).unref();
    return () => clearTimeout(timer);
  },
};

const collect: Collector = async (...request) => {
  // Lets the event that asked return first.
  await new Promise(setImmediate);
  return (await import("./collect/collect.ts")).collect(...request);
};

export function startupContext(pi: ExtensionAPI): void {
  let scheduler: Scheduler | undefined;
  let latest: ExtensionContext;
  let cwd: string;
  let shown: string | undefined;

  const ui = (): ExtensionContext["ui"] | undefined => unlessStale(() => (latest.hasUI ? latest.ui : undefined));

  function showStatus(text: string | undefined): void {
    if (text !== shown && ui()) setStatusPart(latest, STATUS_KEY, text);
    shown = text;
  }

  function schedulerFor(ctx: ExtensionContext): Scheduler {
    latest = ctx;
    cwd = ctx.cwd;
    scheduler ??= new Scheduler({
      clock,
      collect,
      random: Math.random,
      readers: openReadersOf(ctx.sessionManager),
      locate: () => locate(unlessStale(() => latest.cwd) ?? cwd, process.env),
      onChange: (view) => showStatus(statusLine(view)),
    });
    return scheduler;
  }

  function announce(view: View | undefined): void {
    if (!view) return;
    const { target, packet } = view;
    if (isProbed(target)) ui()?.notify(statusLine(view) as string, packet.health === "healthy" ? "info" : "warning");
    else if (target.settings.notifyOutside)
      ui()?.notify(`Society ctx ${target.scope === "disabled" ? "disabled" : "n/a"}`, "info");
  }

  pi.on("session_start", ({ reason, previousSessionFile }, ctx) => {
    void scheduler?.stop();
    scheduler = undefined;
    if (REPLACEMENTS.includes(reason)) takeOver(ctx.sessionManager, previousSessionFile);
    void schedulerFor(ctx).start().then(announce);
  });

  pi.on("before_agent_start", async (_event, ctx) => {
    const view = await schedulerFor(ctx).consult();
    const message = view && nextMessage(view, ctx.sessionManager.buildContextEntries());
    return message && { message };
  });

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    const { sessionManager } = ctx;
    const stopped = scheduler?.stop();
    showStatus(undefined);
    await stopped;
    if (REPLACEMENTS.includes(reason)) handOver(sessionManager, sessionManager.getSessionFile());
  });

  pi.registerCommand("society-context", {
    description: "Show the read-only startup context; `refresh` reads it again",
    getArgumentCompletions: (typed) => ("refresh".startsWith(typed) ? [{ value: "refresh", label: "refresh" }] : null),
    async handler(argument, ctx) {
      const view = await (argument.trim() === "refresh" ? schedulerFor(ctx).refresh() : schedulerFor(ctx).consult());
      if (!view) return;
      if (ctx.hasUI)
        await dialogsOf(ctx).inTurn({}, (dialog) => dialog.view("AI Society Startup Context", renderPacket(view)));
      else console.log(renderPacket(view));
    },
  });
}

/** A context throws once Pi has dropped its session, and timers and readers can end after that. The error has no code. */
function unlessStale<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (/\bstale\b/.test(messageOf(error))) return undefined;
    throw error;
  }
}
