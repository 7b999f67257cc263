import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "../common/process-wide.ts";
import type { Jobs } from "./jobs.ts";
import type { Journal } from "./journal/journal.ts";
import type { Notices } from "./notices.ts";
import type { FolderGuard, StageName } from "./stage.ts";

/** What features use of the pipeline. */
export interface SharedPipeline {
  readonly notices: Notices;
  readonly bash: { ownsTool(): boolean };
  /** Has the stages deal with what jobs have done since the last call. */
  catchUpWithJobs(ctx: ExtensionContext): Promise<void>;
  /** Has each stage, in their order, guard another folder. */
  guardFolder(folder: string, ctx: ExtensionContext): AsyncGenerator<FolderGuard>;
  setEnforcing(name: StageName, isEnforcing: boolean): void;
}

/** What our extensions share within one Pi session, whichever installed copy they come from. */
interface Session {
  pipeline?: SharedPipeline;
  jobs?: Jobs | undefined;
  journal?: Journal;
  /** What the model has yet to be told. */
  readonly untold: string[];
}

/** By session manager, which is the same object after /reload and a new one after /new. */
const sessions = processWide("sessions", () => new WeakMap<object, Session>());

export function sessionOf(ctx: ExtensionContext): Session {
  return sessions.getOrInsertComputed(ctx.sessionManager, () => ({ untold: [] }));
}

/** There is one from `session_start` on. */
export function pipelineOf(ctx: ExtensionContext): SharedPipeline {
  const { pipeline } = sessionOf(ctx);
  if (!pipeline) throw new Error("the session has not started");
  return pipeline;
}

export const noticesOf = (ctx: ExtensionContext): Notices => pipelineOf(ctx).notices;

/** There is one from `session_start` on. */
export const journalOf = (ctx: ExtensionContext): Journal | undefined => sessionOf(ctx).journal;

/** False when another extension holds `bash`: nothing is then fenced or owned. */
export const isBashSupervised = (ctx: ExtensionContext): boolean => sessionOf(ctx).pipeline?.bash.ownsTool() ?? false;

/** Undefined before `session_start` and after `session_shutdown`. */
export const jobsOf = (ctx: ExtensionContext): Jobs | undefined => sessionOf(ctx).jobs;
