import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "../common/process-wide.ts";

/** The parts that are shown, by Pi's UI object. Pi makes that anew whenever it clears the line: on /reload and /new. */
const lines = processWide("status-lines", () => new WeakMap<object, Map<string, string>>());

/**
 * Sets or removes one part of the status line. Pi's terminal sorts the parts by key and puts only a space between them,
 * so each but the first gets a dot before it.
 */
export function setStatusPart({ ui, mode }: ExtensionContext, key: string, text: string | undefined): void {
  if (mode !== "tui") return void ui.setStatus(key, text);
  const parts = lines.getOrInsertComputed(ui, () => new Map<string, string>());
  if (text === undefined) {
    parts.delete(key);
    ui.setStatus(key, undefined);
  } else {
    parts.set(key, text);
  }
  const inOrder = [...parts].sort(([one], [other]) => one.localeCompare(other));
  for (const [at, [name, part]] of inOrder.entries()) ui.setStatus(name, at === 0 ? part : `· ${part}`);
}
