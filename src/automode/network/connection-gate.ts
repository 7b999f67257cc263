// The way of one connection: the settings, the standing rules, earlier answers, and last the user.
import { isIP } from "node:net";
import { visibleLine } from "../../common/text.ts";
import type { AgentQuestion } from "../../host/dialogs/away.ts";
import type { Dialog } from "../../host/dialogs/types.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { type Connection, describeDestination, isAllowed, subjectOf } from "../../sandbox/network/destination.ts";
import { DECISION_BY_STANDING, type StandingRules } from "../../sandbox/network/standing-rules.ts";
import type { NetworkDecider } from "../../sandbox/sandbox.ts";
import { isQuietSocket } from "../../supervisor/network/tables.ts";
import type { Destination, NetworkDecision, NetworkRefusal, NetworkRequest } from "../../supervisor/network/types.ts";
import type { Gate } from "../gate.ts";
import type { SettingsInForce } from "../settings/store.ts";
import { reasonFor, refusalNote, remedyFor } from "./notes.ts";
import { type Answer, askAboutConnection } from "./questions.ts";
import { saveAnswer } from "./save-answer.ts";
import { listOf, projectGrants } from "./state.ts";

interface Ruling {
  decision: NetworkDecision;
  source: string;
}

/** A command that scans a network must flood neither the log nor the model. */
const MOST_RECORDS = 100;
const MOST_NOTES = 8;
const UNTOLD_SOURCES = ["telemetry", "cancelled"];

/** Decides the connections of one command for as long as it lives, which as a job may be longer than its gate does. */
export class ConnectionGate implements NetworkDecider {
  readonly allowedSockets: readonly string[];
  readonly openPorts: readonly number[];
  readonly #firstGate: Gate;
  readonly #call: ToolCall;
  readonly #workspace: string;
  readonly #allowedOnce = new Set<string>();
  readonly #questions = new Map<string, Promise<void>>();
  readonly #told = new Set<string>();
  /** Refused for this command only, so that a later one asks the user who is back. */
  readonly #missed = new Map<string, "away" | "unanswered">();

  constructor(gate: Gate, call: ToolCall, { settings, places }: SettingsInForce) {
    this.#firstGate = gate;
    this.#call = call;
    this.#workspace = places.workspace;
    // The broker never asks about a socket such as D-Bus's, unless it knows of the grant beforehand.
    const { allowedSockets } = projectGrants(settings, places.workspace);
    this.allowedSockets = [...settings.allowedSockets, ...allowedSockets].filter(isQuietSocket);
    this.openPorts = settings.openPorts;
  }

