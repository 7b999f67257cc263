import { ignoring } from "../../common/files.ts";
import type { BrokerRules } from "../fence.ts";
import { systemError } from "../launch-error.ts";
import type { CommandNetwork } from "../network/command.ts";
import type { Question } from "../network/questions.ts";
import { OPEN_SOCKETS } from "../network/tables.ts";
import type { Native } from "./addon.ts";
import { Descriptor } from "./descriptor.ts";
import { encodeRequest } from "./keeper.ts";

/** Nobody tells us when a socket is closed, so the oldest of a broker's are forgotten. */
const MOST_BOUND_SOCKETS = 65536;

export interface BrokerSetup extends BrokerRules {
  /** The fenced parent's end of its socket to us. */
  parentSocket: number;
  writable: readonly string[];
}

/** The process that answers the trapped calls of one fence. The messages are described in native/broker/broker.h. */
export class Broker {
  static readonly #living = new Set<Broker>();

  readonly pid: number;
  readonly #socket: Descriptor;
  /** Each with the way to learn its keeper's pid, by which the broker names it. */
  readonly #commands = new Map<CommandNetwork, () => number | undefined>();
  /** The inodes of the unix sockets that were bound inside this fence. */
  readonly #bound = new Set<number>();
  readonly #sharesSockets: boolean;
  #partialLine = "";

  constructor({ addon, brokerPath, keeperPath }: Native, setup: BrokerSetup, onEnd: () => void) {
    const [socket, theirs] = Descriptor.pair(addon, "socket");
    this.#socket = socket;
    this.#sharesSockets = !setup.privateSockets;
    this.pid = addon.spawnKeeper(brokerPath, theirs, false);
    addon.close(theirs);
    if (this.pid < 0) {
      socket.close();
      throw systemError("start the fence's broker", this.pid);
    }
    Broker.#living.add(this);
    const end = (): void => {
      Broker.#living.delete(this);
      addon.reap(this.pid);
      for (const command of this.#commands.keys()) command.stopAsking();
      onEnd();
    };
    socket.readInto({ data: (chunk) => this.#hear(chunk), end });
    socket.letLoopEnd();
    const request = encodeRequest("serve", {
      keeper: keeperPath,
      write: setup.writable,
      closedPort: setup.closedPorts,
      openPort: setup.openPorts,
      openSocket: OPEN_SOCKETS,
      quietSocket: setup.quietSockets,
    });
    // A broker that gets no request exits, and the command then fails to start.
    if (socket.send(request, [setup.parentSocket]) < 0) socket.send(Buffer.alloc(4));
  }

  isAlive(): boolean {
    this.#socket.drain();
    return this.#socket.isOpen;
  }

  attach(command: CommandNetwork, findKeeper: () => number | undefined): void {
    this.#commands.set(command, findKeeper);
    command.onEnd(() => this.#commands.delete(command));
  }

  /** While its socket is open it is our unreaped child, so the number is still its own. */
  wake(): void {
    if (this.#socket.isOpen) ignoring(["EPERM", "ESRCH"], () => process.kill(this.pid, "SIGCONT"));
  }

  #hear(chunk: Buffer): void {
    const lines = (this.#partialLine + chunk.toString("latin1")).split("\n");
    this.#partialLine = lines.pop() as string;
    for (const line of lines) {
      const [report, ...words] = line.split(" ");
      if (report === "ask") void this.#answer(words);
      else if (report === "bound" && this.#sharesSockets) this.#noteBound(Number(words[0]));
    }
  }

  async #answer([id, ...words]: string[]): Promise<void> {
    let answer = encodeRequest("refuse", { id: Number(id), port: 0 });
    try {
      const port = await this.#decide(words);
      if (port !== undefined) answer = encodeRequest("allow", { id: Number(id), port });
    } catch (error) {
      // Whatever went wrong, such as descriptors running out, the caller must not be left waiting.
      process.emitWarning(error as Error);
    }
    this.#socket.send(answer);
  }

  async #decide([keeper, pid, ...words]: string[]): Promise<number | undefined> {
    // The gateway loads when first needed. Waiting also takes us out of the turn in which the socket was read.
    const { answerQuestion } = await import("../network/questions.ts");
    const command = this.#findCommand(Number(keeper));
    return command && answerQuestion(Broker.#readQuestion(words), command, Number(pid));
  }

  #findCommand(keeper: number): CommandNetwork | undefined {
    for (const [command, findKeeper] of this.#commands) {
      if (findKeeper() === keeper) return command;
    }
    return undefined;
  }

  #noteBound(inode: number): void {
    this.#bound.add(inode);
    if (this.#bound.size <= MOST_BOUND_SOCKETS) return;
    const [oldest = 0] = this.#bound;
    this.#bound.delete(oldest);
  }

  static #readQuestion([kind, first = "", second = "", third]: string[]): Question {
    if (kind === "local") return { kind, port: Number(first) };
    if (kind === "tcp" || kind === "udp") {
      return { kind, sourcePort: Number(first), address: second, port: Number(third) };
    }
    // Asking whether a broker is alive also takes in what it has reported.
    const isBoundInFence = [...Broker.#living].some((broker) => broker.isAlive() && broker.#bound.has(Number(first)));
    return { kind: "unix", path: Buffer.from(second, "hex").toString(), isBoundInFence };
  }
}
