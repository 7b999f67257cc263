import { visibleLine } from "../../common/text.ts";
import { isProbed } from "../target.ts";
import type { View } from "./packet.ts";

/** The footer's text, or undefined where there is nothing to show. */
export function statusLine(view: View): string | undefined {
  const { target, packet, refreshState } = view;
  if (refreshState === "blocked_cleanup") return "Society ctx blocked cleanup: an earlier reader may still be running";
  if (!isProbed(target)) return undefined;
  const warnings = packet.warnings.length > 0 ? `, ${packet.warnings.length} warning(s)` : "";
  return `Society ctx ${stateOf(view)}: ${visibleLine(packet.place?.identity ?? "no identity", 80)}${warnings}`;
}

function stateOf({ packet, freshness, refreshState }: View): string {
  if (refreshState === "refreshing") return "refreshing";
  return packet.health === "healthy" && freshness === "fresh" ? "✓ ready" : `${packet.health}/${freshness}`;
}
