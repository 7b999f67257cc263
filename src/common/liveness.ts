import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import { ignoring, pidExists, UNREADABLE } from "./files.ts";

const STATE_FIELD = 3;
const START_TICKS_FIELD = 22;
const MS_PER_TICK = 10;
const CLOCK_SLACK_MS = 5000;

/** The fields of /proc/<pid>/stat, each at its number in proc(5). Undefined if there is no such process. */
export function processFields(pid: number): string[] | undefined {
  const line = ignoring(UNREADABLE, () => readFileSync(`/proc/${pid}/stat`, "utf8"));
  if (!line) return undefined;
  // The name may hold spaces and parentheses, so the other fields begin after the last ")".
  const nameEnd = line.lastIndexOf(")");
  const name = line.slice(line.indexOf("(") + 1, nameEnd);
  return ["", String(pid), name, ...line.slice(nameEnd + 2).split(" ")];
}

export const processStatus = (pid: number, field: number): string | undefined => processFields(pid)?.[field];

/** When the machine started, by today's clock, in milliseconds. */
export const bootTime = (): number => Date.now() - uptime() * 1000;

/** Whether the process that had this number at that time is gone: a zombie is, and so is one whose number was reused. */
export function hasEnded(pid: number, aliveAt: string): boolean {
  if (!pidExists(pid) || processStatus(pid, STATE_FIELD) === "Z") return true;
  const bornAt = bootTime() + Number(processStatus(pid, START_TICKS_FIELD)) * MS_PER_TICK;
  return bornAt > Date.parse(aliveAt) + CLOCK_SLACK_MS;
}
