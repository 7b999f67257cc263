import { ownWorkOf } from "../host/own-work.ts";
import { jobsOf, journalOf, noticesOf } from "../host/session.ts";
import type { CallResult, Refusal } from "../host/stage.ts";
import { type Approval, consentOf, type ParsedCall, type ToolCall } from "../host/tool-call.ts";
import { ownerOf } from "../host/tool-owner.ts";
import { OwnContainers } from "../policy/own-containers.ts";
import { planSandbox } from "../policy/sandbox-plan.ts";
import type { Decision, Finding, Rule } from "../policy/types.ts";
import { explainFailure } from "../sandbox/failure-note.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { wordsOf } from "../shell/summary.ts";
import { Approver, approvalKey, concerns } from "./approval/approver.ts";
import type { Question } from "./approval/question.ts";
import { offerRules } from "./approval/rule-offer.ts";
import { waitForEarlierCalls } from "./call-order.ts";
import { decideCall, policyContext } from "./decide-call.ts";
import type { Gate } from "./gate.ts";
import { adoptPushedRemotes } from "./network/added-remotes.ts";
import { ConnectionGate } from "./network/connection-gate.ts";
import { closedServerNote } from "./network/notes.ts";
import { approveWithoutLimit } from "./network/run-without-limit.ts";
import { rememberRemotes, remotesAtStart } from "./network/session-remotes.ts";
import { noteOnOtherProcesses } from "./other-processes.ts";
import type { SettingsInForce } from "./settings/store.ts";

const TOO_EARLY =
  "Automode did not run this call: an earlier call in the same message may change what it would be judged on. Send it again.";
const MALFORMED = "No part of this command ran. Mend its quoting or brackets, and send it again.";
const CHANGED =
  "Automode did not run this call: its target or the settings changed while it was being asked about. Send it again.";

/** Automode's steps in the pipeline, in their order. `inForce` is the settings as they are at that step. */
export class PolicySteps {
  readonly #gate: Gate;
  readonly #approver: Approver;
  #sandbox: { inForce: SettingsInForce; made: Sandbox } | undefined;

  constructor(gate: Gate) {
    this.#gate = gate;
    this.#approver = new Approver(gate.store, gate.memory, gate.dialogs, gate.notices);
  }

  async check(call: ToolCall, inForce: SettingsInForce): Promise<Refusal> {
    this.#gate.memory.remotes ??= remotesAtStart(inForce.places);
    await this.#gate.memory.remotes;
    const isOurOwnTool = call.tool !== "bash" && ownerOf(call.tool, call.toolInfo) === "ours";
    if (isOurOwnTool) return undefined;
    if (!(await waitForEarlierCalls(call))) return TOO_EARLY;

    const decision = await this.#decide(call, call, inForce);
    call.decision = decision;
    if (decision.verdict !== "block") return undefined;
    const harm = decision.findings[0]?.harm;
    const lead = harm === "syntax" ? MALFORMED : "Automode blocked this call, and no approval can lift that.";
    const refusal = `${lead} ${concerns(call.subject, decision)}`;
    const rules = decision.rules.map((rule) => JSON.stringify(rule)).join(", ");
    call.approval =
      harm === "rule"
        ? { source: "rule:blocklist", refusal, remedy: `Remove from "blocklist": ${rules}` }
        : { source: `policy:${harm}`, refusal };
    return refusal;
  }

  async approve(call: ToolCall, inForce: SettingsInForce): Promise<Refusal> {
    if (!call.decision) return undefined;
    const decision = askIfUnguarded(call, call.decision);
    call.decision = decision;
    const approval = await this.#seekApproval(call, decision, inForce);
    call.approval = approval;
    return "refusal" in approval ? approval.refusal : undefined;
  }

  async #seekApproval(call: ToolCall, decision: Decision, inForce: SettingsInForce): Promise<Approval> {
    if (decision.verdict === "allow") return approvalByPolicy(decision);
    const onlyLacksLimit = decision.findings.every(({ harm }) => harm === "open-network");
    if (onlyLacksLimit) return approveWithoutLimit(call, this.#gate, inForce);
    return this.#approver.resolve(await this.#question(call, decision, inForce), inForce, call.ctx);
  }

