import { basename } from "node:path";
import { resolveExisting } from "../../common/files.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { isSecretFileName } from "../../secrets/file-names.ts";
import { stampFrom, statsOf } from "../../snapshot/entry.ts";
import { CLOCK_TICK_MS } from "./attribution.ts";

/** The files with a secret's name that the agent wrote, known without a tracker, as they must be in a temporary folder. */
export class OwnSecretFiles {
  /** Each as the agent left it. */
  readonly #stamps = new Map<string, string>();

  /** Call it as a call starts, and what it returns as the call ends. */
  watch(call: ToolCall): (() => void) | undefined {
    const { decision } = call;
    // What a person or a rule had to admit may have put real secrets there.
    if (decision?.verdict !== "allow" || decision.rules.length > 0 || decision.leftToFence.length > 0) return undefined;
    const files = filesWrittenBy(call)
      .filter((path) => isSecretFileName(basename(path)))
      .map(resolveExisting)
      .filter((file) => !statsOf(file) || this.has(file));
    if (files.length === 0) return undefined;
    const earlier = files.filter((file) => this.has(file));
    const startedAt = Date.now() - CLOCK_TICK_MS;
    const movesFiles = call.reading?.effects.some(({ action }) => action === "move");
    return () => {
      for (const file of files) {
        const stats = statsOf(file);
        const isOwn = stats?.isFile() && (stats.birthtimeMs >= startedAt || (earlier.includes(file) && !movesFiles));
        if (stats && isOwn) this.#stamps.set(file, stampFrom(stats));
      }
    };
  }

  has(file: string): boolean {
    const stats = this.#stamps.has(file) ? statsOf(file) : undefined;
    return stats !== undefined && stampFrom(stats) === this.#stamps.get(file);
  }
}

function filesWrittenBy({ tool, path, reading }: ToolCall): string[] {
  if (!reading) return path !== undefined && (tool === "write" || tool === "edit") ? [path] : [];
  const writes = reading.effects.filter(({ action }) => action === "write" || action === "create");
  return writes.flatMap(({ path }) => (path.kind === "literal" ? path.text : []));
}
