import { constants } from "node:buffer";
import { EOF_WAIT_MS, start } from "./start.ts";
import type { RunOptions, RunResult, StreamName } from "./types.ts";
import { OUTPUT_INCOMPLETE } from "./verdict.ts";
import { settlesWithin } from "./within.ts";

const DEFAULT_MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Runs a command to its end and then ends all that it left. It never rejects. */
export async function run(file: string, args: readonly string[] = [], options: RunOptions = {}): Promise<RunResult> {
  const { maxOutputBytes = 0 } = options;
  const fitting =
    maxOutputBytes > constants.MAX_STRING_LENGTH
      ? { ...options, maxOutputBytes: constants.MAX_STRING_LENGTH }
      : options;
  const result = await runForBytes(file, args, fitting);
  return { ...result, stdout: result.stdout.toString(), stderr: result.stderr.toString() };
}

/** `run` for output that is not text. */
export async function runForBytes(
  file: string,
  args: readonly string[],
  options: RunOptions,
): Promise<RunResult<Buffer>> {
  const chunks: Record<StreamName, Buffer[]> = { stdout: [], stderr: [] };
  const command = start(file, args, {
    ...options,
    maxOutputBytes: options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES,
    onOutput: (chunk, stream) => chunks[stream].push(chunk),
  });
  await command.exited;
  // Killing a process that still holds the pipe may cut the output short, which is no success.
  const complete = await settlesWithin(command.drained, EOF_WAIT_MS);
  const outcome = await command.stop();
  const output = { stdout: Buffer.concat(chunks.stdout), stderr: Buffer.concat(chunks.stderr) };
  return outcome.ok && !complete
    ? { ...outcome, ...output, ok: false, ...OUTPUT_INCOMPLETE }
    : { ...outcome, ...output };
}
