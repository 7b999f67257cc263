import { constants } from "node:buffer";
import { EOF_WAIT_MS, start } from "./start.ts";
import type { RunOptions, RunResult, StreamName } from "./types.ts";
import { OUTPUT_INCOMPLETE } from "./verdict.ts";
import { settlesWithin } from "./within.ts";

const DEFAULT_MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Runs a command to its end and then ends all that it left. It never rejects. */
export function run(file: string, args: readonly string[] = [], options: RunOptions = {}): Promise<RunResult> {
  return collect(file, args, options ?? {}, constants.MAX_STRING_LENGTH, (bytes) => bytes.toString());
}

/** `run` for output that is not text. */
export function runForBytes(file: string, args: readonly string[], options: RunOptions): Promise<RunResult<Buffer>> {
  return collect(file, args, options, constants.MAX_LENGTH, (bytes) => bytes);
}

async function collect<Output>(
  file: string,
  args: readonly string[],
  options: RunOptions,
  mostBytes: number,
  convert: (bytes: Buffer) => Output,
): Promise<RunResult<Output>> {
  const chunks: Record<StreamName, Buffer[]> = { stdout: [], stderr: [] };
  const command = start(file, args, {
    ...options,
    maxOutputBytes: Math.min(options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES, mostBytes),
    onOutput: (chunk, stream) => chunks[stream].push(chunk),
  });
  await command.exited;
  // Killing a process that still holds the pipe may cut the output short, which is no success.
  const complete = command.hasEnded || (await settlesWithin(command.drained, EOF_WAIT_MS));
  const outcome = await command.stop();
  const output = { stdout: convert(Buffer.concat(chunks.stdout)), stderr: convert(Buffer.concat(chunks.stderr)) };
  return Object.assign(
    outcome.ok && !complete ? { ...outcome, ok: false as const, ...OUTPUT_INCOMPLETE } : outcome,
    output,
  );
}
