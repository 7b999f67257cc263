// A report in words, with what needs the user first.
import { withTilde } from "../../common/files.ts";
import { formatAge, formatBytes, plural, visibleLine } from "../../common/text.ts";
import type { Incident } from "../../host/journal/events.ts";
import type { ChangedFile } from "./changes.ts";
import type { Refused, Report } from "./report.ts";
import { shortId } from "./sessions.ts";

export interface Section {
  label: string;
  items: Item[];
  /** Its items are a few words each, and share their lines. */
  isList?: boolean;
}

export interface Item {
  text: string;
  /** Shown where there is room. */
  detail?: string;
  /** What the user can do about it. It is never cut. */
  action?: string;
}

const WHY_REFUSED: Record<string, string> = {
  away: "you were away",
  unanswered: "not answered",
  "nobody-to-ask": "nobody to ask",
  decline: "you declined",
  "decline-replay": "you declined",
  "rule:blocklist": "your rule",
  fence: "failed in the fence",
  rails: "the ticket",
  handoff: "a handoff is due",
};
const NO_REMEDY = "No rule admits it. If you want it, do it yourself.";
const INCIDENT_WORDS: Record<Incident["kind"], [label: string, beforeUndo: string]> = {
  loss: ["Lost", "To bring it back: "],
  "put-back": ["Put back", "To have the change after all: "],
  unchecked: ["Unchecked", "To go back: "],
};

export function headline({ session, workspace, state, lastEventAt }: Report): string {
  const age = formatAge(Date.now() - Date.parse(lastEventAt));
  const ending = { running: "still running", ended: `ended ${age} ago`, killed: `killed, last heard of ${age} ago` };
  return visibleLine(`Session ${shortId(session)}, ${ending[state]}, in ${withTilde(workspace)}`);
}

export function sectionsOf(report: Report): Section[] {
  const { refused, changes, pushes, hosts, masked, jobs, limits, leftOut } = report;
  const sections: Section[] = [
    { label: "Refused", items: refused.map(refusalItem) },
    ...incidentSections(report),
    list(
      "Tests",
      changes.tests.map(({ status, name, path }) => `${status} ${name} (${path})`),
    ),
    list("Changed", changes.unknownBecause ? [`not known: ${changes.unknownBecause}`] : fileTexts(changes.files)),
    list(
      "Commits",
      changes.commits.map(({ id, subject }) => `${id} ${subject}`),
    ),
    list(
      "Branches",
      changes.branches.map(({ name, status }) => `${name} ${status}`),
    ),
    list("Pushes", counted(pushes.map(({ command, failed }) => (failed ? `${command} (its call failed)` : command)))),
    list("Hosts", [...hosts.refused.map((to) => `${to} refused`), ...hosts.reached.map((to) => `${to} reached`)]),
    list("Masked", masked),
    list("Jobs", counted(jobs.toSorted(troubleFirst).map((job) => `${brief(job.command)} (${fateOf(job, report)})`))),
    list("Limits", counted(limits.map(({ command, message }) => `${brief(command)}: ${message}`))),
    list("No room", Object.entries(leftOut).flatMap(leftOutText)),
    list("In all", [totals(report)]),
  ];
  return sections.filter(({ items }) => items.length > 0);
}

const list = (label: string, texts: string[]): Section => ({
  label,
  items: texts.map((text) => ({ text: visibleLine(text) })),
  isList: true,
});

function refusalItem({ tool, subject, source, reason, remedy, count, allowedLater }: Refused): Item {
  const remarks = [WHY_REFUSED[source] ?? "blocked", ...(count > 1 ? [`${count} times`] : [])];
  const prefix = { bash: "", network: "connect to " }[tool] ?? `${tool} `;
  const text = visibleLine(`[${remarks.join(", ")}] ${prefix}${subject}`);
  if (allowedLater) return { text, action: "You allowed it later." };
  if (source.startsWith("decline")) return { text, detail: visibleLine(reason) };
  // What refused it in another stage says in its reason what can be done.
  const isByPolicy = remedy !== undefined || source.startsWith("policy:");
  if (!isByPolicy) return { text, action: visibleLine(reason, 200) };
  return { text, detail: visibleLine(reason), action: visibleLine(remedy ?? NO_REMEDY) };
}

function incidentSections({ incidents }: Report): Section[] {
  return Object.entries(INCIDENT_WORDS).map(([wanted, [label, lead]]) => {
    const items = incidents
      .filter(({ kind }) => kind === wanted)
      .map(({ text, undo, points, restoredLater }) => {
        if (restoredLater) return { text: visibleLine(text), action: `You restored from ${points.join(", ")} later.` };
        return { text: visibleLine(text), action: undo.length > 0 ? lead + undo.join("; ") : "" };
      });
    return { label, items };
  });
}

/** The sum, and then the largest changes first. */
function fileTexts(files: ChangedFile[]): string[] {
  const sizeOf = ({ added = 0, removed = 0 }: ChangedFile): number => added + removed;
  const texts = files.toSorted((one, other) => sizeOf(other) - sizeOf(one)).map(fileText);
  if (files.length < 2) return texts;
  const sum = (count: "added" | "removed"): number => files.reduce((total, file) => total + (file[count] ?? 0), 0);
  return [`${files.length} files +${sum("added")} -${sum("removed")}`, ...texts];
}

function fileText({ path, status, added, removed }: ChangedFile): string {
  const lines = added === undefined ? "" : ` +${added} -${removed}`;
  return path + lines + { added: " (new)", removed: " (gone)", changed: "" }[status];
}

type Job = Report["jobs"][number];

const troubleFirst = (one: Job, other: Job): number => rankOf(one) - rankOf(other);

/** Those that failed, then those that were left running, then those that ended as they should. */
function rankOf({ state, exitCode }: Job): number {
  if (state === "running" || state === "kept") return 1;
  const wentWell = state === "stopped" || (state === "exited" && exitCode === 0);
  return wentWell ? 2 : 0;
}

function fateOf({ state, exitCode, stoppedBy }: Job, report: Report): string {
  const lastSeen = { running: "running", ended: "passed to the next session", killed: "running when Pi was killed" };
  return {
    running: lastSeen[report.state],
    kept: "kept running",
    exited: `exit ${exitCode}`,
    stopped: `stopped by ${stoppedBy}`,
    "cut off": "cut off unfinished",
    limit: "stopped at a limit",
    unproven: "NOT proved to have ended",
  }[state];
}

const brief = (command: string): string => visibleLine(command, 32);

function counted(texts: string[]): string[] {
  const groups = Map.groupBy(texts, (text) => text);
  return [...groups].map(([text, same]) => (same.length > 1 ? `${text} ×${same.length}` : text));
}

/** Calls that ran are counted all the same, and nothing else is shown of them. */
const leftOutText = ([kind, count]: [string, number]): string[] => (kind === "call" ? [] : [`${count} × ${kind}`]);

function totals({ calls, durationMs, peakMemoryBytes }: Report): string {
  const minutes = Math.floor(durationMs / 60_000);
  const time = minutes < 60 ? formatAge(durationMs) : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  const memory = peakMemoryBytes > 0 ? `, peak memory ${formatBytes(peakMemoryBytes)}` : "";
  return `${plural(calls, "call")} in ${time}${memory}`;
}
