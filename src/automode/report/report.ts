// The facts of a report. `--json` prints them as they are.
import type { Entry, Incident, JobState, Kind, RefusedCall, RefusedHost } from "../../host/journal/events.ts";
import { listPoints } from "../../snapshot/journal.ts";
import { type Changes, summarizeChanges } from "./changes.ts";
import type { Session, Sitting } from "./sessions.ts";

type Without<Event> = Omit<Event, "kind">;

export interface Report {
  version: 1;
  session: string;
  workspace: string;
  state: Sitting["state"];
  startedAt: string;
  lastEventAt: string;
  refused: Refused[];
  incidents: (Incident & { undo: string[]; restoredLater: boolean })[];
  changes: Changes;
  pushes: { command: string; failed: boolean }[];
  hosts: { reached: string[]; refused: string[] };
  masked: string[];
  jobs: Without<JobState>[];
  limits: { command: string; message: string }[];
  calls: number;
  durationMs: number;
  /** The most that the model's processes were seen to hold at once. */
  peakMemoryBytes: number;
  /** By kind, how many events the journal had no room for. */
  leftOut: Record<string, number>;
  otherSessions: string[];
}

/** A call or a connection, with all the times that it was refused. `tool` is "network" for a connection. */
export interface Refused extends Without<RefusedCall> {
  count: number;
  /** The user let it through afterwards. */
  allowedLater: boolean;
}

export async function buildReport(session: Session): Promise<Report> {
  const { sittings } = session;
  const entries = sittings.flatMap((sitting) => sitting.entries);
  const [first, last] = [sittings[0] as Sitting, sittings.at(-1) as Sitting];
  const leftOut = countLeftOut(sittings);
  const recordedCalls = entries.filter(({ kind }) => kind === "call" || kind === "refusal").length;
  return {
    version: 1,
    session: session.id,
    workspace: session.workspace,
    state: last.state,
    startedAt: new Date(first.startedAt).toISOString(),
    lastEventAt: new Date(lastEventOf(last)).toISOString(),
    refused: listRefused(entries),
    incidents: listIncidents(entries),
    changes: await summarizeChanges(session),
    pushes: only(entries, "push").map(({ command, failed }) => ({ command, failed })),
    hosts: {
      reached: [...new Set(only(entries, "host-reached").map(({ to }) => to))],
      refused: [...new Set(only(entries, "host-refused").map(({ to }) => to))],
    },
    masked: [...new Set(only(entries, "masked").flatMap(({ names }) => names))],
    jobs: sittings.flatMap(listJobs),
    limits: only(entries, "limit").map(({ command, message }) => ({ command, message })),
    calls: recordedCalls + (leftOut.call ?? 0) + (leftOut.refusal ?? 0),
    durationMs: sittings.reduce((sum, sitting) => sum + lastEventOf(sitting) - sitting.startedAt, 0),
    peakMemoryBytes: only(entries, "memory").reduce((most, { peakBytes }) => Math.max(most, peakBytes), 0),
    leftOut,
    otherSessions: session.otherIds,
  };
}

function only<Wanted extends Kind>(entries: Entry[], ...kinds: Wanted[]): (Entry & { kind: Wanted })[] {
  return entries.filter((entry): entry is Entry & { kind: Wanted } => kinds.includes(entry.kind as Wanted));
}

const lastEventOf = ({ entries, startedAt }: Sitting): number => entries.at(-1)?.at ?? startedAt;

function listIncidents(entries: Entry[]): Report["incidents"] {
  const roots = new Set(only(entries, "first-tree").map(({ root }) => root));
  const restores = [...roots].flatMap((root) => listPoints(root)).filter(({ kind }) => kind === "restore");
  // A restore is labelled with the point that it restored, and may itself have been undone.
  const isRestored = (point: string): boolean => restores.some(({ id, label }) => label === point && !isRestored(id));
  return only(entries, "loss", "put-back", "unchecked").map(({ kind, text, points }) => ({
    kind,
    text,
    points,
    undo: points.map((id) => `pi-automode --undo ${id}`),
    restoredLater: points.length > 0 && points.every(isRestored),
  }));
}

const FENCE_FAILURE = {
  tool: "bash",
  source: "fence",
  reason: "Its output suggests that it needed more than the fence allows.",
  remedy: 'Add what it needs to "writable" or "passEnv", or give it a rule with "unfenced": true.',
};

/** What still waits for the user's word comes first. */
function listRefused(entries: Entry[]): Refused[] {
  const bySubject = new Map<string, Refused>();
  const refuse = ({ tool, subject, source, reason, remedy }: Without<RefusedCall>): void => {
    const count = (bySubject.get(`${tool} ${subject}`)?.count ?? 0) + 1;
    bySubject.set(`${tool} ${subject}`, { tool, subject, source, reason, remedy, count, allowedLater: false });
  };
  const allow = (tool: string, subject: string): void => {
    const earlier = bySubject.get(`${tool} ${subject}`);
    if (earlier) earlier.allowedLater = true;
  };
  for (const entry of entries) {
    if (entry.kind === "refusal") refuse(entry);
    if (entry.kind === "host-refused" && entry.source !== "telemetry") refuse(asRefusal(entry));
    if (entry.kind === "fence-failure") refuse({ ...FENCE_FAILURE, subject: entry.command });
    if (entry.kind === "approval") allow(entry.tool, entry.subject);
    if (entry.kind === "host-reached") allow("network", entry.to);
  }
  return [...bySubject.values()].sort((one, other) => rankOf(one) - rankOf(other));
}

const asRefusal = ({ to, command, source, reason, remedy }: RefusedHost): Without<RefusedCall> => ({
  tool: "network",
  subject: to,
  source,
  reason: `${reason} The command was: ${command}`,
  remedy,
});

function rankOf({ source, allowedLater }: Refused): number {
  if (allowedLater) return 3;
  if (source.startsWith("decline")) return 2;
  return ["away", "unanswered", "nobody-to-ask"].includes(source) ? 0 : 1;
}

/** Each as it was last heard of. */
function listJobs({ entries }: Sitting): Report["jobs"] {
  const byNumber = new Map(only(entries, "job").map(({ kind, at, ...job }) => [job.number, job]));
  return [...byNumber.values()];
}

function countLeftOut(sittings: Sitting[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { entries } of sittings) {
    const lastCounts = new Map(only(entries, "left-out").map(({ of, count }) => [of, count]));
    for (const [kind, count] of lastCounts) counts[kind] = (counts[kind] ?? 0) + count;
  }
  return counts;
}
