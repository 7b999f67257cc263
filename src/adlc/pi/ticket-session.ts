import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../host/content.ts";
import { isBashSupervised, pipelineOf } from "../../host/session.ts";
import type { CallResult, Moment, Refusal, Watch } from "../../host/stage.ts";
import type { ParsedCall, ToolCall } from "../../host/tool-call.ts";
import { isJobTool } from "../../host/tool-owner.ts";
import { redact } from "../../secrets/redact.ts";
import { recordLostEvidence } from "../evidence/receipts.ts";
import { isGated } from "../handoff/gate.ts";
import { contextUsage } from "../handoff/usage.ts";
import { Enforcer } from "../rails/enforcer.ts";
import { type Report, refusal, uncheckedReport } from "../rails/report.ts";
import type { ActiveTicket } from "../rails/rules.ts";
import { pathsNamedBy } from "../rails/tool-call.ts";
import { type Activation, type ActivationTracker, trackActivation } from "../tickets/active.ts";
import { Advisor } from "./advisor.ts";
import { checkBuild } from "./build-gate.ts";
import { Display } from "./display.ts";
import { EvidenceGuard, evidenceGuardOf } from "./evidence-guard/guard.ts";
import { recoverEvidence } from "./evidence-guard/recover.ts";
import { eventsIn, openBusiness } from "./history.ts";
import { closedReason, endSignalIn, instructionsFor } from "./instructions.ts";
import { OtherWorktrees } from "./other-worktrees.ts";
import { warnOfEmptyRails } from "./rail-warnings.ts";
import { Reporter } from "./reporter.ts";

/** Lets the request go out first, so that the baseline is taken while the model thinks. */
const PREPARE_DELAY_MS = 200;
const OWN_TOOLS = new Set(["adlc_gate", "adlc_prosecute"]);

/** Tools that only read, `job` and ADLC's own answer to no ticket. */
const isWatched = (call: ParsedCall): boolean => isGated(call.tool) && !OWN_TOOLS.has(call.tool) && !isJobTool(call);

