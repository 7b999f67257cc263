import { endianness } from "node:os";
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

/** The format is in native/keeper/channel.h. No word may hold a NUL. */
export function encodeMessage(words: readonly (string | number)[]): Buffer {
  const message = Buffer.from(`\0\0\0\0${words.join("\0")}\0`);
  message[writeLength](message.length - 4);
  return message;
}
