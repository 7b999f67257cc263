// The tracker sees what changed during a call, and not who changed it. This says which changes the call accounts for.
import { isWithin } from "../../common/files.ts";
import { isCheckout } from "../../git/repository.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { realPathOf } from "../../policy/paths.ts";
import { covers } from "../../shell/glob.ts";
import { changesPath } from "../../shell/summary.ts";
import { absolute, type Change, statsOf } from "../../snapshot/entry.ts";
import { ABSENT, type FileHistories } from "./files.ts";

/** During a longer call, the user has time to save a file in an editor. */
const SHORT_CALL_MS = 1000;
/** The kernel's file clock is behind ours by at most this. */
export const CLOCK_TICK_MS = 10;

export interface EndedCall extends Pick<ToolCall, "reading" | "decision"> {
  startedAt: number;
  root: string;
  /** With those in git's own folder. */
  changes: Change[];
}

export function attributionOf(call: EndedCall, files: FileHistories): (change: Change) => boolean {
  const { reading, decision, startedAt, root } = call;
  if (!decision) return () => false;
  // `git switch` names its whole worktree, which does not account for what the user saves there meanwhile.
  const checkedOut = decision.destroys.filter(({ text }) => isCheckout(text));
  const destroyed = decision.destroys.filter((spec) => !checkedOut.includes(spec));
  const named = [...destroyed, ...(reading?.effects.filter(changesPath).map(realPathOf) ?? [])];
  const writesUnnamed =
    reading !== undefined &&
    (decision.unread ||
      reading.invocations.some(({ mutates }) => mutates) ||
      named.some(({ kind }) => kind === "unknown"));
  const isShort = Date.now() - startedAt < SHORT_CALL_MS;

  return (change) => {
    const { path, before, after } = change;
    const file = absolute(root, path);
    const wasMovedIn = !before && (statsOf(file)?.birthtimeMs ?? 0) < startedAt - CLOCK_TICK_MS;
    if (wasMovedIn) return false;
    const isAboveNamed = after?.type === "folder" && named.some(({ text }) => isWithin(file, text));
    if (isAboveNamed || named.some((spec) => covers(spec, file))) return true;
    const mayBeGits = !after || after.held === "blob" || files.returnsToEarlier(change);
    if (mayBeGits && checkedOut.some((spec) => covers(spec, file))) return true;
    return writesUnnamed && (isShort || !before || files.leadsFrom([ABSENT], path, before));
  };
}