/** One Pi session in a repository that has tickets. */
export class TicketSession {
  readonly reporter: Reporter;
  /** Settles once the operator has been told of the active ticket's empty rails. No tool call waits for it. */
  railsLookedFor: Promise<void> | undefined;
  readonly #pi: ExtensionAPI;
  readonly #tracker: ActivationTracker;
  readonly #enforcer: Enforcer;
  readonly #otherWorktrees: OtherWorktrees;
  readonly #display: Display;
  readonly #advisor: Advisor;
  readonly #unvetted = new Set<string>();
  #activation: Activation;
  #preparing: NodeJS.Timeout | undefined;
  #evidenceRecovery: Promise<Report[]> | undefined;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
    this.#pi = pi;
    this.#tracker = trackActivation(ctx.cwd);
    this.#enforcer = new Enforcer(ctx);
    this.#otherWorktrees = new OtherWorktrees(pi, ctx.cwd);
    this.#activation = this.#tracker.current();
    this.reporter = new Reporter(pi, () => this.#activation);
    this.#advisor = new Advisor(pi, this.reporter);
    this.#display = new Display(
      ctx,
      () => this.#activation,
      () => this.#adopt(ctx, this.#tracker.current()),
    );
    this.#follow(ctx);
  }

  get #active(): ActiveTicket | undefined {
    return this.#activation.state === "active" ? this.#activation : undefined;
  }

  /** Judges what jobs or a killed Pi may have changed, and only then reads which ticket is active. */
  async refresh(ctx: ExtensionContext): Promise<Activation> {
    await this.#catchUpOnEvidence(ctx);
    this.reporter.tell(ctx, await this.#enforcer.catchUp());
    this.reporter.tell(ctx, await this.#enforcer.recover(this.#activation.root));
    // Once a session. Every caller waits for it, and the first gets the reports.
    this.#evidenceRecovery ??= recoverEvidence(this.#activation.root, ctx);
    this.reporter.tell(ctx, (await this.#evidenceRecovery).splice(0));
    this.#adopt(ctx, this.#tracker.recheck());
    return this.#activation;
  }

  async catchUp(ctx: ExtensionContext, moment: Moment): Promise<void> {
    await this.#otherWorktrees.catchUp(ctx);
    if (moment === "prompt") await this.#beginTurn(ctx);
    else if (moment === "stop") await this.#endTurn(ctx);
    else if (this.#enforcer.isInDoubt) this.reporter.tell(ctx, await this.#enforcer.catchUp());
    else await this.#catchUpOnEvidence(ctx);
  }

  async #catchUpOnEvidence(ctx: ExtensionContext): Promise<void> {
    this.reporter.tell(ctx, (await evidenceGuardOf(ctx)?.catchUp(ctx)) ?? []);
  }

  instructions(): string | undefined {
    return instructionsFor(this.#activation);
  }

  async #beginTurn(ctx: ExtensionContext): Promise<void> {
    clearTimeout(this.#preparing);
    this.#advisor.beginTurn();
    await this.refresh(ctx);
    this.#preparing = setTimeout(() => this.#active && this.#enforcer.prepare(this.#active), PREPARE_DELAY_MS).unref();
  }

  async #endTurn(ctx: ExtensionContext): Promise<void> {
    clearTimeout(this.#preparing);
    await this.refresh(ctx);
    this.#display.show();
  }

  async check(call: ToolCall): Promise<Refusal> {
    const { tool, ctx } = call;
    const refusal = (await this.checkRails(call, ctx)) ?? (await this.#otherWorktrees.check(call));
    const active = this.#activeFor(call);
    if (refusal !== undefined || !active) return refusal;

    const degraded = await this.#checkBuildGate(call, active);
    if (degraded) return this.reporter.refuse(ctx, degraded);
    const isVetted = ["bash", "write", "edit"].includes(tool) || pathsNamedBy(call).length > 0;
    if (!isVetted && !this.#unvetted.has(tool)) {
      this.#unvetted.add(tool);
      void this.reporter.record(ctx, "unvetted-tool", { tool });
    }
    return undefined;
  }

  async checkRails(call: ParsedCall, ctx: ExtensionContext): Promise<Refusal> {
    this.#adopt(ctx, this.#tracker.current());
    if (this.#activation.state === "error") return closedReason(this.#activation.error);
    const active = this.#activeFor(call);
    const objection = active && (await this.#enforcer.check(call, active));
    return objection && this.reporter.refuse(ctx, objection);
  }

  async watch(call: ToolCall): Promise<Watch | undefined> {
    const watches = [await this.#watchOwnWorktree(call), ...(await this.#otherWorktrees.watch(call))];
    if (watches.length === 1) return watches[0];
    return {
      end: async () => (await Promise.all(watches.map((watch) => watch?.end()))).find(Boolean),
    };
  }

  async #watchOwnWorktree(call: ToolCall): Promise<Watch | undefined> {
    const active = this.#activeFor(call);
    const checkChanges = await (active ? this.#enforcer.watch(call, active) : this.#watchEvidence(call));
    if (!checkChanges) return undefined;
    return {
      end: async () => {
        const reports = await checkChanges();
        await recordLostEvidence(this.#activation.root).catch((error) => reports.push(uncheckedReport(error)));
        this.reporter.tell(call.ctx, reports);
        return reports.some(({ isError }) => isError) ? "failed" : undefined;
      },
    };
  }

  /** A guard stays when its store is taken away, since that may be the agent's doing. */
  #watchEvidence(call: ToolCall): Promise<() => Promise<Report[]>> | undefined {
    const activation = this.#activation;
    if (activation.state !== "none" || !isWatched(call)) return undefined;
    const guard = evidenceGuardOf(call.ctx);
    if (guard) return guard.watch(call);
    return activation.hasStore ? new EvidenceGuard(call.ctx, activation.root).watch(call) : undefined;
  }

  finish(call: ToolCall, result: CallResult): void {
    if (this.#active) this.#advisor.adviseOnResult(call, result, this.#active);
  }

  /** The operator's own shell is never blocked. */
  async userCommand(call: ParsedCall, ctx: ExtensionContext): Promise<void> {
    await this.refresh(ctx);
    const objection = this.#active && (await this.#enforcer.check(call, this.#active));
    if (!objection) return;
    const { reason } = objection.event.detail;
    ctx.ui.notify(`ADLC would refuse this from the agent, and records it: ${reason}`, "warning");
    await this.reporter.record(ctx, "user-bash-rail-override", {
      command: redact(call.subject).slice(0, 1000),
      reason,
    });
  }

  assistantSaid(content: Parameters<typeof textOf>[0], ctx: ExtensionContext): void {
    const signal = endSignalIn(textOf(content));
    // The operator may have accepted and completed the ticket in the last call.
    if (signal && this.#active && this.#tracker.current().state === "active")
      this.#advisor.answerEndSignal(signal, this.#active, ctx);
  }

  showFill(): void {
    this.#display.show();
  }

  compacted(forWantOfRoom: boolean, ctx: ExtensionContext): void {
    this.#display.degraded ||= forWantOfRoom;
    this.#display.show();
    if (this.#active) this.#advisor.remindAfterCompaction(this.#active, this.#display.degraded, ctx);
  }

  async shutDown(reason: string, ctx: ExtensionContext): Promise<void> {
    clearTimeout(this.#preparing);
    this.#display.dispose();
    await this.#otherWorktrees.close(reason === "quit");
    if (reason === "quit") {
      // With an operator, what is in doubt is left for the next Pi to ask about: no dialog can open now.
      if (!ctx.hasUI) this.reporter.tell(ctx, await this.#enforcer.catchUp());
      if (!ctx.hasUI) await this.#catchUpOnEvidence(ctx);
      await Promise.all([this.#enforcer.dispose(), evidenceGuardOf(ctx)?.dispose()]);
    }
    const open = reason !== "reload" && this.#active && openBusiness(eventsIn(ctx.sessionManager.getBranch()));
    if (open)
      void this.reporter.record(ctx, "session-shutdown-open-ticket", { ticketId: this.#active?.ticket.id, ...open });
    await Promise.all([this.reporter.flush(), this.railsLookedFor]);
  }

  #activeFor(call: ParsedCall): ActiveTicket | undefined {
    return isWatched(call) ? this.#active : undefined;
  }

  #adopt(ctx: ExtensionContext, activation: Activation): void {
    const evidenceGuard = evidenceGuardOf(ctx);
    if (this.#enforcer.isInCall || evidenceGuard?.isInCall) return;
    if (activation.state === "active") void evidenceGuard?.dispose();
    // Not in the constructor: after /new or /reload, a missing pointer may be a job's doing that is yet to be judged.
    if (activation.state === "none") void this.#enforcer.dispose();
    if (activation === this.#activation) return;
    this.#activation = activation;
    // A job that is alive answers to the new ticket from now on.
    if (this.#active && this.#enforcer.isInDoubt) this.#enforcer.prepare(this.#active);
    this.#follow(ctx);
  }

  #follow(ctx: ExtensionContext): void {
    const active = this.#active;
    this.railsLookedFor = active && warnOfEmptyRails(active, ctx);
    pipelineOf(ctx).setEnforcing("rails", active !== undefined);
    if (active && !isBashSupervised(ctx) && this.#pi.getActiveTools().includes("bash")) {
      ctx.ui.notify(
        "ADLC checks the rails after each command, but cannot see background jobs: another extension provides bash.",
        "warning",
      );
    }
    this.#display.show();
  }

  async #checkBuildGate(call: ToolCall, active: ActiveTicket): Promise<Report | undefined> {
    if (call.tool !== "write" && call.tool !== "edit") return undefined;
    const reason = await checkBuild(active, {
      usage: () => contextUsage(call.ctx),
      compacted: this.#display.degraded,
    });
    return reason ? refusal("build-gate-deny", reason, { tool: call.tool, path: call.input.path }) : undefined;
  }
}
