import { openSync } from "node:fs";
import { constants } from "node:os";
import { ignoring } from "../../common/files.ts";
import { censusBelow } from "../census.ts";
import { OwnedGroup } from "../group.ts";
import { type Launch, listVariables } from "../launch.ts";
import { cannotEnter, cannotRun, LaunchError, systemError } from "../launch-error.ts";
import { CommandNetwork } from "../network/command.ts";
import { isProxyVariable } from "../network/tables.ts";
import { type Anchor, type Ending, KILL_WAIT_MS, type Tree, type TreeListener } from "../tree.ts";
import type { Census, Containment, Exit, StreamName } from "../types.ts";
import { type Addon, type Native, REBUILD } from "./addon.ts";
import type { Broker } from "./broker.ts";
import { forkFencedKeeper } from "./fenced-parent.ts";
import { encodeRequest, type Keeper, spawnKeeper } from "./keeper.ts";
import { Pinned } from "./pinned.ts";
import { Pipes } from "./pipes.ts";

/** A keeper that its command has stopped can report nothing, and nothing announces that. */
const WAKE_EVERY_MS = 1000;

/** A command under a keeper. The messages are described in native/keeper/keeper.h. */
export class KeeperTree implements Tree {
  containment: Containment = "tree";
  anchor: Anchor | undefined;
  readonly #addon: Addon;
  readonly #launch: Launch;
  readonly #listener: TreeListener;
  readonly #keeper: Keeper & { broker?: Broker | undefined };
  readonly #network: CommandNetwork | undefined;
  readonly #pipes: Pipes;
  readonly #waker: NodeJS.Timeout | undefined;
  /** The leader's group, for as long as its number is known to be ours. */
  #group: OwnedGroup | undefined;
  #partialLine = "";
  #deadline: NodeJS.Timeout | undefined;
  #keeperGone = false;
  #proven = false;
  #reported = false;

  constructor(native: Native, launch: Launch, listener: TreeListener) {
    const { addon } = native;
    this.#addon = addon;
    this.#launch = launch;
    this.#listener = listener;
    // The keeper boots while the pipes and the request are made.
    this.#keeper = launch.fence
      ? forkFencedKeeper(native, launch.fence)
      : spawnKeeper(native, launch.stdio === "inherit");
    this.#pipes = new Pipes(addon);
    try {
      this.#pipes.open(launch);
      const errno = this.#keeper.socket.send(this.#request(), this.#pipes.passing);
      // A keeper that refused has closed the socket already, and left its reason there.
      if (errno < 0 && errno !== -constants.errno.EPIPE) throw systemError("hand the command to its keeper", errno);
    } catch (error) {
      this.#pipes.close();
      this.#dismissKeeper();
      throw error;
    }
    this.#pipes.flow(launch.input, listener);
    this.#keeper.socket.readInto({ data: (chunk) => this.#hear(chunk), end: () => this.#takeOver() });
    if (launch.fence?.network) {
      this.#network = new CommandNetwork(launch.fence.network);
      this.#keeper.broker?.attach(this.#network, () => this.#keeperPid());
    }
    this.#waker = setInterval(() => this.#wakeKeeper(), WAKE_EVERY_MS).unref();
  }

  census(): Census {
    this.#keeper.socket.drain();
    if (this.#proven) return { members: [], stable: true };
    if (this.#keeperGone) return this.#group?.census() ?? { members: [], stable: false };
    return this.anchor ? censusBelow(this.anchor) : { members: [], stable: false };
  }

  stop(): void {
    this.#network?.stopAsking();
    this.#demand("stop");
  }

  killNow(): void {
    this.#demand("kill");
  }

  leave(): void {
    this.#network?.cancelQuestions();
    this.#demand("leave");
  }

  keep(ownedSessions: readonly number[]): void {
    this.#keeper.socket.send(encodeRequest("keep", { ownedSession: ownedSessions }));
    this.#letLoopEnd();
  }

  setPaused(stream: StreamName, paused: boolean): void {
    this.#pipes.setPaused(stream, paused);
  }

  logTo(path: string, limitBytes: number): void {
    // Opened here because a fenced keeper could not.
    const fd = openSync(path, "a+", 0o600);
    this.#pipes.yieldToLog(fd);
    this.#keeper.socket.send(encodeRequest("log", { limitBytes: Math.ceil(limitBytes) }), [fd]);
  }

  closeOutput(): void {
    this.#pipes.close();
  }

  #request(): Buffer {
    const { file, args, cwd, env, graceMs, stdio, fence, isExpendable } = this.#launch;
    const variables = listVariables(env);
    // An interactive command joins our group, which is the one that the terminal talks to.
    const group = stdio === "inherit" ? this.#addon.ownGroup() : 0;
    return encodeRequest("run", {
      graceMs: Math.ceil(graceMs),
      roles: this.#pipes.roles,
      group,
      directory: cwd,
      program: file,
      argument: args,
      expendable: isExpendable ? [true] : [],
      // The command cannot reach the proxy. The gateway uses it on the command's behalf.
      variable: fence?.network ? variables.filter((variable) => !isProxyVariable(variable)) : variables,
    });
  }

  /** The keeper names itself before the command runs, but we may hear from the broker first. */
  #keeperPid(): number | undefined {
    if (!this.anchor) this.#keeper.socket.drain();
    return this.anchor?.pid;
  }

  #hear(chunk: Buffer): void {
    const lines = (this.#partialLine + chunk.toString("latin1")).split("\n");
    this.#partialLine = lines.pop() as string;
    for (const line of lines) this.#takeReport(line);
  }

