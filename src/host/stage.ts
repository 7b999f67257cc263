import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ParsedCall, ToolCall } from "./tool-call.ts";

/** Within each step, the stages take their turns in this order, whatever order Pi loaded them in. */
export const STAGE_ORDER = [
  "handoff",
  "rails",
  "caches",
  "folders",
  "policy",
  "secrets",
  "hooks",
  "undo",
  "folder-guards",
] as const;
export type StageName = (typeof STAGE_ORDER)[number];

/** Why a call may not run, as the model reads it. Undefined lets the call go on. */
export type Refusal = string | undefined;

/** Before a prompt, before a call of the model or of another tool, or when the agent stops. */
export type Moment = "prompt" | "call" | "nested call" | "stop";

type Async<Value> = Value | Promise<Value>;

/** A feature's part in the steps of pipeline.ts. A step that throws before the call has run refuses it. */
export interface Stage {
  /** Asked anew for each call. While it is false, the stage gets no step from `check` to `watch`. */
  isActive(ctx: ExtensionContext): boolean;
  /** Deals with what jobs have done meanwhile. */
  catchUp?(ctx: ExtensionContext, moment: Moment): Async<void>;
  /** What to add to the system prompt. */
  instructions?(): Async<string | undefined>;
  /** Why the stage cannot work at all. Every call is then refused unread. */
  whyHalted?(): Refusal;

  /** Looks for objections. No dialog about the call may open here. */
  check?(call: ToolCall): Async<Refusal>;
  approve?(call: ToolCall): Async<Refusal>;
  /** Runs only if the call needed approval, since the world may have moved meanwhile. `now` is the call read anew. */
  checkAgain?(call: ToolCall, now: ParsedCall): Async<Refusal>;
  /** Hears of each call once it is known whether it will run. */
  record?(call: ToolCall, refusal: Refusal): Async<void>;

  /** Sets `call.confinement` for a command that supervised bash is about to start with this environment. */
  plan?(call: ToolCall, env: NodeJS.ProcessEnv): Async<void>;
  /** Takes the "before" of whatever the call might change. */
  watch?(call: ToolCall): Async<Watch | undefined>;
  /** Sees the result, after the watches have ended. */
  finish?(call: ToolCall, result: CallResult): Async<void>;
  /** Takes secrets out of plain data that is about to reach the model or the transcript. Throwing withholds it. */
  mask?<Data>(data: Data, call?: ToolCall): Promise<Data>;
  /** `mask` for what is piped in or attached to a prompt, which may be a secret file from anywhere. */
  maskInput?(pieces: string[]): Promise<string[]>;
  /** `mask` for output that is still coming, which cannot wait. It may hide more. */
  maskAtOnce?<Data>(data: Data): Data;

  /** Hears of the user's own `!` command, which nothing may refuse. */
  userCommand?(command: ParsedCall, ctx: ExtensionContext): Async<void>;

  /** Starts to do in another folder what the stage does in the workspace. Throwing keeps the folder closed to commands. */
  guardFolder?(folder: string, ctx: ExtensionContext): Async<FolderGuard[]>;
}

/** A stage's steps for one of the workspace's other folders. They see every call, wherever it seems to go. */
export interface FolderGuard extends Pick<Stage, "catchUp" | "check" | "watch"> {
  close(isQuitting: boolean): Async<void>;
}

export interface Watch {
  /** Compares, puts back and tells. It runs once, also if the call never ran. "failed" makes the result an error. */
  end(): Promise<"failed" | undefined>;
}

export interface CallResult {
  output: string;
  failed: boolean;
  /** The tool's own data about the result. */
  details: unknown;
}

/** How a feature joins the pipeline, while its extension loads. */
export type AddStage = (name: StageName, stage: Stage) => void;
