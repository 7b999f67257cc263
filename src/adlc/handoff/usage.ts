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
  const window = last && last.model === model ? last.usage?.contextWindow : undefined;
  const usage = (window ? usageOfLastReply(ctx, window) : undefined) ?? ctx.getContextUsage();
  lastMeasured.set(sessionManager, { leafId, model, usage });
  return usage;
}

/** What Pi's walk comes to when the session ends with a counted reply. A virtual model's replies are another model's. */
function usageOfLastReply(
  { sessionManager, model }: ExtensionContext,
  contextWindow: number,
): ContextUsage | undefined {
  const entry = sessionManager.getLeafEntry();
  if (entry?.type !== "message" || entry.message.role !== "assistant") return undefined;
  const { provider, model: id, stopReason, usage } = entry.message;
  const isOwn = provider === model?.provider && id === model.id;
  const tokens = isOwn && stopReason !== "aborted" && stopReason !== "error" ? usage.totalTokens : 0;
  return tokens > 0 ? { tokens, contextWindow, percent: (tokens / contextWindow) * 100 } : undefined;
}
