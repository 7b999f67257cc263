import type { ExtensionAPI, ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { errorCode } from "../common/files.ts";
import { messageOf, visibleLine } from "../common/text.ts";
import { type BashRun, isBashSupervised, jobsOf, setBashHooks } from "../host/session.ts";
import { capabilities } from "../supervisor/capabilities.ts";
import { Approver, approvalKey, concerns, type Resolution } from "./approval/approver.ts";
import { DialogQueue } from "./approval/dialogs.ts";
import type { Question } from "./approval/question.ts";
import { CallOrder } from "./call-order.ts";
import { type Call, decideCall, policyContext, subjectOf } from "./decide-call.ts";
import { type Clearance, Confinement } from "./fence/confinement.ts";
import { DecisionLog } from "./log.ts";
import type { Site } from "./places.ts";
import type { Decision } from "./policy/types.ts";
import { memoryOf, type SessionMemory } from "./session-memory.ts";
import { type Active, type Configuration, SettingsStore } from "./settings/store.ts";
import { showStatus } from "./status.ts";
import { footprintOf, ownerOf } from "./tools.ts";

const TOO_EARLY =
  "Automode did not run this call: an earlier call in the same message may change what it would be judged on. Send it again.";
const CHANGED =
  "Automode did not run this call: its target or the settings changed while it was being asked about. Send it again.";

/** One Pi session's gate: it judges calls, and clears those that may run. */
export class Gate {
  readonly store: SettingsStore;
  readonly log: DecisionLog;
  readonly memory: SessionMemory;
  readonly dialogs = new DialogQueue();
  readonly order = new CallOrder();
  readonly confinement = new Confinement();
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #approver: Approver;
  readonly #fence = capabilities().fence;
  /** By the very object that Pi hands to the tool. */
  readonly #clearances = new WeakMap<object, Clearance>();
  readonly #said = new Set<string>();
  #configuration: Configuration | undefined;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, site: Site) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.store = new SettingsStore(site);
    this.log = new DecisionLog(site.agentDir);
    this.memory = memoryOf(ctx);
    this.#approver = new Approver(this.store, this.memory, this.dialogs);
  }

  /** The settings as they are now. A change takes effect here. */
  refresh(): Configuration {
    const now = this.store.current();
    if (now === this.#configuration) return now;
    this.#configuration = now;
    if (now.state === "off") this.dialogs.cancelAll();
    setBashHooks(this.#ctx, "automode", { sequential: now.state !== "off", beforeRun: (run) => this.#start(run) });
    if (now.state === "halted") this.#ctx.ui.notify(haltedMessage(now.error), "error");
    else for (const warning of now.warnings) this.warnOnce(warning);
    this.showStatus();
    return now;
  }

  /** Why commands cannot be fenced, if they cannot. */
  whyUnfenced(): string | undefined {
    if (!this.#fence.available) return this.#fence.reason;
    return isBashSupervised(this.#ctx) ? undefined : "another extension provides bash";
  }

  showStatus(): void {
    showStatus(this.#ctx, this.refresh().state, this.whyUnfenced() === undefined, this.memory.counts);
  }

  warnOnce(warning: string): void {
    if (!this.#said.has(warning)) this.#ctx.ui.notify(`Automode: ${visibleLine(warning)}`, "warning");
    this.#said.add(warning);
  }

  /** Resolves to what the model is told if the call may not run. */
  async judge(event: ToolCallEvent, ctx: ExtensionContext): Promise<string | undefined> {
    const configuration = this.refresh();
    if (configuration.state === "off") return undefined;
    if (configuration.state === "halted") return `${haltedMessage(configuration.error)} Tell the user.`;
    const { toolName, toolCallId, parentToolCallId } = event;
    const tool = this.#pi.getAllTools().find(({ name }) => name === toolName);
    const owner = ownerOf(toolName, tool);
    if (owner === "ours" && toolName !== "bash") return undefined;
    if (!(await this.order.admit(toolCallId, parentToolCallId, footprintOf(toolName, tool)))) return TOO_EARLY;

    const input = freezeDeeply(event.input as Call["input"]);
    Object.freeze(event);
    const foreignSource = owner === "foreign" ? tool?.sourceInfo.path : undefined;
    const question = await this.#examine({ tool: toolName, input, cwd: ctx.cwd, foreignSource }, configuration);
    const resolution = await this.#resolve(question, configuration, ctx);
    await this.#record(toolCallId, question, resolution, configuration);
    if ("refusal" in resolution) return resolution.refusal;
    if (toolName === "bash" && !question.decision.canWrite) this.order.end(toolCallId);
    this.#clearances.set(input, { ...question, by: resolution.by, confined: resolution.confined });
    return undefined;
  }

  /** Resolves to what the model should know about a call that has run. */
  async afterCall(input: object, result: { output: string; failed: boolean }): Promise<string[]> {
    const clearance = this.#clearances.get(input);
    if (!clearance) return [];
    return [this.confinement.finish(clearance, result)].filter((note) => note !== undefined);
  }

  async #examine(call: Call, active: Active): Promise<Question> {
    const fenced = this.whyUnfenced() === undefined;
    const context = policyContext(active, {
      cwd: call.cwd,
      fenced,
      ownProcesses: () => jobsOf(this.#ctx)?.ownProcesses() ?? [],
      sessionStartedAt: this.memory.startedAt,
    });
    const subject = subjectOf(call);
    const decision = await decideCall(call, context);
    const obstacle = decision.verdict !== "block" && decision.canWrite && (await this.#prepareToWrite(call, decision));
    return {
      call,
      subject,
      fenced,
      decision: obstacle && decision.unread ? hold(decision, subject, obstacle) : decision,
    };
  }

  /**
   * Runs before every call that can write and is not blocked, and before any dialog. Resolves to a sentence if what
   * the call destroys could not be put back, and code that cannot be read then asks.
   */
  async #prepareToWrite(_call: Call, _decision: Decision): Promise<string | undefined> {
    return undefined;
  }

  async #resolve(question: Question, active: Active, ctx: ExtensionContext): Promise<Resolution> {
    const { verdict, findings, rules, unfenced } = question.decision;
    if (verdict === "allow") {
      return { source: rules.length > 0 ? "rule:allowlist" : "policy", by: "policy", confined: !unfenced };
    }
    if (verdict === "block") {
      const source = findings[0]?.harm === "rule" ? "rule:blocklist" : `policy:${findings[0]?.harm}`;
      return { source, refusal: `Automode blocked this call, and no approval can lift that. ${concerns(question)}` };
    }
    const resolution = await this.#approver.resolve(question, active, ctx);
    if ("refusal" in resolution || (await this.#stillHolds(question, active))) return resolution;
    return { source: "changed", refusal: CHANGED };
  }

  /** Whether what was approved is still what would happen. */
  async #stillHolds(question: Question, before: Active): Promise<boolean> {
    const now = this.refresh();
    if (now.state === "halted") return false;
    if (now !== before && (await this.#examine(question.call, now)).decision.verdict === "block") return false;
    const again = await this.#examine(question.call, before);
    return again.decision.verdict === "allow" || approvalKey(again) === approvalKey(question);
  }

  async #record(requestId: string, question: Question, resolution: Resolution, { settings }: Active): Promise<void> {
    const { call, subject, decision } = question;
    const ran = !("refusal" in resolution);
    const { counts } = this.memory;
    if (resolution.asked) counts.asked++;
    else counts[ran ? "allowed" : "blocked"]++;
    this.showStatus();
    const entry = {
      action: { requestId, tool: call.tool, args: subject, cwd: call.cwd },
      outcome: ran ? "allowed" : "blocked",
      source: resolution.source,
      reason: decision.reason,
      ...(ran && call.tool === "bash" && { fenced: resolution.confined && question.fenced }),
      ...(decision.rules.length > 0 && { rules: decision.rules }),
      review: resolution.review,
    };
    await this.log.append(entry, settings).catch((error) => {
      this.warnOnce(
        `decisions are not being logged: ${this.log.path} cannot be written (${errorCode(error) ?? messageOf(error)}).`,
      );
    });
  }

  /** The last look before supervised bash starts a command. */
  #start(run: BashRun): void {
    const configuration = this.refresh();
    if (configuration.state === "off") return;
    if (configuration.state === "halted") throw new Error(haltedMessage(configuration.error));
    const clearance = this.#clearances.get(run.input);
    if (clearance?.subject !== run.input.command)
      throw new Error("Automode did not judge this command, so it did not run.");
    this.confinement.apply(run, clearance, configuration);
  }
}

const haltedMessage = (error: string): string =>
  `Automode is halted, and every call is refused until its settings are mended. ${visibleLine(error)}.`;

function hold(decision: Decision, part: string, reason: string): Decision {
  const findings = [...decision.findings, { verdict: "ask", harm: "unreadable", part, reason } as const];
  return { ...decision, verdict: "ask", findings, reason: findings[0]?.reason ?? reason, proposal: [] };
}

/** A later handler that tries to change the input then throws, which makes Pi block the call. */
function freezeDeeply<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freezeDeeply);
  return value;
}
