import type { SandboxPlan } from "../sandbox/plan.ts";
import { wordsOf } from "../shell/summary.ts";
import type { Reading } from "../shell/types.ts";
import { activitiesOfForgeClient } from "./git-code.ts";
import { namesProcessTool } from "./process-tools.ts";
import type { Decision } from "./types.ts";

/** How to confine a command that does not get the user's full rights. */
export function planSandbox(reading: Reading, decision: Decision, hasFence: boolean): SandboxPlan {
  const isAllKnown = !decision.unread;
  const credentials = isAllKnown ? decision.credentials : [];
  return {
    // Our own job may be outside this fence: approved, or started before the fence was rebuilt.
    fenced: hasFence && !decision.onlySignalsOwn,
    credentials,
    keepsGitApart: credentials.length > 0 && runsGit(reading),
    relayed: decision.relayed,
    writesRepository: isAllKnown && decision.canWrite,
    grants: decision.grants,
    joinsJobs: wordsOf(reading).some(namesProcessTool),
  };
}

const runsGit = ({ gitRuns, invocations }: Reading): boolean =>
  gitRuns.length > 0 || invocations.some((by) => activitiesOfForgeClient(by).length > 0);
