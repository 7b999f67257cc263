import { getSystemErrorMap } from "node:util";

/** Why a command never ran. `code` is an errno name. */
export class LaunchError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

const HINTS: Record<string, string> = {
  EMFILE: "this process has run out of file descriptors",
  EAGAIN: "the limit on processes has been reached",
};

/** `errno` is negative, as in Node's own errors. */
export function systemError(action: string, errno: number): LaunchError {
  const [code, text] = getSystemErrorMap().get(errno) ?? [`E${-errno}`, "system error"];
  return new LaunchError(code, `Cannot ${action}: ${HINTS[code] ?? text} (${code})`);
}

export const cannotRun = (file: string, errno: number): LaunchError =>
  systemError(`run ${JSON.stringify(file)}`, errno);

export const cannotEnter = (cwd: string, errno: number): LaunchError =>
  systemError(`use the working directory ${JSON.stringify(cwd)}`, errno);

export function toLaunchError(error: unknown): LaunchError {
  if (error instanceof LaunchError) return error;
  const { code, message } = error as NodeJS.ErrnoException;
  return new LaunchError(code ?? "EINVAL", `Cannot start the command: ${message}`);
}
