import { endianness } from "node:os";
import type { Grants } from "../fence.ts";
import { systemError } from "../launch-error.ts";
import type { Native } from "./addon.ts";
import { Descriptor } from "./descriptor.ts";

/** The socket to a keeper. `childPid` is set when the keeper is our child, and so ours to reap. */
export interface Keeper {
  socket: Descriptor;
  childPid?: number;
}

export function spawnKeeper({ addon, keeperPath }: Native, sharesTerminal: boolean): Required<Keeper> {
  const [socket, theirs] = Descriptor.pair(addon, "socket");
  const childPid = addon.spawnKeeper(keeperPath, theirs, sharesTerminal);
  addon.close(theirs);
  if (childPid > 0) return { socket, childPid };
  socket.close();
  throw systemError("start the command's keeper", childPid);
}

const writeLength = endianness() === "LE" ? "writeUInt32LE" : "writeUInt32BE";

/** The fields of each request, by its verb. The headers in native/keeper and native/broker say what they mean. */
interface Requests {
  run: {
    graceMs: number;
    roles: string;
    group: number;
    directory: string;
    program: string;
    argument: readonly string[];
    variable: readonly string[];
    expendable: [] | [true];
  };
  fence: Grants & { brokered: [] | [true] };
  fork: NoFields;
  stop: NoFields;
  kill: NoFields;
  leave: NoFields;
  keep: { ownedSession: readonly number[] };
  log: { limitBytes: number };
  probe: NoFields;
  serve: {
    keeper: string;
    write: readonly string[];
    closedPort: readonly number[];
    openPort: readonly number[];
    openSocket: readonly string[];
    quietSocket: readonly string[];
  };
  allow: { id: number; port: number };
  refuse: { id: number; port: 0 };
}

type NoFields = Record<string, never>;

/** The format is in native/keeper/channel.h. A list gives its field once for each item. No value may hold a NUL. */
export function encodeRequest<Verb extends keyof Requests>(verb: Verb, fields: Requests[Verb]): Buffer {
  let text = `\0\0\0\0${verb}\0`;
  for (const [name, value] of Object.entries(fields)) {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    if (items.length > 0) text += `${name}=${items.join(`\0${name}=`)}\0`;
  }
  const request = Buffer.from(text);
  request[writeLength](request.length - 4);
  return request;
}
