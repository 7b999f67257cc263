import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { processWide } from "../common/process-wide.ts";
import { printAtExit } from "../host/notices.ts";
import { noticesOf, pipelineOf, sessionOf } from "../host/session.ts";
import { setStatusPart } from "../host/status-line.ts";
import { jobsCommand } from "./command.ts";
import { footerText, quitLine } from "./describe.ts";
import { JobTable } from "./table.ts";
import { offerJobTool } from "./tool.ts";
import { awaitUnfinished, isUnfinished } from "./unfinished.ts";

/** Jobs on their way from a session that is being replaced to the one that replaces it. */
const inTransit = processWide("jobs-in-transit", (): JobTable[] => []);

/** Gives the Pi session its jobs, with /jobs, the `job` tool and their count in the footer. Of several callers, the first does it. */
export function provideJobs(pi: ExtensionAPI): void {
  let provided: { jobs: JobTable; stopCounting: () => void } | undefined;

  pi.on("session_start", ({ reason }, ctx) => {
    const session = sessionOf(ctx);
    if (session.jobs) return;
    const inherited = reason === "startup" ? undefined : inTransit.shift();
    const jobs = inherited ?? new JobTable();
    session.jobs = jobs;
    pi.registerCommand("jobs", jobsCommand(jobs));
    offerJobTool(pi, jobs);
    const showChange = (): void => {
      setStatusPart(ctx, "jobs", footerText(jobs.running()));
      // The pipeline, and with it the notices, may not have started yet.
      session.untold.push(...jobs.takeUntold());
    };
    provided = { jobs, stopCounting: jobs.onChange(showChange) };
    if (jobs.all().length > 0) showChange();
  });

  // Pi skips this event for a run that was aborted.
  pi.on("agent_before_settle", async (_event, ctx) => {
    const endsWithTheRun = ctx.mode === "print" || ctx.mode === "json";
    if (!endsWithTheRun || !provided) return;
    const unfinished = provided.jobs.ofModel().filter(isUnfinished);
    if (unfinished.length === 0) return;
    const notices = noticesOf(ctx);
    for (const line of await Promise.all(unfinished.map(awaitUnfinished))) if (line) notices.tellUser(line);
    // A signal may have ended the session meanwhile.
    if (provided) await pipelineOf(ctx).catchUpWithJobs(ctx);
  });

  pi.on("agent_end", () => provided?.jobs.refresh());

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (!provided) return;
    const { jobs, stopCounting } = provided;
    provided = undefined;
    sessionOf(ctx).jobs = undefined;
    stopCounting();
    if (reason === "quit") await leave(jobs);
    else inTransit.push(jobs);
  });
}

/** For an exit between two sessions, when none is there to stop the jobs. */
export async function leaveJobsInTransit(): Promise<void> {
  await Promise.all(inTransit.splice(0).map(leave));
}

async function leave(jobs: JobTable): Promise<void> {
  const line = quitLine(await jobs.leave());
  if (line) printAtExit(line);
}
