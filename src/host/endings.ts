// How the end of a command is put to the model, for calls and jobs alike.
import { convertProcessSignalToExitCode } from "node:util";
import type { Exit, Outcome } from "../supervisor/types.ts";

export const KILLED = convertProcessSignalToExitCode("SIGKILL");

export function shellExitCode({ exitCode, signal }: Exit): number {
  return exitCode ?? (signal ? convertProcessSignalToExitCode(signal) : 1);
}

export const isLimitHit = (outcome: Outcome | undefined): boolean =>
  outcome?.failure === "memory_limit" || outcome?.failure === "process_limit";

export const explainLimit = (message: string): string =>
  `${message}. It holds for all your commands and jobs together. Do the work in smaller parts, or stop a job. ` +
  'Only the user can raise it, with "limits" in automode.json.';
