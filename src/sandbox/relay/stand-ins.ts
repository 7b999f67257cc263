import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { convertProcessSignalToExitCode } from "node:util";
import { pidExists, stateDirectory } from "../../common/files.ts";
import { messageOf, visibleLine } from "../../common/text.ts";
import { Relay, type RelayRequest } from "../../supervisor/relay.ts";
import type { Supervised } from "../../supervisor/start.ts";
import type { Confined, RelayContext, RelayHost } from "./types.ts";

export const REFUSED_STATUS = 128;
const NOT_STARTED_STATUS = 127;

/** Commands can read this folder, and cannot write to it. */
export const relayRoot = (): string => stateDirectory("relay");

/** Only the programs that the host starts can write here. That also keeps their fence apart from the ordinary one. */
export const privateTemporary = (): string => join(relayRoot(), "tmp");

/** A place for stand-ins. Its parent is made now, since a fence can grant only what exists. */
export function newFolder(): string {
  mkdirSync(privateTemporary(), { recursive: true, mode: 0o700 });
  for (const name of readdirSync(relayRoot())) {
    const owner = Number.parseInt(name, 10);
    if (owner > 0 && !pidExists(owner)) rmSync(join(relayRoot(), name), { recursive: true, force: true });
  }
  return join(relayRoot(), `${process.pid}-${randomBytes(6).toString("hex")}`);
}

/** Why the host does not start a program. */
export class Refusal extends Error {}

/** A folder of executables, each of which has the host decide what runs in its place. */
export class StandIns implements Disposable {
  readonly folder: string;
  readonly #relay: Relay;

  constructor(folder: string, context: RelayContext, onRequest: (request: RelayRequest) => Promise<void>) {
    mkdirSync(folder, { mode: 0o700 });
    this.folder = folder;
    this.#relay = new Relay(folder, (request) => {
      onRequest(request).catch((error: unknown) => refuse(request, error, context));
    });
  }

  /** `name` is a path within the folder. Returns the whole path. */
  add(name: string, fallback = "/bin/false"): string {
    return this.write(name, this.#relay.standIn(name, fallback));
  }

  /** The same for any script. */
  write(name: string, script: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, script, { mode: 0o700 });
    return path;
  }

  [Symbol.dispose](): void {
    this.#relay.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export interface Started extends Confined {
  file: string;
  args: readonly string[];
  cwd: string;
}

export function startFor(request: RelayRequest, { file, args, ...options }: Started, host: RelayHost): Supervised {
  const program = request.start(file, args, { ...options, limits: {} });
  host.track(program);
  return program;
}

export const finish = async (request: RelayRequest, program: Supervised): Promise<void> =>
  request.exit(await statusOf(program));

/** Waits for a program, and ends what it left running. */
export async function statusOf(program: Supervised): Promise<number> {
  const { exitCode, signal } = await program.exited;
  await program.stop();
  return exitCode ?? (signal ? convertProcessSignalToExitCode(signal) : NOT_STARTED_STATUS);
}

/** A fenced shell prints the reason, since the host must never wait on a command's stream. */
async function refuse(request: RelayRequest, error: unknown, context: RelayContext): Promise<void> {
  const reason = error instanceof Refusal ? error.message : `it could not be prepared: ${messageOf(error)}`;
  const message = `[Automode stopped ${visibleLine(request.name.replace(/^.*\//, ""))}: ${visibleLine(reason, 400)}.]`;
  try {
    await request.start("/bin/sh", ["-c", 'printf "%s\\n" "$0" >&2', message], context.confine({}, {})).settled;
  } finally {
    request.exit(REFUSED_STATUS);
  }
}
