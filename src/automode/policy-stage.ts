import type { Stage } from "../host/stage.ts";
import type { GateSession } from "./gate-session.ts";

/** The stage that decides about a call and plans its fence. Without a session it refuses every call. */
export const policyStage = (session: () => GateSession | undefined, whyNoSession: () => string): Stage => ({
  isActive: () => session()?.gate.refresh().state !== "off",
  whyHalted: () => (session() ? undefined : `${whyNoSession()} Tell the user.`),
  check: (call) => session()?.refuseOr((steps, inForce) => steps.check(call, inForce)),
  approve: (call) => session()?.refuseOr((steps, inForce) => steps.approve(call, inForce)),
  checkAgain: (call, now) => session()?.refuseOr((steps, inForce) => steps.checkAgain(call, now, inForce)),
  async record(call, refusal) {
    await session()?.refuseOr(async (steps, inForce) => void (await steps.record(call, refusal, inForce)));
  },
  async plan(call, env) {
    const refusal = await session()?.refuseOr((steps, inForce) => void steps.plan(call, env, inForce));
    if (refusal !== undefined) throw new Error(refusal);
  },
  finish: (call, result) => session()?.steps?.finish(call, result),
});