  /** Refuses unless what was approved is still what would happen. */
  async checkAgain(call: ToolCall, now: ParsedCall, inForce: SettingsInForce): Promise<Refusal> {
    if (!call.decision) return undefined;
    const again = askIfUnguarded(call, await this.#decide(call, now, inForce));
    const isAsApproved = again.verdict === "ask" && approvalKey(now, again) === approvalKey(call, call.decision);
    return again.verdict === "allow" || isAsApproved ? undefined : CHANGED;
  }

  async record(call: ToolCall, refusal: Refusal, inForce: SettingsInForce): Promise<void> {
    const { decision, approval } = call;
    if (!decision || !approval) return;
    const outcome = refusal === undefined ? "allowed" : "blocked";
    this.#gate.memory.counts[approval.asked ? "asked" : outcome]++;
    this.#gate.showStatus(inForce);

    const consent = consentOf(call);
    const isApprovedByPerson = outcome === "allowed" && consent?.by === "person";
    if (isApprovedByPerson && call.reading && decision.findings.some(({ harm }) => harm === "other-repository")) {
      adoptPushedRemotes(call.reading);
    }
    const fenced = Boolean(consent?.confined) && this.#gate.hasFence() && !decision.onlySignalsOwn;
    const entry = {
      action: { requestId: call.id, tool: call.tool, args: call.subject, cwd: call.cwd },
      outcome,
      source: consent && outcome === "blocked" ? "changed" : approval.source,
      reason: decision.reason,
      ...(outcome === "allowed" && call.tool === "bash" && { fenced }),
      ...(decision.rules.length > 0 && { rules: decision.rules }),
      review: approval.review,
    };
    await this.#gate.log(entry, inForce);
  }

  plan(call: ToolCall, env: NodeJS.ProcessEnv, inForce: SettingsInForce): void {
    const { reading, decision } = call;
    const consent = consentOf(call);
    if (!reading || !decision || !consent) throw new Error("Automode did not judge this command, so it did not run.");
    if (!consent.confined) return;
    const plan = planSandbox(reading, decision, this.#gate.hasFence());
    const isLimited = this.#gate.network(inForce) === "limited";
    const network = isLimited ? new ConnectionGate(this.#gate, call, inForce) : undefined;
    call.confinement = this.#sandboxFor(inForce).confine(plan, env, network);
  }

  /** Tells the model if its command seems to have run into the fence. */
  async finish(call: ToolCall, { output, failed }: CallResult): Promise<void> {
    // With full rights it may have installed a program or made a repository.
    if (consentOf(call)?.confined === false) this.#sandbox = undefined;
    const { reading, decision, confinement } = call;
    this.#gate.memory.containers ??= new OwnContainers();
    if (reading && consentOf(call)) this.#gate.memory.containers.note(reading, { output, failed });
    if (!reading || !decision || !confinement) return;
    const network = confinement.fence?.network;
    const noteOnServer = network && call.ran?.job && closedServerNote(wordsOf(reading), network.openPorts);
    if (noteOnServer) noticesOf(call.ctx).tellModel(noteOnServer);
    const noteOnSignals = await this.#noteOnSignals(call, decision);
    if (noteOnSignals) return noticesOf(call.ctx).tellModel(noteOnSignals);
    const note = explainFailure({
      words: wordsOf(reading),
      output,
      failed,
      acts: decision.unread || decision.canWrite,
      withheld: confinement.withheld,
      connections: call.connections,
      fenced: confinement.fence !== undefined,
    });
    if (!note) return;
    noticesOf(call.ctx).tellModel(note);
    if (failed) journalOf(call.ctx)?.note({ kind: "fence-failure", command: call.subject });
  }

  async #noteOnSignals({ ctx }: ToolCall, { processSearches }: Decision): Promise<string | undefined> {
    if (processSearches.length === 0) return undefined;
    const ownPids = (jobsOf(ctx)?.ownProcesses() ?? []).map(({ pid }) => pid);
    return noteOnOtherProcesses(processSearches, ownPids);
  }

  async #decide({ tool, toolInfo, ctx }: ToolCall, parsed: ParsedCall, inForce: SettingsInForce): Promise<Decision> {
    const foreignSource = ownerOf(tool, toolInfo) === "foreign" ? toolInfo?.sourceInfo.path : undefined;
    const remotes = await this.#gate.memory.remotes;
    const context = policyContext(inForce, {
      cwd: parsed.cwd,
      fenced: this.#gate.hasFence(),
      network: this.#gate.network(inForce),
      remotes,
      ownProcesses: () => jobsOf(ctx)?.ownProcesses() ?? [],
      ownWork: ownWorkOf(ctx),
      ownContainers: this.#gate.memory.containers,
      sessionStartedAt: this.#gate.memory.startedAt,
    });
    if (remotes && parsed.reading) rememberRemotes(remotes, parsed.reading, context);
    return decideCall({ ...parsed, toolInfo }, foreignSource, context);
  }

  async #question(call: ToolCall, decision: Decision, inForce: SettingsInForce): Promise<Question> {
    const tryRules = async (rules: Rule[]): Promise<boolean> => {
      const settings = { ...inForce.settings, allowlist: [...inForce.settings.allowlist, ...rules] };
      const { verdict, findings } = askIfUnguarded(call, await this.#decide(call, call, { ...inForce, settings }));
      // An open network has a question of its own.
      return verdict !== "block" && findings.every(({ harm }) => harm === "open-network");
    };
    const rules = await offerRules(call, decision, tryRules);
    return { call, subject: call.subject, decision, fenced: this.#gate.hasFence(), rules };
  }

  #sandboxFor(inForce: SettingsInForce): Sandbox {
    if (this.#sandbox?.inForce === inForce) return this.#sandbox.made;
    const made = new Sandbox(inForce.places, inForce.settings.passEnv);
    this.#sandbox = { inForce, made };
    const exposed = made.exposed().join(", ");
    if (exposed)
      this.#gate.warnOnce(`the fence cannot hide what lies in a folder that commands may write: ${exposed}.`);
    return made;
  }
}

function approvalByPolicy({ rules, unfenced }: Decision): Approval {
  return { source: rules.length > 0 ? "rule:allowlist" : "policy", by: "policy", confined: !unfenced };
}

/** Unread code and overwriting run unasked only because their damage can be put back. */
function askIfUnguarded({ subject, unguarded }: ToolCall, decision: Decision): Decision {
  if (unguarded.length === 0 || decision.verdict === "block") return decision;
  const harm = decision.unread ? "unreadable" : "discard-work";
  const added = unguarded.map((reason): Finding => ({ verdict: "ask", harm, part: subject.trim(), reason }));
  const findings = [...decision.findings, ...added, ...decision.leftToFence];
  return { ...decision, verdict: "ask", findings, reason: findings[0]?.reason ?? decision.reason, proposal: [] };
}
