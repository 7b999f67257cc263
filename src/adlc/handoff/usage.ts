import type { ContextUsage, ExtensionContext } from "@earendil-works/pi-coding-agent";

interface Measured {
  leafId: string | null;
  model: ExtensionContext["model"];
  usage: ContextUsage | undefined;
}

/** By session manager. */
const lastMeasured = new WeakMap<object, Measured>();

/** Pi walks the whole session for this, and one call asks several times. Entries never change, so the last one settles it. */
export function contextUsage(ctx: ExtensionContext): ContextUsage | undefined {
  const { sessionManager, model } = ctx;
  const leafId = sessionManager.getLeafId();
  const last = lastMeasured.get(sessionManager);
  if (last?.leafId === leafId && last.model === model) return last.usage;
  const usage = ctx.getContextUsage();
  lastMeasured.set(sessionManager, { leafId, model, usage });
  return usage;
}
