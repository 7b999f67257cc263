// What a session's journal holds, one JSON object a line. A change to these shapes needs a new version in files.ts.

export type JournalEvent =
  | { kind: "call"; tool: string; ms: number; failed: boolean }
  | RefusedCall
  /** A person let this call run. */
  | { kind: "approval"; tool: string; subject: string }
  /** It ran unasked and failed, and its output suggests that its confinement was the cause. */
  | { kind: "fence-failure"; command: string }
  | Incident
  | SavedTree
  /** The session's first change to a file or a ref. The trees tell of all the others. */
  | { kind: "change" }
  | { kind: "push"; command: string; failed: boolean }
  | { kind: "host-reached"; to: string }
  | RefusedHost
  | { kind: "masked"; names: string[] }
  | JobState
  | { kind: "limit"; command: string; message: string }
  | { kind: "memory"; peakBytes: number }
  /** So many events of that kind have found no room so far. */
  | { kind: "left-out"; of: string; count: number }
  | { kind: "end" };

export interface RefusedCall {
  kind: "refusal";
  tool: string;
  subject: string;
  /** As in the decision log, such as `unanswered` or `rule:blocklist`, or else the stage that refused it. */
  source: string;
  reason: string;
  /** The rule or grant that would admit it. */
  remedy?: string | undefined;
}

export interface RefusedHost {
  kind: "host-refused";
  /** `host:port`, or a socket's path. */
  to: string;
  command: string;
  source: string;
  reason: string;
  remedy?: string | undefined;
}

export interface Incident {
  /** "unchecked" means that nobody knows whether there was a loss or a breach. */
  kind: "loss" | "put-back" | "unchecked";
  text: string;
  /** The ids to give to `pi-automode --undo`. */
  points: string[];
}

/** The workspace before the session's first command or write, or as the session left it. */
export interface SavedTree {
  kind: "first-tree" | "last-tree";
  root: string;
  /** It is of one of the workspace's other folders. */
  isOther?: true;
  /** The folder of an archive in the snapshot store, and a length of its log. */
  archive: string;
  bytes: number;
}

export interface JobState {
  kind: "job";
  number: number;
  command: string;
  state: "running" | "kept" | "exited" | "stopped" | "cut off" | "limit" | "unproven";
  exitCode?: number | undefined;
  stoppedBy?: string | undefined;
}

export type Kind = JournalEvent["kind"];

/** `at` is in epoch milliseconds. */
export type Entry = JournalEvent & { at: number };

const WORTH_SEEING: readonly Kind[] = [
  "refusal",
  "fence-failure",
  "loss",
  "put-back",
  "unchecked",
  "change",
  "push",
  "limit",
];

/** A session with no such event has only read, and its report would say nothing. */
export function isWorthSeeing(event: JournalEvent): boolean {
  if (event.kind === "host-refused") return event.source !== "telemetry";
  if (event.kind === "job") return event.state === "cut off" || event.state === "unproven" || hasCrashed(event);
  return WORTH_SEEING.includes(event.kind);
}

const hasCrashed = ({ state, exitCode }: JobState): boolean => state === "exited" && exitCode !== 0;
