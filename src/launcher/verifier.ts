import type { ExtensionAPI, ExtensionContext, InlineExtension } from "@earendil-works/pi-coding-agent";
import { messageOf, visibleText } from "../common/text.ts";
import { startupContext } from "../context/index.ts";
import { adlc } from "../extensions/adlc.ts";
import { createAutomodeExtension, GateVerificationError, type HealthReceipt } from "../extensions/automode.ts";
import { printAtExit } from "../host/notices.ts";
import type { PiModule } from "../host/pi.ts";
import { isBashSupervised } from "../host/session.ts";
import { leaveJobsInTransit } from "../jobs/extension.ts";
import { packageRoot } from "../supervisor/package-root.ts";
import { EXTENSION_NAME, loadFault, receiptFault, toolsFault, trustFault } from "./checkpoints.ts";
import type { ToolPlan } from "./flags.ts";
import { Generation } from "./generation.ts";
import { aroundEachLoad, distrustProjectSettings } from "./pi-seams.ts";

/** Seams for tests. A session that uses one is not a verified one. */
export interface LaunchOptions {
  createGate?: typeof createAutomodeExtension;
  /** Loaded before ours. */
  extraInlineExtensions?: InlineExtension[];
  /** Replaces the exit. If it returns, every tool call of the failed session is blocked. */
  onFatal?: (error: GateVerificationError) => void;
}

const GATE = "the gate";

/** Composes the features into one extension, and holds each load and each session to the checkpoints. */
export class Verifier {
  readonly #piModule: PiModule;
  readonly #tools: ToolPlan;
  readonly #options: LaunchOptions;
  readonly #addedFolders: string[];
  #generation: Generation | undefined;

  constructor(piModule: PiModule, tools: ToolPlan, options: LaunchOptions, addedFolders: string[] = []) {
    this.#addedFolders = addedFolders;
    this.#piModule = piModule;
    this.#tools = tools;
    this.#options = options;
    distrustProjectSettings(piModule);
    aroundEachLoad(piModule, async (workspace, load) => {
      const generation = new Generation(workspace);
      this.#generation = generation;
      const trusted = tools.trustedExtensions ?? [];
      const fault = await load().then(
        (loaded) => loadFault(loaded, trusted, generation.handles(GATE, "tool_call")),
        messageOf,
      );
      generation.startFault = fault;
      if (fault !== undefined) await this.#fail(fault, leaveJobsInTransit);
    });
  }

  /** The receipt of the running session, if it passed. */
  get health(): HealthReceipt | undefined {
    return this.#generation?.isVerified ? this.#generation.health : undefined;
  }

  extensions(addHandlers?: (pi: ExtensionAPI) => void): InlineExtension[] {
    const factory = async (pi: ExtensionAPI): Promise<void> => {
      await this.#compose(pi);
      addHandlers?.(pi);
    };
    return [...(this.#options.extraInlineExtensions ?? []), { name: EXTENSION_NAME, factory }];
  }

  async #compose(pi: ExtensionAPI): Promise<void> {
    const generation = this.#generation;
    if (!generation) throw new GateVerificationError("Pi loaded its extensions by a route that is not watched");
    pi.on("tool_call", () =>
      generation.isVerified ? undefined : { block: true, reason: "The gate is not verified, so no tool may run." },
    );
    startupContext(generation.apiFor("the startup context", pi));
    adlc(generation.apiFor("ADLC", pi), this.#piModule);
    const gate = (this.#options.createGate ?? createAutomodeExtension)({
      agentDir: this.#piModule.getAgentDir(),
      workspace: generation.workspace,
      extensionDir: packageRoot,
      addedFolders: this.#addedFolders,
      piModule: this.#piModule,
      stopsIfUnhealthy: true,
      onHealth: (health) => {
        generation.health = health;
      },
    });
    await gate(generation.apiFor(GATE, pi));
    pi.on("session_start", (_event, ctx) => this.#verifyStart(generation, pi, ctx));
    pi.on("session_shutdown", () => {
      generation.isVerified = false;
    });
  }

  async #verifyStart(generation: Generation, pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
    const fault =
      generation.startFault ??
      receiptFault(generation.health) ??
      trustFault(ctx.isProjectTrusted()) ??
      toolsFault(pi.getActiveTools(), this.#tools, isBashSupervised(ctx)) ??
      (ctx.cwd === generation.workspace ? undefined : `the gate guards ${generation.workspace}, not ${ctx.cwd}`);
    generation.isVerified = fault === undefined;
    if (fault !== undefined) await this.#fail(fault, () => generation.shutDown(ctx));
  }

  /** Pi awaits this, so nothing else of the session runs while its processes are settled. */
  async #fail(fault: string, settle: () => Promise<void>): Promise<void> {
    const error = new GateVerificationError(fault);
    if (this.#options.onFatal) return this.#options.onFatal(error);
    try {
      await settle();
    } finally {
      printAtExit(
        `pi-automode: ${error.name}: ${visibleText(fault)}\nPi was stopped rather than left to run unguarded.`,
      );
      process.exit(1);
    }
  }
}
