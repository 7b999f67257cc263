import { LaunchError } from "../launch-error.ts";
import type { Native } from "./addon.ts";
import type { Descriptor } from "./descriptor.ts";
import { spawnKeeper } from "./keeper.ts";

/** On an empty message a keeper exits, and so closes what came with it. */
const EMPTY_MESSAGE = Buffer.alloc(4);

/** For a descriptor whose last close makes the kernel wait. A keeper with no command does that, and we go on. */
export function closeElsewhere(native: Native, fd: number): void {
  const socket = startCloser(native);
  const isPassed = socket?.send(EMPTY_MESSAGE.subarray(0, 1), [fd]) === 0;
  native.addon.close(fd);
  // The message is completed only now, so that the keeper's copy is the last.
  socket?.send(isPassed ? EMPTY_MESSAGE.subarray(1) : EMPTY_MESSAGE);
}

function startCloser(native: Native): Descriptor | undefined {
  try {
    const { socket, childPid } = spawnKeeper(native, false);
    // The socket ends when the keeper exits, so the wait is short.
    socket.readInto({ data: () => {}, end: () => native.addon.reap(childPid) });
    socket.letLoopEnd();
    return socket;
  } catch (error) {
    if (error instanceof LaunchError) return undefined;
    throw error;
  }
}
