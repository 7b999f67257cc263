// Ways for a process to outlive its shell. Each ends by itself after 90 s, later than any wait for it.
import { join } from "node:path";
import { layTripwire } from "./tripwire.ts";

const LINGER = "sh -c 'echo ready >&9; exec sleep 90'";
const FROM_THREAD = join(import.meta.dirname, "fork-from-thread.js");
const CHAIN = `perl -e '$end = time + 90; for (1 .. 20000) { exit if fork; system "echo ready >&9" if $_ == 5; last if time > $end; select undef, undef, undef, 0.005 }'`;
const STOPPED = `sleep 90 & kill -STOP $!; (sleep 90; kill -CONT $!) & echo ready >&9`;

export const ESCAPES = [
  { name: "&", script: `${LINGER} &`, leavesGroup: false },
  { name: "nohup", script: `nohup ${LINGER} >/dev/null 2>&1 &`, leavesGroup: false },
  { name: "double fork", script: `( (${LINGER} &) & )`, leavesGroup: false },
  { name: "setsid", script: `setsid -f ${LINGER}`, leavesGroup: true },
  { name: "set -m", script: `set -m; ${LINGER} &`, leavesGroup: true },
  { name: "timeout", script: `timeout 90 ${LINGER} &`, leavesGroup: true },
  { name: "TERM-ignoring", script: `(trap '' TERM HUP INT; ${LINGER}) &`, leavesGroup: false },
  { name: "stopped", script: STOPPED, leavesGroup: false },
  { name: "env -i", script: `env -i /bin/${LINGER} &`, leavesGroup: false },
  { name: "forked from a thread", script: `${process.execPath} ${FROM_THREAD} &`, leavesGroup: true },
  { name: "fork chain", script: `${CHAIN} &`, leavesGroup: false },
];

/** One command for each escape. With `stay`, the shell waits too. Use with `using`. */
export function armEscapes(folder: string, { stay = true } = {}) {
  const cases = ESCAPES.map(({ name, script, leavesGroup }) => {
    const tripwire = layTripwire(folder);
    return { name, leavesGroup, tripwire, script: tripwire.arm(stay ? `${script}\nsleep 90` : script) };
  });
  return {
    cases,
    scripts: cases.map(({ script }) => script),
    ready: () => Promise.all(cases.map(({ tripwire }) => tripwire.ready())),
    survivors: () => cases.filter(({ tripwire }) => tripwire.isHeld()).map(({ name }) => name),
    [Symbol.dispose]() {
      for (const { tripwire } of cases) tripwire[Symbol.dispose]();
    },
  };
}

export const GROUP_LEAVERS = ESCAPES.filter(({ leavesGroup }) => leavesGroup).map(({ name }) => name);
