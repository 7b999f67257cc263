// The whole way of a tool call, from top to bottom. Features take part through `Stage`, in stage.ts.
import type {
  ExtensionAPI,
  ExtensionContext,
  SessionShutdownEvent,
  ToolCallEvent,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { messageOf, visibleLine } from "../common/text.ts";
import { afterAgent, beforePrompt, userCommand } from "./between-calls.ts";
import { textOf } from "./content.ts";
import { Journal } from "./journal/journal.ts";
import { Recorder } from "./journal/recorder.ts";
import { Masking, type Result } from "./masking.ts";
import { Notices } from "./notices.ts";
import type { CallParser } from "./parse-call.ts";
import type { PiModule } from "./pi.ts";
import { whyTooOld } from "./pi-version.ts";
import { untypedLength } from "./piped-input.ts";
import { Presence } from "./presence.ts";
import { sessionOf } from "./session.ts";
import type { AddStage, FolderGuard, Refusal, Stage, StageName } from "./stage.ts";
import { Stages } from "./stages.ts";
import { type Launch, SupervisedBash } from "./supervised-bash.ts";
import type { ToolCall } from "./tool-call.ts";

const NOT_STARTED = "pi-tether blocks every call, because its session has not started. Tell the user.";
const NOT_CHECKED = "pi-tether did not check this command, so it did not run.";

/**
 * Each of our extensions calls this as it loads, and adds its stages. They all share one pipeline for each Pi session,
 * and only the one that Pi loaded last passes events on, so that a call is seen once and as late as possible.
 */
export function joinPipeline(pi: ExtensionAPI, piModule: PiModule): AddStage {
  const stages = new Map<StageName, Stage>();
  let joined: Pipeline | undefined;
  const ours = (): Pipeline | undefined => (joined?.lastToJoin === stages ? joined : undefined);
  const ifOurs = <Value>(step: (pipeline: Pipeline) => Value): Value | undefined => {
    const pipeline = ours();
    return pipeline && step(pipeline);
  };

  pi.on("session_start", (_event, ctx) => {
    const session = sessionOf(ctx);
    const existing = session.pipeline as Pipeline | undefined;
    joined = existing && !existing.isClosed ? existing : new Pipeline(pi, piModule, ctx);
    session.pipeline = joined;
    joined.join(stages);
  });
  pi.on("before_agent_start", ({ systemPrompt }, ctx) =>
    ifOurs((pipeline) => beforePrompt(pipeline, systemPrompt, ctx)),
  );
  pi.on("tool_call", async (event, ctx) => {
    const refusal = !joined && stages.size > 0 ? NOT_STARTED : await ours()?.beforeCall(event, ctx);
    return refusal === undefined ? undefined : { block: true, reason: refusal };
  });
  pi.on("tool_execution_update", ({ partialResult }) => ours()?.masking.ofUpdate(partialResult));
  pi.on("tool_result", (event) => ours()?.afterCall(event));
  // A call that a later handler blocks has no result.
  pi.on("tool_execution_end", ({ toolCallId }) => ours()?.endCalls((call) => call.id === toolCallId));
  pi.on("message_end", ({ message }) => ours()?.masking.ofMessage(message));
  // Never `turn_end`: for each handler of that, Pi copies the whole session.
  pi.on("turn_start", () => ours()?.endCalls(() => true));
  pi.on("agent_end", (_event, ctx) => ifOurs((pipeline) => afterAgent(pipeline, ctx)));
  pi.on("user_bash", (event, ctx) => ifOurs((pipeline) => userCommand(pipeline, event, ctx)));
  pi.on("input", (event, ctx) => {
    ours()?.presence.prompted(event);
    return ours()?.masking.ofPrompt(event.text, untypedLength(event, ctx, piModule));
  });
  pi.on("agent_start", () => ours()?.presence.runStarted());
  pi.on("agent_settled", () => ours()?.presence.runSettled());
  pi.on("session_shutdown", ({ reason }) => joined?.close(reason));

  return (name, stage) => void stages.set(name, stage);
}

/** For an extension that cannot be set up. Pi would otherwise carry on without it. */
export function refuseEveryCall(pi: ExtensionAPI, reason: string): void {
  pi.on("tool_call", () => ({ block: true, reason }));
}

export class Pipeline {
  readonly bash: SupervisedBash;
  readonly notices: Notices;
  readonly masking: Masking;
  readonly presence: Presence;
  readonly stages = new Stages();
  lastToJoin: object | undefined;
  isClosed = false;
  readonly #pi: ExtensionAPI;
  readonly #piModule: PiModule;
  readonly #recorder: Recorder;
  readonly #enforcing = new Set<StageName>();
  /** The calls that have not ended, each with the way to resolve its `ended`. */
  readonly #open = new Map<ToolCall, () => void>();
  #parser: CallParser | undefined;

  constructor(pi: ExtensionAPI, piModule: PiModule, ctx: ExtensionContext) {
    this.#pi = pi;
    this.#piModule = piModule;
    const session = sessionOf(ctx);
    this.masking = new Masking(() => this.stages.named("secrets"), ctx);
    session.journal ??= new Journal(ctx);
    this.notices = new Notices(ctx, session.untold, session.journal);
    session.journal.host = { masking: this.masking, notices: this.notices };
    this.#recorder = new Recorder(session.journal, session.jobs);
    this.presence = new Presence(ctx, this.notices);
    this.bash = new SupervisedBash(pi, piModule, ctx, (launch) => this.#beforeCommand(launch));
  }

  /** Resolves to the reason if the call may not run. */
  async beforeCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<Refusal> {
    let refusal: Refusal;
    try {
      refusal = await this.#admit(event, ctx);
    } catch (error) {
      refusal = `pi-tether could not check this call, so it did not run: ${visibleLine(messageOf(error), 400)}`;
    }
    if (refusal === undefined) return undefined;
    await this.#recorder.refused(event, refusal, this.#callWith(event.input));
    await this.endCalls((call) => call.input === event.input);
    const notes = event.parentToolCallId ? [] : this.notices.takeForModel({ isOnScreen: true });
    return this.masking.ofText([refusal, ...notes].join("\n"));
  }

  async #admit(event: ToolCallEvent, ctx: ExtensionContext): Promise<Refusal> {
    await this.stages.catchUp(ctx, event.parentToolCallId ? "nested call" : "call");
    const stages = this.stages.active(ctx);
    if (stages.length === 0) return undefined;
    const halted = stages.map((stage) => stage.whyHalted?.()).find(Boolean);
    if (halted !== undefined) return halted;
    const tooOld = whyTooOld(this.#piModule.VERSION);
    if (tooOld) return `pi-tether blocks every call. ${tooOld} Tell the user.`;

    const call = await this.#read(event, ctx);
    const refusal = await this.#checkAndApprove(call, stages);
    for (const stage of stages) await stage.record?.(call, refusal);
    if (refusal !== undefined) return refusal;

    // A supervised command is watched from its very start, so that an edit during another extension's dialog stands.
    const isSupervised = call.tool === "bash" && this.bash.ownsTool();
    if (!isSupervised) await this.#watch(call, stages);
    return undefined;
  }

  async #read(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCall> {
    // A later handler that tries to change the call then throws, which makes Pi block it.
    if (this.#enforcing.size > 0) freezeDeeply(event);
    const parsed = await this.parse(event.toolName, event.input as ToolCall["input"], ctx);
    const { promise: ended, resolve } = Promise.withResolvers<void>();
    const call: ToolCall = {
      ...parsed,
      id: event.toolCallId,
      parentId: event.parentToolCallId,
      ctx,
      toolInfo: this.#pi.getAllTools().find(({ name }) => name === event.toolName),
      earlier: [...this.#open.keys()].filter(({ parentId }) => parentId === event.parentToolCallId),
      startedAt: Date.now(),
      ended,
      unguarded: [],
      connections: [],
      watches: [],
      masked: new Set(),
    };
    this.#open.set(call, resolve);
    return call;
  }

  async #checkAndApprove(call: ToolCall, stages: Stage[]): Promise<Refusal> {
    const objection = await this.stages.firstRefusal(call, stages, (stage) => stage.check?.(call));
    if (objection !== undefined) return objection;

    const denial = await this.stages.firstRefusal(call, stages, (stage) => stage.approve?.(call));
    const neededApproval = call.decision?.verdict === "ask";
    if (denial !== undefined || !neededApproval) return denial;

    const now = await this.parse(call.tool, call.input, call.ctx);
    return this.stages.firstRefusal(call, stages, (stage) => stage.checkAgain?.(call, now));
  }

  /** Supervised bash waits for this, and then runs the command by its plan. Throwing refuses it. */
  async #beforeCommand({ input, ctx, env }: Launch): Promise<ToolCall | undefined> {
    const call = this.#callWith(input);
    // An earlier handler that replaces `event.input` shows us one command while Pi runs another.
    if (this.#enforcing.size > 0 && call?.subject !== input.command) throw new Error(NOT_CHECKED);
    if (!call) return undefined;
    const stages = this.stages.active(ctx);
    try {
      for (const stage of stages) await stage.plan?.(call, env);
      await this.#watch(call, stages);
    } catch (error) {
      call.lateRefusal = messageOf(error);
      throw error;
    }
    return call;
  }

  async #watch(call: ToolCall, stages: Stage[]): Promise<void> {
    for (const stage of stages) {
      const watch = await stage.watch?.(call);
      if (watch) call.watches.push(watch);
    }
  }

  /** Resolves to the result as the model and the transcript get it. */
  async afterCall(event: ToolResultEvent): Promise<Result> {
    const call = this.#callWith(event.input);
    const watchFailed = call !== undefined && (await this.#end(call));
    if (call) await this.#finish(call, event);

    const isError = event.isError || watchFailed;
    // The model may never see the result of a nested call, so the outer call's result carries the notices.
    const isOnScreen = event.toolName === "bash" || isError;
    const notes = event.parentToolCallId ? [] : this.notices.takeForModel({ isOnScreen });
    const noted = notes.length > 0 ? [{ type: "text" as const, text: `\n${notes.join("\n")}` }] : [];
    const { content, details, structuredContent } = event;
    const result = { content: [...content, ...noted], details, structuredContent, isError };
    const masked = await this.masking.ofResult(result, call);
    if (call) await this.#recorder.ended(call, isError);
    return masked;
  }

  async #finish(call: ToolCall, { content, isError, details }: ToolResultEvent): Promise<void> {
    const result = { output: textOf(content), failed: isError, details };
    for (const stage of this.stages.inOrder()) await this.notices.tellIfFails(() => stage.finish?.(call, result));
  }

  async endCalls(matches: (call: ToolCall) => boolean): Promise<void> {
    for (const call of [...this.#open.keys()].filter(matches)) await this.#end(call);
  }

  /** Ends each watch, and resolves to whether any makes the call a failure. */
  async #end(call: ToolCall): Promise<boolean> {
    let failed = false;
    for (const watch of call.watches.splice(0)) {
      if (await this.notices.tellIfFails(() => watch.end())) failed = true;
    }
    this.#open.get(call)?.();
    this.#open.delete(call);
    return failed;
  }

  async catchUpWithJobs(ctx: ExtensionContext): Promise<void> {
    await this.notices.tellIfFails(() => this.stages.catchUp(ctx, "call"));
  }

  join(stages: ReadonlyMap<StageName, Stage>): void {
    this.lastToJoin = stages;
    this.stages.add(stages);
    this.bash.register({ sequential: this.#enforcing.size > 0 });
  }

  /** While any stage enforces, a call cannot be changed once it is read, and a message's calls run one at a time. */
  setEnforcing(name: StageName, isEnforcing: boolean): void {
    if (isEnforcing) this.#enforcing.add(name);
    else this.#enforcing.delete(name);
    this.bash.register({ sequential: this.#enforcing.size > 0 });
  }

  async *guardFolder(folder: string, ctx: ExtensionContext): AsyncGenerator<FolderGuard> {
    for (const stage of this.stages.inOrder()) yield* (await stage.guardFolder?.(folder, ctx)) ?? [];
  }

  async close(reason: SessionShutdownEvent["reason"]): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.presence.close({ isQuitting: reason === "quit" });
    this.notices.close();
    await this.endCalls(() => true);
    await this.#recorder.close({ sessionEnds: reason !== "reload" });
  }

  async parse(tool: string, input: ToolCall["input"], ctx: ExtensionContext): ReturnType<CallParser["parse"]> {
    // Loaded with the first call, to keep Pi's start short.
    this.#parser ??= new (await import("./parse-call.ts")).CallParser(this.#piModule.getAgentDir());
    const shellPath = tool === "bash" ? this.#pi.getSettings().shellPath : undefined;
    return this.#parser.parse(tool, input, ctx.cwd, shellPath);
  }

  /** Pi hands the tool, and `tool_result`, the very object that `tool_call` saw. Ids come from the model and can repeat. */
  #callWith(input: object): ToolCall | undefined {
    return this.#open.keys().find((call) => call.input === input);
  }
}

function freezeDeeply(value: unknown): void {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freezeDeeply);
}
