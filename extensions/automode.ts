// Judges every tool call, fences what runs unasked, and adds /automode. See docs/automode.md.
import { createRequire } from "node:module";
import * as piModule from "@earendil-works/pi-coding-agent";

export default async (pi: piModule.ExtensionAPI): Promise<void> => {
  try {
    const { requireBundle } = createRequire(import.meta.url)("../bin/start-up.js");
    await requireBundle("extensions").automode(pi, piModule);
  } catch (error) {
    // After a failed /reload Pi would carry on without a gate.
    const reason = `Automode blocks every call, because it could not be loaded: ${error}`;
    pi.on("tool_call", () => ({ block: true, reason }));
    pi.on("session_start", (_event, ctx) => {
      ctx.ui.setStatus("automode", "Automode: Halted");
      ctx.ui.notify(reason, "error");
    });
  }
};
