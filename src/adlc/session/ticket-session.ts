import type { ExtensionAPI, ExtensionContext, ToolCallEvent, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { attempt, resolveExisting } from "../../common/files.ts";
import { redact } from "../../common/redact.ts";
import { messageOf, visibleLine } from "../../common/text.ts";
import { isBashSupervised, setBashHooks } from "../../host/session.ts";
import { isRecord } from "../core/json.ts";
import { pathsNamedBy } from "../core/tool-call.ts";
import { Enforcer, rulesOf } from "../enforce/enforcer.ts";
import type { Report } from "../enforce/report.ts";
import type { Active } from "../enforce/rules.ts";
import { GATE_NOTICE, recordGateEvent } from "../evidence/events.ts";
import { isGated } from "../handoff/gate.ts";
import { type Activation, type ActivationTracker, trackActivation } from "../tickets/active.ts";
import { objectToBuild } from "./build-gate.ts";
import { Display } from "./display.ts";
import { closedReason, doctrineOf, endSignalIn } from "./doctrine.ts";
import { FlailWatch } from "./flail.ts";
import { eventsIn, openBusiness, reassertion, textOf } from "./history.ts";

/** Lets the request go out first, so that the baseline is taken while the model thinks. */
const PREPARE_DELAY_MS = 200;
const OWN_TOOLS = new Set(["adlc_gate", "adlc_prosecute"]);
const PROSECUTE =
  "You have claimed that the ticket is done. Have the work reviewed now: call adlc_prosecute, and fix what it finds.";

/** One Pi session in a repository that has tickets. */
export class TicketSession {
  readonly #pi: ExtensionAPI;
  readonly #tracker: ActivationTracker;
  readonly #enforcer: Enforcer;
  readonly #display: Display;
  readonly #flail = new FlailWatch();
  readonly #unvetted = new Set<string>();
  readonly #recordings = new Set<Promise<void>>();
  #activation: Activation;
  /** What the model has yet to be told. */
  #untold: string[] = [];
  #hasSignalled = false;
  #preparing: NodeJS.Timeout | undefined;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
    this.#pi = pi;
    this.#tracker = trackActivation(ctx.cwd);
    this.#enforcer = new Enforcer(ctx);
    this.#activation = this.#tracker.current();
    this.#display = new Display(
      ctx,
      () => this.#activation,
      () => this.#adopt(ctx, this.#tracker.current()),
    );
    this.#follow(ctx);
  }

  get #active(): Active | undefined {
    return this.#activation.state === "active" ? this.#activation : undefined;
  }

  /** Settles what jobs or a killed Pi may have changed, and only then reads which ticket is active. */
  async refresh(ctx: ExtensionContext): Promise<Activation> {
    this.#tell(ctx, await this.#enforcer.catchUp());
    this.#tell(ctx, await this.#enforcer.recover(this.#activation.root));
    this.#adopt(ctx, this.#tracker.recheck());
    return this.#activation;
  }

  /** Returns what to add to the system prompt. */
  async beginTurn(ctx: ExtensionContext): Promise<string | undefined> {
    this.#hasSignalled = false;
    clearTimeout(this.#preparing);
    await this.refresh(ctx);
    this.#preparing = setTimeout(() => this.#active && this.#enforcer.prepare(this.#active), PREPARE_DELAY_MS).unref();
    return doctrineOf(this.#activation);
  }

  async endTurn(ctx: ExtensionContext): Promise<void> {
    clearTimeout(this.#preparing);
    this.#tell(ctx, await this.#enforcer.close(() => true));
    await this.refresh(ctx);
    const content = this.takeUntold();
    if (content) this.#pi.sendMessage({ customType: GATE_NOTICE, content, display: false }, { deliverAs: "nextTurn" });
    this.#display.show();
  }

  takeUntold(): string {
    return this.#untold.splice(0).join("\n");
  }

  /** Returns the reason, if the call may not run. */
  async beforeCall(call: ToolCallEvent, ctx: ExtensionContext): Promise<string | undefined> {
    if (this.#enforcer.isExposed) this.#tell(ctx, await this.#enforcer.catchUp());
    this.#adopt(ctx, this.#tracker.current());
    if (this.#activation.state === "error") return closedReason(this.#activation.error);
    const active = this.#active;
    const tool = call.toolName;
    if (!active || !isGated(tool) || OWN_TOOLS.has(tool)) return undefined;

    const refusal = (await this.#enforcer.judge(call, active)) ?? (await this.#judgeBuild(call, active, ctx));
    if (refusal) {
      this.#log(ctx, refusal);
      return [refusal.text, ...this.#untold.splice(0)].join("\n");
    }
    if (!/^(?:bash|write|edit)$/.test(tool) && !this.#unvetted.has(tool) && pathsNamedBy(call, ctx.cwd).length === 0) {
      this.#unvetted.add(tool);
      void this.record(ctx, "unvetted-tool", { tool });
    }
    await this.#enforcer.admit(call, call.toolCallId, active);
    return undefined;
  }

  async afterCall(result: ToolResultEvent, ctx: ExtensionContext): Promise<{ note: string; isError: boolean }> {
    const reports = await this.#enforcer
      .close((input) => input === result.input)
      .catch((error) => [uncheckedReport(error)]);
    this.#tell(ctx, reports);
    if (this.#active && result.toolName === "bash") await this.#enforcer.noticeJobs(this.#active).catch(() => {});
    if (this.#active) this.#watchForFlail(result, this.#active, ctx);
    return { note: this.takeUntold(), isError: result.isError || reports.some(({ isError }) => isError) };
  }

  /** A call that another extension blocked has no result. */
  async callEnded(toolCallId: string, ctx: ExtensionContext): Promise<void> {
    this.#tell(ctx, await this.#enforcer.close((_input, id) => id === toolCallId));
  }

  /** The operator's own shell is never blocked. */
  async userCommand(command: string, ctx: ExtensionContext): Promise<void> {
    await this.refresh(ctx);
    const refusal =
      this.#active && (await this.#enforcer.judge({ toolName: "bash", input: { command } }, this.#active));
    if (!refusal) return;
    const { reason } = refusal.event.detail;
    ctx.ui.notify(`ADLC would refuse this from the agent, and records it: ${reason}`, "warning");
    await this.record(ctx, "user-bash-rail-override", { command: redact(command).slice(0, 1000), reason });
  }

  assistantSaid(content: Parameters<typeof textOf>[0], ctx: ExtensionContext): void {
    this.#display.show();
    const signal = this.#active && !this.#hasSignalled ? endSignalIn(textOf(content)) : undefined;
    if (!signal) return;
    this.#hasSignalled = true;
    const { type, ...detail } = signal;
    void this.record(ctx, type, { ticketId: this.#active?.ticket.id, ...detail });
    if (signal.type === "ticket-blocked") ctx.ui.notify(`The agent is blocked: ${signal.reason}`, "warning");
    else
      this.#pi.sendMessage(
        { customType: "adlc-prosecute-request", content: PROSECUTE, display: true },
        { deliverAs: "followUp" },
      );
  }

  compacted(forWantOfRoom: boolean, ctx: ExtensionContext): void {
    this.#display.degraded ||= forWantOfRoom;
    this.#display.show();
    const events = eventsIn(ctx.sessionManager.getBranch());
    const content = this.#active && reassertion(events, this.#active.ticket.id, this.#display.degraded);
    const deliverAs = ctx.isIdle() ? "nextTurn" : "steer";
    if (content) this.#pi.sendMessage({ customType: "adlc-state-reassertion", content, display: false }, { deliverAs });
  }

  async shutDown(reason: string, ctx: ExtensionContext): Promise<void> {
    clearTimeout(this.#preparing);
    this.#display.dispose();
    if (reason === "quit") {
      // With an operator, what is in doubt is left for the next Pi to ask about: no dialog can open now.
      const reports = [
        ...(await this.#enforcer.close(() => true)),
        ...(ctx.hasUI ? [] : await this.#enforcer.catchUp()),
      ];
      this.#tell(ctx, reports);
      await this.#enforcer.dispose();
    }
    const open = reason !== "reload" && this.#active && openBusiness(eventsIn(ctx.sessionManager.getBranch()));
    if (open) void this.record(ctx, "session-shutdown-open-ticket", { ticketId: this.#active?.ticket.id, ...open });
    await Promise.all(this.#recordings);
  }

  record(ctx: ExtensionContext, type: string, detail: Record<string, unknown>): Promise<void> {
    if (this.#activation.state === "none" && !this.#activation.hasStore) return Promise.resolve();
    const event = { root: this.#activation.root, type, ticketId: this.#active?.ticket.id, detail };
    const recording = recordGateEvent(this.#pi, ctx, event).finally(() => this.#recordings.delete(recording));
    this.#recordings.add(recording);
    return recording;
  }

  #adopt(ctx: ExtensionContext, activation: Activation): void {
    if (activation === this.#activation || this.#enforcer.isBusy) return;
    this.#activation = activation;
    this.#follow(ctx);
  }

  #follow(ctx: ExtensionContext): void {
    const active = this.#active;
    setBashHooks(ctx, "adlc", {
      sequential: active !== undefined,
      beforeUserCommand: (command) => this.userCommand(command, ctx),
      beforeRun: async ({ input }) => this.#active && this.#enforcer.open({ toolName: "bash", input }, this.#active),
    });
    if (this.#activation.state === "none") void this.#enforcer.dispose();
    if (active && !isBashSupervised(ctx) && this.#pi.getActiveTools().includes("bash")) {
      ctx.ui.notify(
        "ADLC checks the rails after each command, but cannot see background jobs: another extension provides bash.",
        "warning",
      );
    }
    this.#display.show();
  }

  async #judgeBuild(call: ToolCallEvent, active: Active, ctx: ExtensionContext): Promise<Report | undefined> {
    if (call.toolName !== "write" && call.toolName !== "edit") return undefined;
    const reason = await objectToBuild(active, {
      usage: () => ctx.getContextUsage(),
      compacted: this.#display.degraded,
    });
    if (!reason) return undefined;
    const detail = { tool: call.toolName, path: call.input.path, reason };
    return { text: `ADLC refused this call. ${reason}`, event: { type: "build-gate-deny", detail }, isError: true };
  }

  #watchForFlail(result: ToolResultEvent, active: Active, ctx: ExtensionContext): void {
    const [written] = /^(?:write|edit)$/.test(result.toolName) && !result.isError ? pathsNamedBy(result, ctx.cwd) : [];
    const truncation = result.toolName === "bash" && isRecord(result.details) ? result.details.truncation : undefined;
    const advice = [
      written && this.#flail.wrote(rulesOf(active).nameOf(resolveExisting(written))),
      result.isError && this.#flail.failed(textOf(result.content)),
      isRecord(truncation) && this.#flail.printed(Number(truncation.totalBytes)),
    ].filter(Boolean);
    if (advice.length === 0) return;
    this.#pi.sendMessage(
      { customType: "adlc-flail-advisory", content: `ADLC advisory: ${advice.join(" ")}`, display: true },
      { deliverAs: "steer" },
    );
  }

  #tell(ctx: ExtensionContext, reports: Report[]): void {
    for (const report of reports) {
      this.#untold.push(report.text);
      if (ctx.hasUI) attempt(() => ctx.ui.notify(report.text, "warning"));
      else process.stderr.write(`${report.text}\n`);
      this.#log(ctx, report);
    }
  }

  #log(ctx: ExtensionContext, { event: { type, detail } }: Report): void {
    void this.record(ctx, type, detail);
  }
}

/** A check that failed is never reported as a check that passed. */
function uncheckedReport(error: unknown): Report {
  const reason = visibleLine(messageOf(error), 400);
  const text = `ADLC could not check what this call changed, so the rails may be broken. Tell the operator: ${reason}`;
  return { text, event: { type: "unchecked", detail: { reason } }, isError: true };
}
