import type { Fence } from "../../supervisor/fence.ts";
import type { RelayRequest } from "../../supervisor/relay.ts";
import type { Supervised } from "../../supervisor/start.ts";
import type { RelayedProgram, SandboxPlan } from "../plan.ts";

/** What the command's shell has to do with its relay. */
export interface CommandRelay {
  /** Shell text that leads the command to the stand-ins. It goes right before the command, on the same line. */
  prelude: string;
  /** Serves the stand-ins until all of the command has ended. `argv` is the shell's own. */
  serve(startShell: () => Supervised, argv: readonly string[], host: RelayHost): Supervised;
}

/** How the host treats every process of the model's. */
export interface RelayHost {
  /** Pi's `shellCommandPrefix`, or empty. */
  prefix: string;
  adjust(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv;
  track(program: Supervised): void;
}

export interface Confined {
  env: NodeJS.ProcessEnv;
  fence: Fence;
}

/** What the parts of a relay share. */
export interface RelayContext {
  home: string;
  /** Pi's environment for the command, with its secrets. */
  inherited: NodeJS.ProcessEnv;
  /** The ordinary fence, with what is named here. */
  confine(more: Partial<SandboxPlan>, env: NodeJS.ProcessEnv): Confined;
  isWritable(path: string): boolean;
  /** By the setting `hidden`, which has no exceptions. */
  isHidden(path: string): boolean;
  /** The variables that a program with credentials may take from the shell. */
  trustedOf(exported: NodeJS.ProcessEnv, prefix: string): NodeJS.ProcessEnv;
}

/** A request that is the invocation that was judged. */
export interface JudgedStart {
  request: RelayRequest;
  judged: RelayedProgram;
  context: RelayContext;
  host: RelayHost;
  /** The installed program. */
  file: string;
  /** For it and its helpers. It still holds the secrets, which `confine` takes out. */
  env: NodeJS.ProcessEnv;
  /** As the shell gave it, which serves only code in the ordinary fence. */
  shellEnv: NodeJS.ProcessEnv;
}
