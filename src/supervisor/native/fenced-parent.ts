import { readFileSync } from "node:fs";
import { type Fence, type FencePlan, planFence } from "../fence.ts";
import { systemError } from "../launch-error.ts";
import type { Native } from "./addon.ts";
import { Descriptor } from "./descriptor.ts";
import { encodeMessage, type Keeper, spawnKeeper } from "./keeper.ts";

const MOST_PARENTS = 8;
const FORK = encodeMessage(["fork"]);

interface Parent extends Required<Keeper> {
  plan: FencePlan;
}

/** One resident process inside each fence in use, least recently used first. */
const parents = new Map<string, Parent>();

/** Commands with equal fences share one Landlock domain, so they can see and signal one another. */
export function forkFencedKeeper(native: Native, fence: Fence): Keeper {
  const parent = findParent(native, fence);
  const [socket, theirs] = Descriptor.pair(native.addon, "socket");
  // A fenced command may have stopped it. It is our unreaped child, so the number is still its own.
  process.kill(parent.childPid, "SIGCONT");
  const errno = parent.socket.send(FORK, [theirs]);
  native.addon.close(theirs);
  if (errno === 0) return { socket };
  socket.close();
  throw systemError("start a keeper inside the fence", errno);
}

function findParent(native: Native, fence: Fence): Parent {
  const key = JSON.stringify([fence.writable, fence.hidden, fence.readable, inheritedState()]);
  let parent = parents.get(key);
  parents.delete(key);
  parent?.socket.drain();
  if (!parent?.socket.isOpen || !parent.plan.isCurrent()) {
    if (parent) retire(parent);
    parent = startParent(native, fence);
  }
  parents.set(key, parent);
  for (const [oldestKey, oldest] of parents) {
    if (parents.size <= MOST_PARENTS) break;
    parents.delete(oldestKey);
    retire(oldest);
  }
  return parent;
}

/** What a resident parent would otherwise hand down from the time it was started. */
function inheritedState(): string {
  return String(readFileSync("/proc/self/status", "utf8").match(/^(?:Umask|Uid|Gid|Groups):.*/gm));
}

function startParent(native: Native, fence: Fence): Parent {
  const plan = planFence(fence);
  const { socket, childPid } = spawnKeeper(native, false);
  socket.readInto({ data: () => {}, end: () => native.addon.reap(childPid) });
  socket.letLoopEnd();
  socket.send(encodeMessage(["fence", ...plan.grants]));
  return { socket, childPid, plan };
}

/** An empty message makes it exit once it has served those before. Its keepers carry on. */
function retire(parent: Parent): void {
  parent.socket.send(Buffer.alloc(4));
}