  #takeReport(line: string): void {
    const [report, ...words] = line.split(" ");
    const [first = 0, second = 0, third = 0, fourth = 0] = words.map(Number);
    if (report === "started") this.#started(first, second, third);
    else if (report === "exited") this.#exited(first);
    else if (report === "ungrouped") this.#group = undefined;
    else if (report === "spared") this.#spared();
    else if (report === "refused") this.#refused(words.join(" "));
    else if (report === "failed") this.#finish({ cleanup: "not_started", error: this.#launchError(words[0], -second) });
    else if (report === "settled") {
      const usage = { userMs: first / 1000, systemMs: second / 1000, peakMemoryBytes: third * 1024 };
      this.#finish({ cleanup: "settled", usage, lastExit: decodeStatus(fourth) });
    }
  }

  #refused(fault: string): void {
    const error = new LaunchError("EPROTO", `The keeper refused a request (${fault}): ${REBUILD}`);
    // If the command has started, the keeper stops it and reports its end as usual.
    if (this.anchor) process.emitWarning(error);
    else this.#finish({ cleanup: "not_started", error });
  }

  #started(leader: number, keeper: number, bornBy: number): void {
    this.anchor = { kind: "keeper", pid: keeper, bornBy };
    if (this.#launch.stdio !== "inherit") this.#group = new OwnedGroup(leader, bornBy);
    this.#listener.started(leader);
  }

  #exited(waitStatus: number): void {
    // So that a caller who sees the exit has all that the leader wrote.
    if (!this.#pipes.isLogging) this.#pipes.drain();
    this.#listener.exited(decodeStatus(waitStatus));
  }

  #spared(): void {
    clearTimeout(this.#deadline);
    this.#deadline = undefined;
    this.#letLoopEnd();
    this.#listener.spared();
  }

  #launchError(step: string | undefined, errno: number): LaunchError {
    if (step === "chdir") return cannotEnter(this.#launch.cwd, errno);
    if (step === "exec" || step === "fork") return cannotRun(this.#launch.file, errno);
    return systemError(`prepare the command (${step})`, errno);
  }

  #demand(verb: "stop" | "kill" | "leave"): void {
    if (this.#proven || this.#keeperGone) return;
    this.#keeper.socket.send(encodeRequest(verb, {}));
    this.#wakeKeeper();
    this.#deadline ??= setTimeout(() => this.#giveUp(), this.#launch.graceMs + KILL_WAIT_MS);
  }

  /** The command may have stopped its keeper, or its broker. */
  #wakeKeeper(): void {
    const { childPid, broker } = this.#keeper;
    broker?.wake();
    // This is refused if the host has changed its user since.
    if (childPid) return void ignoring(["EPERM", "ESRCH"], () => process.kill(childPid, "SIGCONT"));
    const keeper = this.anchor && Pinned.open(this.#addon, this.anchor.pid, this.anchor.bornBy);
    if (typeof keeper !== "object") return;
    keeper.signal("SIGCONT");
    keeper.close();
  }

  /** The keeper goes on trying, and the receipt turns good when it succeeds. */
  #giveUp(): void {
    this.#keeper.socket.drain();
    if (this.#keeperGone || !this.#deadline) return;
    this.#letLoopEnd();
    this.#report({ cleanup: "failed", receipt: { isSettled: () => this.#isSettled() } });
  }

  #isSettled(): boolean {
    this.#keeper.socket.drain();
    return this.#proven;
  }

  #letLoopEnd(): void {
    this.#keeper.socket.letLoopEnd();
    this.#pipes.letLoopEnd();
  }

  #finish(ending: Ending): void {
    this.#proven = true;
    // In this order, the keeper's exit overlaps with the making of the result.
    this.#report(ending);
    this.#dismissKeeper();
  }

  /** The keeper was killed. Its orphans went to init, and only the leader's group can be found. */
  #takeOver(): void {
    this.#dismissKeeper();
    if (!this.anchor) {
      const error = new LaunchError("ESRCH", "The command's keeper was killed before it could start the command");
      this.#finish({ cleanup: "not_started", error });
    } else if (this.#launch.stdio === "inherit") {
      this.containment = "child";
      this.#report({ cleanup: "failed", receipt: { isSettled: () => false } });
    } else {
      this.containment = "group";
      const settled: Ending = { cleanup: "settled" };
      void Promise.resolve(this.#group?.stop(this.#launch.graceMs) ?? settled).then((ending) => this.#report(ending));
    }
  }

  /** Only for a keeper that has no command left, which exits as soon as its socket is closed. */
  #dismissKeeper(): void {
    if (this.#keeperGone) return;
    this.#keeperGone = true;
    clearTimeout(this.#deadline);
    clearInterval(this.#waker);
    this.#network?.end();
    this.#keeper.socket.close();
    if (this.#keeper.childPid) this.#addon.reap(this.#keeper.childPid);
  }

  #report(ending: Ending): void {
    if (this.#reported) return;
    this.#reported = true;
    this.#pipes.drain();
    this.#listener.ended(ending);
  }
}

const SIGNAL_NAMES = new Map(
  Object.entries(constants.signals)
    .reverse()
    .map(([name, number]) => [number, name as NodeJS.Signals]),
);

function decodeStatus(status: number): Exit {
  const number = status & 0x7f;
  if (number === 0) return { exitCode: status >> 8, signal: null };
  const signal = SIGNAL_NAMES.get(number);
  // Real-time signals have no name in Node, so they are told as a shell would.
  return signal ? { exitCode: null, signal } : { exitCode: 128 + number, signal: null };
}
