// With hidepid, /proc hides even the user's own process once it is not dumpable, as ssh-agent and gpg-agent make theirs.
import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runIn } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { createSandbox } from "../support/sandbox.ts";
import { layTripwire } from "../support/tripwire.ts";
import { withHidepid } from "./forcing.ts";

const HOST = join(import.meta.dirname, "fixtures/host.js");

/** It says "hidden" once another process has failed to look into it. */
const HIDER = `import ctypes, os, signal, sys, time
PR_SET_DUMPABLE = 4
ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
def on_term(*_): os.write(9, b"TERM ")
signal.signal(signal.SIGTERM, on_term)
os.system(f"cat /proc/{os.getpid()}/stat || echo hidden >&9; echo ready >&9")
time.sleep(90)
`;

test.each(["noaccess", "invisible"] as const)(
  "hidepid=%s: a process that /proc hides gets TERM and then KILL, and its end is proved",
  needs("PID namespaces"),
  async (mode) => {
    using sandbox = createSandbox({ files: { "hider.py": HIDER } });
    using tripwire = layTripwire(sandbox.root);
    const script = tripwire.arm("setsid -f python3 hider.py; sleep 90");
    const host = runIn(sandbox, [...withHidepid(mode), process.execPath, HOST, script], { input: undefined });
    await tripwire.ready();
    host.stdin.write("stop\n");
    const { outcomes } = JSON.parse(String(await once(host.stdout, "data")));
    const seen = { outcomes, isAlive: tripwire.isHeld(), heard: tripwire.heard() };
    host.stdin.end();
    await host;
    expect(seen).toEqual({ outcomes: ["tree settled"], isAlive: false, heard: "hidden\nready\nTERM " });
  },
);
