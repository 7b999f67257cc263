import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messageOf, visibleLine } from "../common/text.ts";
import { FILE_TOOLS } from "../host/paths.ts";
import type { PiModule } from "../host/pi.ts";
import { whyTooOld } from "../host/pi-version.ts";
import type { AddStage } from "../host/stage.ts";
import type { Places } from "../sandbox/places.ts";
import { folderGuardsStage, foldersStage } from "./folder-stages.ts";
import { Gate } from "./gate.ts";
import { GateSession } from "./gate-session.ts";
import { hooksStage } from "./hooks-stage.ts";
import { policyStage } from "./policy-stage.ts";
import { pointToReport } from "./report/closing-line.ts";
import { secretsStage } from "./secrets-stage.ts";
import { showStatus } from "./status.ts";

/** Given at every `session_start`, and at once if the extension cannot be set up. */
export interface HealthReceipt {
  /** False means that every call is being blocked, and `error` says why. */
  initialized: boolean;
  guardedTools: string[];
  enabled: boolean;
  error?: string;
}

export interface AutomodeOptions {
  /** Pi's own by default. */
  agentDir?: string | undefined;
  /** The session's directory by default. */
  workspace?: string | undefined;
  /** The folder of the gate's code, which the model may not change. This package by default. */
  extensionDir?: string | undefined;
  /** The real paths of folders that may join the workspace. */
  addedFolders?: readonly string[] | undefined;
  onHealth?: ((receipt: HealthReceipt) => void) | undefined;
  /** The caller shows a receipt's error and stops Pi, so the gate does not announce that it starts halted. */
  stopsIfUnhealthy?: boolean | undefined;
  /** For a session that only verifies the gate: nothing is written, so nothing is saved for undo. */
  checkOnly?: boolean | undefined;
}

interface Wiring {
  piModule: PiModule;
  addStage: AddStage;
  /** Hears of the places in force whenever the settings change. There are none while Off or halted. */
  onPlaces(places: Places | undefined): void;
}

const GUARDED_TOOLS = ["bash", ...FILE_TOOLS];
const VERBS = ["on", "off", "away", "back", "report", "rules", "network", "logs", "logs clear"];

/** Wires the gate to Pi. A gate that cannot be set up refuses every call. */
export function addAutomode(
  pi: ExtensionAPI,
  { piModule, addStage, onPlaces }: Wiring,
  options: AutomodeOptions,
): void {
  let session: GateSession | undefined;
  let failure = "its session has not started";

  pi.on("session_start", async (_event, ctx) => {
    try {
      const tooOld = whyTooOld(piModule.VERSION);
      if (tooOld) throw new Error(tooOld);
      const { agentDir = piModule.getAgentDir(), workspace = ctx.cwd, extensionDir, addedFolders } = options;
      const folders = { agentDir, workspace, extensionDir, addedFolders };
      session = new GateSession(new Gate(ctx, folders, (now) => onPlaces(now.state === "on" ? now.places : undefined)));
      await session.start({ announcesHalt: !options.stopsIfUnhealthy });
    } catch (error) {
      session = undefined;
      failure = messageOf(error);
      showStatus(ctx, "halted");
      ctx.ui.notify(notSetUp(failure), "error");
    }
    options.onHealth?.(session ? healthOf(session.gate) : failedHealth(failure));
  });
  // Another extension may have taken bash, or the settings may have been edited.
  pi.on("before_agent_start", () => session?.gate.showStatus());
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    session?.gate.close(reason === "quit");
    await session?.hooks?.close(reason === "quit");
    await session?.folders?.close(reason === "quit");
    await pointToReport(ctx, reason === "quit");
  });

  const currentSession = () => session;
  const currentGate = () => session?.gate;
  const whyNoSession = () => notSetUp(failure);
  addStage("folders", foldersStage(currentSession));
  addStage("policy", policyStage(currentSession, whyNoSession));
  addStage("secrets", secretsStage(pi, currentGate));
  addStage("hooks", hooksStage(currentSession));
  addStage("folder-guards", folderGuardsStage(currentSession));

  pi.registerCommand("automode", {
    description: "The permission gate: its panel, or on, off, away, back, report, rules, network, logs",
    getArgumentCompletions: (typed) =>
      VERBS.filter((verb) => verb.startsWith(typed) && !VERBS.includes(typed)).map((value) => ({
        value,
        label: value,
      })),
    handler: async (words, ctx) => (await import("./panel/command.ts")).runCommand(words, session?.gate, ctx),
  });
}

function healthOf(gate: Gate): HealthReceipt {
  const configuration = gate.refresh();
  const problem = configuration.state === "halted" && { initialized: false, error: configuration.error };
  return { initialized: true, guardedTools: [...GUARDED_TOOLS], enabled: configuration.state !== "off", ...problem };
}

export const failedHealth = (error: string): HealthReceipt => ({
  initialized: false,
  guardedTools: [],
  enabled: true,
  error,
});

const notSetUp = (failure: string): string =>
  `Automode blocks every call, because it could not be set up: ${visibleLine(failure, 400).replace(/\.$/, "")}.`;
