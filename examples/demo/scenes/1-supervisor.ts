import { settlesWithin } from "../../../src/supervisor/within.ts";
import { bash } from "../../../test/support/scripted-model.ts";
import { openSession } from "../../../test/support/session.ts";
import { layTripwire } from "../../../test/support/tripwire.ts";

export const title = "Nothing is left running: the same script on stock Pi and with pi-tether";

/** Longer than the wait between TERM and KILL, so that what is counted really stays. */
const COUNT_AFTER_MS = 2500;

const CASES = [
  {
    what: "A command with `setsid` and `set -m` children times out",
    call: ["setsid sleep 60 & set -m; sleep 60 & wait", 1],
  },
  {
    what: "Two background servers, then Pi quits",
    call: ["sleep 60 & nohup sleep 60 >/dev/null 2>&1 &"],
    end: (pi) => pi.quit(),
  },
  {
    what: "A daemon and a server, then `kill -9` of Pi",
    call: ["setsid -f sleep 60; sleep 60 &"],
    end: (pi) => pi.child.kill("SIGKILL"),
  },
];

async function countSurvivors(extensions: string[], { call: [command, timeout], end }) {
  await using session = await openSession({ extensions });
  // Disposing of this kills the survivors, so stock Pi is cleaned up after.
  using tripwire = layTripwire(session.sandbox.root);
  await session.pi.run(bash(tripwire.arm(command), timeout));
  await end?.(session.pi);
  await settlesWithin(tripwire.released(), COUNT_AFTER_MS);
  return `${tripwire.holders().length} left running`;
}

async function showOutput(extensions: string[], command: string) {
  await using session = await openSession({ extensions });
  const { text, isError } = await session.pi.run(bash(command));
  return isError ? "fails" : text.trim().replaceAll("\n", " ");
}

export async function play() {
  const row = (what: string, stock: string, ours: string) =>
    console.log(`${what.padEnd(60)}${stock.padEnd(18)}${ours}`);
  const compare = async (what: string, observe: (extensions: string[]) => Promise<string>) =>
    row(what, ...((await Promise.all([observe([]), observe(["supervisor"])])) as [string, string]));
  row("", "stock Pi", "pi-tether");
  for (const one of CASES) await compare(one.what, (extensions) => countSurvivors(extensions, one));
  for (const command of ["echo hi > /dev/stderr", "echo 1; echo 2 >&2; echo 3; echo 4 >&2; echo 5"]) {
    await compare(`\`${command}\``, (extensions) => showOutput(extensions, command));
  }
}