  get #gate(): Gate {
    return this.#firstGate.newest();
  }

  async decide(request: NetworkRequest, rules: StandingRules): Promise<NetworkDecision> {
    const { decision, source } = this.#bySettings(request) ?? (await this.#byRulesOrUser(request, rules));
    this.#record(request, decision === "refuse" ? "refused" : "reached", source);
    return decision;
  }

  /** For what the gateway refuses after it was allowed here. */
  onRefused(refusal: NetworkRefusal): void {
    if (refusal.reason !== "not_allowed") this.#record(refusal, "refused", refusal.reason);
  }

  #bySettings(destination: Destination): Ruling | undefined {
    const now = this.#gate.store.current();
    if (now.state === "halted") return undefined;
    const { settings } = now;
    if (now.state === "off" || settings.network === "open") return { decision: "approve", source: "settings" };
    if (isAllowed(destination, projectGrants(settings, this.#workspace))) {
      return { decision: "approve", source: "approval-project" };
    }
    if (!isAllowed(destination, settings)) return undefined;
    // Whoever owns a name can point it at a link-local address. An address is the user's own choice.
    const isAddress = destination.kind === "host" && isIP(destination.host) !== 0;
    return { decision: isAddress ? "approve" : "allow", source: "settings" };
  }

  async #byRulesOrUser(request: NetworkRequest, rules: StandingRules): Promise<Ruling> {
    const standing = rules.standingOf(request);
    if (standing) return { decision: DECISION_BY_STANDING[standing], source: standing };
    const subject = subjectOf(request);
    // A question can end unanswered without meaning no: by /reload, or with the connection that raised it.
    while (!request.signal.aborted) {
      const known = this.#recall(request);
      if (known) return known;
      const question = this.#questions.getOrInsertComputed(subject, () =>
        this.#ask(request).finally(() => this.#questions.delete(subject)),
      );
      await question;
    }
    return { decision: "refuse", source: "cancelled" };
  }

  #recall(destination: Destination): Ruling | undefined {
    const subject = subjectOf(destination);
    const { memory, hasUI, hasEnded } = this.#gate;
    const answer = memory.connections.get(subject);
    const bySettings = this.#bySettings(destination);
    if (bySettings) return bySettings;
    if (memory.approvedOnce.delete(subject)) this.#allowedOnce.add(subject);
    if (this.#allowedOnce.has(subject)) return { decision: "approve", source: "approval-once" };
    if (answer) return { decision: answer === "approval-session" ? "approve" : "refuse", source: answer };
    if (!hasUI || hasEnded) return { decision: "refuse", source: "nobody-to-ask" };
    const missed = this.#missed.get(subject);
    return missed && { decision: "refuse", source: missed };
  }

  async #ask(request: NetworkRequest): Promise<void> {
    const gate = this.#gate;
    if (gate.isClosed) return gate.replaced;
    const now = gate.store.current();
    const timeoutMs = now.state === "halted" ? undefined : now.settings.approvalTimeoutMs;
    const turn = { timeoutMs, signal: request.signal, raisedByAgent: this.#forLater(request) };
    await gate.dialogs.inTurn(turn, async (dialog) => {
      // An earlier dialog in the queue may have been about the same host.
      if (!gate.isClosed && !request.signal.aborted && !this.#recall(request)) await this.#askIn(dialog, request, gate);
    });
  }

  async #askIn(dialog: Dialog, request: NetworkRequest, gate: Gate): Promise<void> {
    const isShown = !dialog.isUserAway();
    gate.memory.counts[isShown ? "asked" : "blocked"]++;
    gate.showStatus();
    const answer = await askAboutConnection(dialog, request, this.#call.subject);
    if (answer) return this.#remember(answer, request, gate);
    if (gate.isClosed || request.signal.aborted || this.#bySettings(request)) return;
    if (dialog.isUserAway()) this.#missed.set(subjectOf(request), isShown ? "unanswered" : "away");
    else gate.memory.connections.set(subjectOf(request), "unanswered");
  }

  #forLater(request: NetworkRequest): AgentQuestion {
    const subject = subjectOf(request);
    const askAgain: AgentQuestion["askAgain"] = async (dialog) => {
      const answer = await askAboutConnection(dialog, request, this.#call.subject);
      if (!answer) return undefined;
      await this.#remember(answer, request, this.#gate);
      if (answer === "once") this.#gate.memory.approvedOnce.add(subject);
      const named = `connections to ${visibleLine(subject, 300)}`;
      return answer === "decline" ? { declined: named } : { allowed: named };
    };
    return { label: `Connect to ${subject}`, askAgain };
  }

  async #remember(answer: Answer, destination: Destination, gate: Gate): Promise<void> {
    const subject = subjectOf(destination);
    if (answer === "decline") gate.memory.connections.set(subject, "decline");
    if (answer === "session") gate.memory.connections.set(subject, "approval-session");
    if (answer === "once") this.#allowedOnce.add(subject);
    if (answer !== "project") return;
    const list = listOf(destination.kind);
    await saveAnswer(gate, this.#workspace, (now) => ({ [list]: [...now[list], subject] }));
    // If it could not be saved, it still holds for this command.
    if (!this.#bySettings(destination)) this.#allowedOnce.add(subject);
  }

  #record(destination: Destination, outcome: Connection["outcome"], source: string): void {
    const { connections, id, tool, subject, cwd } = this.#call;
    const to = describeDestination(destination);
    const earlier = connections.find((connection) => connection.to === to && connection.outcome === outcome);
    if (earlier) earlier.count++;
    if (outcome === "refused") this.#tellModel(destination, source);
    if (earlier || connections.length >= MOST_RECORDS) return;
    connections.push({ to, outcome, source, count: 1 });
    const refusal = { to, command: subject, source, reason: reasonFor(source), remedy: remedyFor(destination, source) };
    this.#gate.journal?.note(
      outcome === "reached" ? { kind: "host-reached", to } : { kind: "host-refused", ...refusal },
    );
    void this.#gate.log({
      action: { requestId: id, tool, args: subject, cwd },
      outcome: outcome === "reached" ? "allowed" : "blocked",
      source: `network:${source}`,
      reason: reasonFor(source),
      connection: to,
    });
  }

  #tellModel(destination: Destination, source: string): void {
    const subject = subjectOf(destination);
    if (UNTOLD_SOURCES.includes(source) || this.#told.has(subject) || this.#told.size >= MOST_NOTES) return;
    this.#told.add(subject);
    this.#gate.notices.tellModel(refusalNote(destination, source));
  }
}
