import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { visibleLine } from "../../../common/text.ts";
import { dialogsOf, type Turn } from "../../../host/dialogs.ts";
import { journalOf } from "../../../host/session.ts";
import { readCommandLine, runCommand } from "../../cli/dispatch.ts";
import type { CommandContext, CommandResult } from "../../cli/types.ts";
import { type Entry, kindOf } from "../../evidence/entry.ts";
import { assessPhase, type PhaseName } from "../../evidence/phases/assess.ts";
import { readEvidence } from "../../evidence/read.ts";
import { worktreeChanges } from "../../git.ts";
import { reviewBase } from "../../review/patches.ts";
import { adlcDirectory } from "../../root.ts";
import { globMatcher } from "../../tickets/glob.ts";
import type { Ticket } from "../../tickets/ticket.ts";
import { NestedCalls, toolContext } from "../nested-calls.ts";
import { confirmUnchanged, type OperatorRequest } from "../operator-act.ts";
import { type AdlcToolCall, operatorContext } from "../session.ts";
import { GO_ON, type Stop } from "./stops.ts";

/** By exit code. */
const OUTCOMES = ["passed", "could not run", "failed"] as const;

type GateResult = CommandResult & { outcome: (typeof OUTCOMES)[number] | undefined };
type OperatorAct = (request: Omit<OperatorRequest, "file">) => Promise<string>;

/** One call of the gate `next`. It keeps nothing: where the ticket stands is read from the evidence. */
export class TicketRun {
  readonly call: AdlcToolCall<ExtensionToolContext>;
  readonly ticket: Ticket;
  readonly context: CommandContext;
  /** The model's word to the operator on what it changed. */
  readonly summary: string;
  /** What has been done in this call. */
  readonly log: string[] = [];
  readonly #nested: NestedCalls;

  constructor(call: AdlcToolCall<ExtensionToolContext>, ticket: Ticket, summary: string) {
    // The review and the acceptance leave evidence of their own, which their events would only repeat.
    this.call = { ...call, record: async (...event) => call.noteInSession(...event) };
    this.summary = summary;
    this.ticket = ticket;
    this.#nested = new NestedCalls(call.ctx);
    this.context = toolContext(call, this.#nested, false);
  }

  get entries(): Entry[] {
    return readEvidence(adlcDirectory(this.call.root)).entries;
  }

  latest(kind: string): Entry | undefined {
    return this.entries.findLast((entry) => kindOf(entry) === kind && entry.ticket === this.ticket.id);
  }

  async passes(phase: PhaseName): Promise<boolean> {
    const { context, entries, ticket } = this;
    return (await assessPhase(phase, { context, entries, ticket })).state === "passed";
  }

  /** Whether any code in the ticket's scope differs from the base. */
  async hasWork(): Promise<boolean> {
    const { context, ticket } = this;
    const isRail = globMatcher(ticket.rails ?? []);
    const isInScope = ticket.scope?.length ? globMatcher(ticket.scope) : () => true;
    const changes = await worktreeChanges(context, await reviewBase(context, undefined));
    return changes.some(({ path }) => !path.startsWith(".adlc/") && isInScope(path) && !isRail(path));
  }

  /** Runs a `pi-adlc` command on the ticket. It throws if Automode or the rails refuse what that reads or runs. */
  async gate(
    words: [string, ...string[]],
    { reads = [], input = "" }: { reads?: string[]; input?: string } = {},
  ): Promise<GateResult> {
    const [name] = words;
    this.call.signal?.throwIfAborted();
    this.call.onProgress(name);
    if (!(await this.#nested.mayRead(reads))) throw new Error(this.#nested.refusal);
    const parsed = await readCommandLine([...words, `--ticket=${this.ticket.id}`]);
    const context = {
      ...toolContext(this.call, this.#nested, name === "coldstart"),
      cwd: this.call.root,
      readInput: async () => Buffer.from(input),
    };
    const result = "command" in parsed ? await runCommand(parsed, context) : parsed;
    if (this.#nested.refusal) throw new Error(`${name}: ${this.#nested.refusal}`);
    this.log.push(result.status === 0 ? `${name} passed` : `${name} did not pass:\n${result.text}`);
    return { ...result, outcome: OUTCOMES[result.status] };
  }

  /** Puts one of the operator's acts to them. `what` completes "The operator has yet to …". */
  async askOperator(what: string, act: OperatorAct): Promise<Stop> {
    const { ctx, root, signal } = this.call;
    const subject = `${what} ${visibleLine(this.ticket.id, 80)}`;
    const reason = `The run stopped here, since this is your act. To go on: /adlc-run ${visibleLine(this.ticket.id, 80)}`;
    const turn: Turn = {
      signal,
      raisedByAgent: {
        label: `Waiting for you to ${subject}`,
        askAgain: async (dialog) =>
          (await dialog.select(`You have yet to ${subject}. ${reason}`, ["OK"])) ? {} : undefined,
      },
    };
    let agreed = false;
    const confirm: OperatorRequest["confirm"] = async (...question) => {
      agreed = ctx.hasUI && (await confirmUnchanged(ctx, turn, ...question));
      return agreed;
    };
    this.log.push(await act({ ...this.call, context: operatorContext(root, root), confirm }));
    if (agreed) return GO_ON;
    const isAbsent = !ctx.hasUI || dialogsOf(ctx).away.cause !== undefined;
    const absence = ctx.hasUI ? "away" : "nobody-to-ask";
    const source = isAbsent ? absence : "decline";
    journalOf(ctx)?.note({ kind: "refusal", tool: "/adlc-run", subject, source, reason });
    const cause = isAbsent ? `is away, and has yet to ${subject}` : `declined to ${subject}`;
    return `Change nothing more, and end your message with the line: TICKET-BLOCKED: the operator ${cause}`;
  }
}
