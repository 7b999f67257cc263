import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { setStatusPart } from "../host/status-line.ts";
import type { SessionMemory } from "./session-memory.ts";
import type { Configuration } from "./settings/store.ts";

const LOOKS = { on: ["On", "success"], off: ["Off", "warning"], halted: ["Halted", "error"] } as const;

export const stateName = (state: Configuration["state"]): string => `Automode: ${LOOKS[state][0]}`;

export function showStatus(
  ctx: ExtensionContext,
  state: Configuration["state"],
  lack?: "no fence" | "no network limit",
  counts?: SessionMemory["counts"],
): void {
  const tally = Object.entries(counts ?? {}).flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []));
  const text = [stateName(state), ...(state === "on" ? [...(lack ? [lack] : []), ...tally] : [])].join(" · ");
  const colour = state === "on" && lack ? "warning" : LOOKS[state][1];
  setStatusPart(ctx, "automode", ctx.mode === "tui" ? ctx.ui.theme.fg(colour, text) : text);
}
