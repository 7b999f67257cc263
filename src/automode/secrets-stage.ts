import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Stage } from "../host/stage.ts";
import type { Gate } from "./gate.ts";
import type { SecretsSteps } from "./secrets/steps.ts";

/** Masks secrets unless Automode is Off. Its steps are loaded on first use, to keep Pi's start short. */
export function secretsStage(pi: ExtensionAPI, currentGate: () => Gate | undefined): Stage {
  let loaded: { gate: Gate; steps: SecretsSteps } | undefined;

  async function steps(): Promise<SecretsSteps> {
    const { SecretsSteps } = await import("./secrets/steps.ts");
    const gate = currentGate() as Gate;
    if (loaded?.gate !== gate) {
      loaded?.steps.close();
      loaded = { gate, steps: new SecretsSteps(gate) };
    }
    return loaded.steps;
  }

  pi.on("session_shutdown", () => loaded?.steps.close());

  return {
    isActive: () => (currentGate()?.configuration?.state ?? "off") !== "off",
    catchUp: () => (currentGate()?.configuration?.state === "on" ? loaded?.steps.catchUp() : undefined),
    check: async (call) => (await steps()).check(call),
    watch: async (call) => (await steps()).watch(call),
    async guardFolder(folder) {
      (await steps()).addFolder(folder);
      return [];
    },
    mask: async (data, call) => (await steps()).mask(data, call),
    maskInput: async (pieces) => (await steps()).maskInput(pieces),
    maskAtOnce: (data) => {
      if (!loaded) throw new Error("No call has been checked yet.");
      return loaded.steps.maskAtOnce(data);
    },
  };
}
