import type { FolderGuard, Refusal, Stage, Watch } from "../host/stage.ts";
import type { ToolCall } from "../host/tool-call.ts";
import type { GateSession } from "./gate-session.ts";

/** The stage that opens the workspace's other folders, before the policy judges a call that goes to one. */
export const foldersStage = (session: () => GateSession | undefined): Stage => ({
  isActive: () => session()?.gate.refresh().state === "on",
  async catchUp() {
    // What changes while Automode is Off is not ours to judge later.
    if (session()?.gate.configuration?.state === "off") await session()?.folders?.close(true);
  },
  check: (call) =>
    session()?.refuseOr(async (_steps, inForce) => void (await session()?.folders?.openFor(call, inForce))),
  approve(call) {
    if (call.decision?.verdict !== "ask") return undefined;
    return session()?.refuseOr((_steps, inForce) => session()?.folders?.offerTo(call, inForce));
  },
});

/** The stage in which the guards of those folders take their turns. */
export function folderGuardsStage(session: () => GateSession | undefined): Stage {
  const guards = (): FolderGuard[] => session()?.folders?.guards() ?? [];
  return {
    isActive: () => session()?.gate.configuration?.state === "on",
    async catchUp(ctx, moment) {
      for (const guard of guards()) await guard.catchUp?.(ctx, moment);
    },
    check: (call) => firstRefusal(guards(), call),
    plan: (call) => session()?.folders?.planWorktrees(call),
    // The dialog may have opened a folder, whose guards have not seen the call yet.
    checkAgain: (call) => (call.approval?.source === "approval-folder" ? firstRefusal(guards(), call) : undefined),
    async watch(call): Promise<Watch | undefined> {
      for (const guard of guards()) {
        const watch = await guard.watch?.(call);
        if (watch) call.watches.push(watch);
      }
      return undefined;
    },
  };
}

async function firstRefusal(guards: FolderGuard[], call: ToolCall): Promise<Refusal> {
  for (const guard of guards) {
    const refusal = await guard.check?.(call);
    if (refusal !== undefined) return refusal;
  }
  return undefined;
}
