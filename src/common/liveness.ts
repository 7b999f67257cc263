import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import { attempt, pidExists } from "./files.ts";

const STATE_FIELD = 3;
const START_TICKS_FIELD = 22;
const MS_PER_TICK = 10;
const CLOCK_SLACK_MS = 5000;

/** A field of /proc/<pid>/stat, numbered as in proc(5). The name before them may hold spaces and parentheses. */
export function processStatus(pid: number, field: number): string | undefined {
  const line = attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return line?.slice(line.lastIndexOf(")") + 2).split(" ")[field - STATE_FIELD];
}

/** Whether the process that had this number at that time is gone: a zombie is, and so is one whose number was reused. */
export function hasEnded(pid: number, aliveAt: string): boolean {
  if (!pidExists(pid) || processStatus(pid, STATE_FIELD) === "Z") return true;
  const bornAt = Date.now() - uptime() * 1000 + Number(processStatus(pid, START_TICKS_FIELD)) * MS_PER_TICK;
  return bornAt > Date.parse(aliveAt) + CLOCK_SLACK_MS;
}
