// A stopped process hears nothing, and once the host has gone nobody is left to continue it.
import { describe, expect, test } from "vitest";
import { ignoring } from "../../src/common/files.ts";
import { processFields } from "../../src/common/liveness.ts";
import { needs } from "../support/needs.ts";
import { layTripwire } from "../support/tripwire.ts";
import { until } from "../support/until.ts";
import { openFolder, startHost } from "./support.ts";

const STATE_FIELD = 3;
const stateOf = (pid: number) => processFields(pid)?.[STATE_FIELD] ?? "Z";

const PARENT_OF_KEEPER = "$(cut -d' ' -f4 /proc/$PPID/stat)";
const SCRIPTS = {
  "stops the resident parent": "kill -STOP $parent",
  "stops the resident parent and its keeper": "kill -STOP $parent $PPID",
  "stops a keeper that has outlived the resident parent": `kill -KILL $parent
    while [ ${PARENT_OF_KEEPER} = $parent ]; do :; done; kill -STOP $PPID`,
  "stops its keeper during the grace": "trap 'kill -STOP $PPID; sleep 90' TERM",
};

describe.for([
  { network: "open", needed: needs("Landlock") },
  { network: "limited", needed: needs("a broker") },
])("in a fence whose network is $network", ({ network, needed }) => {
  test.for(Object.entries(SCRIPTS))("a killed host leaves nothing of a command that %s", needed, async ([, script]) => {
    using folder = openFolder();
    using tripwire = layTripwire(folder.path);
    const whole = `parent=${PARENT_OF_KEEPER}; ${script}; sleep 90 & echo ready $parent $PPID >&9; wait`;
    const host = startHost("hold-fenced", [folder.path, network, tripwire.arm(whole)]);
    await tripwire.ready();
    const pids = tripwire.heard().split(" ").slice(1).map(Number);
    expect(pids).toHaveLength(2);
    host.child.kill("SIGKILL");
    try {
      const hasAllGone = () => !tripwire.isHeld() && pids.every((pid) => stateOf(pid) === "Z");
      await until(hasAllGone, () => `the end of the parent and the keeper, which are ${pids.map(stateOf)}`);
    } finally {
      for (const pid of pids) if (stateOf(pid) === "T") ignoring(["ESRCH"], () => process.kill(pid, "SIGCONT"));
    }
  });
});
