import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { processFields } from "../../common/liveness.ts";
import { type BrokerRules, type CheckedFence, type FencePlan, type FenceRules, planFence } from "../fence.ts";
import { systemError } from "../launch-error.ts";
import { closedPorts } from "../network/closed-ports.ts";
import { quietSockets } from "../network/tables.ts";
import type { NetworkLimit } from "../network/types.ts";
import type { Native } from "./addon.ts";
import { Broker } from "./broker.ts";
import { Descriptor } from "./descriptor.ts";
import { encodeRequest, type Keeper, spawnKeeper } from "./keeper.ts";

const MOST_FENCES = 8;
const PARENT_FIELD = 4;
const STALE_CHECK_MS = 2000;
const FORK = encodeRequest("fork", {});

/** What JSON keeps whole. A Set or a function would vanish from a key. */
type PlainData = string | number | boolean | readonly PlainData[] | { readonly [name: string]: PlainData };

interface Parent {
  socket: Descriptor;
  /** Our child: the parent itself, or the broker that started it. */
  childPid: number;
  broker: Broker | undefined;
  rules: FenceRules;
  inherited: string;
  plan: FencePlan;
  keepers: Descriptor[];
}

/** A resident process for each build of a fence, newest first. The fence that was used least recently comes first. */
const parents = new Map<string, Parent[]>();

let staleCheck: NodeJS.Timeout | undefined;

/** Commands with equal fences share one Landlock domain, so they can see and signal one another. */
export function forkFencedKeeper(native: Native, fence: CheckedFence): Keeper & Pick<Parent, "broker"> {
  const parent = findParent(native, fence);
  staleCheck ??= setInterval(retireStale, STALE_CHECK_MS).unref();
  const [socket, theirs] = Descriptor.pair(native.addon, "socket");
  // A fenced command may have stopped it. It is our unreaped child, so the number is still its own.
  process.kill(parent.childPid, "SIGCONT");
  const errno = parent.socket.send(FORK, [theirs]);
  native.addon.close(theirs);
  parent.keepers = [...parent.keepers.filter(({ isOpen }) => isOpen), socket];
  if (errno === 0) return { socket, broker: parent.broker };
  socket.close();
  throw systemError("start a keeper inside the fence", errno);
}

function findParent(native: Native, { rejoin, network, ...paths }: CheckedFence): Parent {
  const rules: FenceRules = { ...paths, broker: network !== undefined && brokerRules(network) };
  const joined = typeof rejoin === "number" ? buildAround(rejoin) : undefined;
  if (joined && grantsNoMore(joined.rules, rules) && joined.inherited === inheritedState()) return joined;
  // A parent is built from `rules` alone, and all of them are in its key.
  const key = JSON.stringify([rules satisfies PlainData, inheritedState()]);
  const builds = (parents.get(key) ?? []).filter(isUsable);
  let parent = rejoin ? builds.find(isBusy) : undefined;
  parent ??= builds[0]?.plan.isCurrent() ? builds[0] : undefined;
  if (!parent) {
    parent = startParent(native, rules);
    builds.unshift(parent);
  }
  const kept = builds.filter((build, age) => age === 0 || isBusy(build));
  for (const build of builds) if (!kept.includes(build)) retire(build);
  parents.delete(key);
  parents.set(key, kept);
  retireSurplus(key);
  return parent;
}

/** A build in which something still runs is the only way to reach it, so it stays. */
function retireSurplus(keyInUse: string): void {
  for (const [key, builds] of parents) {
    if (parents.size <= MOST_FENCES) break;
    if (key === keyInUse || builds.some(isBusy)) continue;
    parents.delete(key);
    builds.forEach(retire);
  }
}

function buildAround(pid: number): Parent | undefined {
  const ancestors = new Set<number>();
  for (let at = pid; at > 1 && !ancestors.has(at); at = Number(processFields(at)?.[PARENT_FIELD])) ancestors.add(at);
  return [...parents.values()].flat().find((build) => ancestors.has(build.childPid) && isUsable(build));
}

function grantsNoMore(build: FenceRules, wanted: FenceRules): boolean {
  const isAmong = (some: readonly string[], all: readonly string[]): boolean =>
    some.every((path) => all.includes(path));
  const { writable, readable, hidden, ...rest } = build;
  const isOtherwiseEqual = isDeepStrictEqual({ ...wanted, ...rest }, wanted);
  return (
    isOtherwiseEqual &&
    isAmong(writable, wanted.writable) &&
    isAmong(readable, wanted.readable) &&
    isAmong(wanted.hidden, hidden)
  );
}

const brokerRules = ({ allowedSockets, openPorts = [], privateSockets }: NetworkLimit): BrokerRules => ({
  closedPorts: closedPorts(),
  openPorts: [...openPorts],
  quietSockets: quietSockets(allowedSockets),
  privateSockets: Boolean(privateSockets),
});

/** A fence holds on to each file that a rule names, so a deleted one keeps its disk space until that build has gone. */
function retireStale(): void {
  for (const [key, builds] of parents) {
    const kept = builds.filter((build, age) => isBusy(build) || (age === 0 && build.plan.isCurrent()));
    for (const build of builds) if (!kept.includes(build) && build.socket.isOpen) retire(build);
    if (kept.length > 0) parents.set(key, kept);
    else parents.delete(key);
  }
  if (parents.size > 0) return;
  clearInterval(staleCheck);
  staleCheck = undefined;
}

function isUsable({ socket, broker }: Parent): boolean {
  socket.drain();
  return socket.isOpen && (broker?.isAlive() ?? true);
}

const isBusy = ({ keepers }: Parent): boolean => keepers.some(({ isOpen }) => isOpen);

/** What a resident parent would otherwise hand down from the time it was started. */
function inheritedState(): string {
  return String(readFileSync("/proc/self/status", "utf8").match(/^(?:Umask|Uid|Gid|Groups):.*/gm));
}

function startParent(native: Native, rules: FenceRules): Parent {
  const plan = planFence(rules);
  const started = rules.broker ? startBelowBroker(native, plan, rules.broker) : startAsChild(native);
  started.socket.letLoopEnd();
  started.socket.send(encodeRequest("fence", { ...plan.grants, brokered: rules.broker ? [true] : [] }));
  return { ...started, rules, inherited: inheritedState(), plan, keepers: [] };
}

type Started = Pick<Parent, "socket" | "childPid" | "broker">;

function startAsChild(native: Native): Started {
  const { socket, childPid } = spawnKeeper(native, false);
  socket.readInto({ data: () => {}, end: () => native.addon.reap(childPid) });
  return { socket, childPid, broker: undefined };
}

function startBelowBroker(native: Native, { writable }: FencePlan, rules: BrokerRules): Started {
  const [socket, theirs] = Descriptor.pair(native.addon, "socket");
  try {
    // Without its broker the parent is of no use, and it exits when its socket is closed.
    const broker = new Broker(native, { ...rules, parentSocket: theirs, writable }, () => socket.close());
    socket.readInto({ data: () => {}, end: () => {} });
    return { socket, childPid: broker.pid, broker };
  } catch (error) {
    socket.close();
    throw error;
  } finally {
    native.addon.close(theirs);
  }
}

/** An empty message makes it exit once it has served those before. Its keepers carry on. */
function retire(parent: Parent): void {
  parent.socket.send(Buffer.alloc(4));
}
