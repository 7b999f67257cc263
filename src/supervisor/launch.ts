import { isAbsolute, sep } from "node:path";
import type { CheckedFence, Fence } from "./fence.ts";
import { LaunchError } from "./launch-error.ts";
import { requireValidLimits } from "./limits/limits.ts";
import { checkNetworkLimit } from "./network/limit.ts";
import type { RunOptions, StartOptions } from "./types.ts";

const DEFAULT_GRACE_MS = 250;
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LONGEST_GRACE_MS = 24 * 60 * 60 * 1000;

/** A command with its options checked and its defaults filled in. */
export interface Launch {
  file: string;
  args: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: Uint8Array | undefined;
  graceMs: number;
  stdio: "pipe" | "merge" | "inherit";
  descriptors: readonly number[] | undefined;
  fence: CheckedFence | undefined;
  /** It is to die before the host if the machine runs out of memory. */
  isExpendable: boolean;
}

export function planLaunch(file: string, args: readonly string[], options: StartOptions): Launch {
  const { cwd = "", input, graceMs = DEFAULT_GRACE_MS, stdio = "pipe", fence } = options;
  requireText(file, "The program's name");
  if (file === "") throw invalid("The program's name is empty");
  if (!Array.isArray(args)) throw invalid("The arguments must be an array of strings");
  for (const [index, argument] of args.entries()) requireText(argument, `Argument ${index + 1}`);
  requireText(cwd, "cwd");
  const env = options.env ?? process.env;
  if (typeof env !== "object" || Array.isArray(env)) throw invalid("env must be an object");
  requireAmount(graceMs, "graceMs", LONGEST_GRACE_MS);
  checkLimits(options);
  if (options.limits) requireValidLimits(options.limits);
  checkStreams(options);
  return {
    file,
    args,
    // Joined by hand: normalising "link/.." would name another directory than the kernel does.
    cwd: isAbsolute(cwd) ? cwd : process.cwd() + (cwd && sep + cwd),
    env,
    input: typeof input === "string" ? Buffer.from(input) : input,
    graceMs,
    stdio,
    descriptors: options.descriptors,
    fence: fence ? checkFence(fence) : undefined,
    isExpendable: options.limits !== undefined,
  };
}

function checkLimits({ timeoutMs, maxOutputBytes, signal }: RunOptions): void {
  if (timeoutMs !== Infinity) requireAmount(timeoutMs ?? 0, "timeoutMs", LONGEST_TIMER_MS);
  requireAmount(maxOutputBytes ?? 0, "maxOutputBytes", Infinity);
  if (signal && typeof signal.addEventListener !== "function") throw invalid("signal must be an AbortSignal");
}

function checkStreams({ input, stdio = "pipe", fence }: RunOptions): void {
  const isUsableInput = input === undefined || typeof input === "string" || input instanceof Uint8Array;
  if (!isUsableInput) throw invalid("input must be a string or bytes");
  if (!["pipe", "merge", "inherit"].includes(stdio)) throw invalid('stdio must be "pipe", "merge" or "inherit"');
  if (stdio === "inherit" && (fence || input !== undefined)) {
    throw invalid('stdio: "inherit" cannot be combined with input or a fence');
  }
}

function checkFence(fence: Fence): CheckedFence {
  const {
    writable,
    hidden = [],
    readable = [],
    socketFolders = [],
    removesFoldersIn = [],
    rejoin = false,
    network,
  } = fence;
  if (![writable, hidden, readable].every(Array.isArray)) {
    throw invalid("A fence's writable, hidden and readable must be arrays of paths");
  }
  if (!Array.isArray(socketFolders)) throw invalid("A fence's socketFolders must be an array of paths");
  if (!Array.isArray(removesFoldersIn)) throw invalid("A fence's removesFoldersIn must be an array of paths");
  for (const path of [...writable, ...hidden, ...readable, ...socketFolders, ...removesFoldersIn]) {
    requireText(path, "A fence's path");
    if (!isAbsolute(path)) throw invalid(`A fence's path must be absolute: ${JSON.stringify(path)}`);
  }
  if (network !== undefined) checkNetworkLimit(network);
  return { writable, hidden, readable, socketFolders, removesFoldersIn, rejoin, network };
}

/** As NAME=value. Reading process.env is slow, so the native back end does it while the keeper boots. */
export function listVariables(env: NodeJS.ProcessEnv): string[] {
  const variables: string[] = [];
  for (const name of namesIn(env)) {
    const value = env[name];
    if (value === undefined) continue;
    const variable = `${name}=${value}`;
    if (variable.includes("\0")) throw invalid(`The variable ${JSON.stringify(name)} holds a NUL character`);
    variables.push(variable);
  }
  return variables;
}

function namesIn(env: NodeJS.ProcessEnv): string[] {
  // Enumerating process.env would ask the system about each name a second time.
  if (env === process.env) return Object.getOwnPropertyNames(env);
  // Inherited names count, as they do for `child_process`.
  const names: string[] = [];
  for (const name in env) names.push(name);
  return names;
}

function requireText(value: unknown, name: string): void {
  if (typeof value !== "string") throw invalid(`${name} must be a string`);
  if (value.includes("\0")) throw invalid(`${name} holds a NUL character`);
}

function requireAmount(value: unknown, name: string, most: number): void {
  if (typeof value === "number" && value >= 0 && value <= most) return;
  const range = most === Infinity ? "zero or more" : `from 0 to ${most}`;
  throw invalid(`${name} must be a number, ${range}, not ${String(value)}`);
}

const invalid = (message: string): LaunchError => new LaunchError("EINVAL", message);
