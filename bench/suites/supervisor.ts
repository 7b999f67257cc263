// The library and supervised bash beside their peers, in a process that has Pi loaded.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import * as piModule from "@earendil-works/pi-coding-agent";
import { execa } from "execa";
import treeKill from "tree-kill";
import { census, run, start } from "../../dist/index.js";
import { runShellCommand } from "../../src/host/shell-command.ts";
import { JobTable } from "../../src/jobs/table.ts";
import { checkTarget, printTimings, race, timed } from "../measure.ts";

const [only = ""] = process.argv.slice(2);
const sleepers = (count: number, seconds = 120) =>
  `for i in $(seq ${count}); do sleep ${seconds} & done; echo ready; wait`;
const spawnToEnd = (file: string, args: string[] = []) => once(spawn(file, args), "close");

async function startSleepers(count: number) {
  const command = start("bash", ["-c", sleepers(count, 300)]);
  await once(command.stdout, "data");
  while (command.census().members.filter(({ name, state }) => name === "sleep" && state === "S").length < count)
    await new Promise(setImmediate);
  return command;
}

async function stopHundred() {
  const command = await startSleepers(100);
  return timed(() => command.stop());
}

const WORK = {
  async run() {
    const times = await race(
      {
        "pi-tether run": () => run("true"),
        "child_process.spawn": () => spawnToEnd("true"),
        execa: () => execa("true"),
      },
      { rounds: 300 },
    );
    printTimings('run("true"), call to settled', times);
    checkTarget("faster than spawn", times["child_process.spawn"].median / times["pi-tether run"].median, {
      atLeast: 2.5,
    });
    checkTarget("faster than execa", times.execa.median / times["pi-tether run"].median, { atLeast: 2.5 });
  },

  async bash() {
    const jobs = new JobTable();
    const stock = piModule.createLocalBashOperations();
    const options = { env: { ...process.env }, onData() {} };
    const origin = { command: "true", cwd: process.cwd(), byUser: false, fenced: false, keptFor: undefined };
    const times = await race(
      {
        "supervised bash": () =>
          runShellCommand({ ...options, script: "true", shell: piModule.getShellConfig(), origin, facts: {} }, jobs),
        "Pi's createLocalBashOperations": () => stock.exec("true", process.cwd(), options),
      },
      { rounds: 300 },
    );
    printTimings("bash true", times);
    checkTarget("faster than Pi", times["Pi's createLocalBashOperations"].median / times["supervised bash"].median, {
      atLeast: 2.2,
    });
  },

  async stop() {
    async function withTreeKill() {
      const child = spawn("bash", ["-c", sleepers(100)], { detached: true });
      await once(child.stdout, "data");
      const closed = once(child, "close");
      const time = await timed(() => new Promise((resolve) => treeKill(child.pid, resolve)));
      await closed;
      return time;
    }
    const quiet = await race({ "pi-tether stop": stopHundred, "tree-kill": withTreeKill }, { rounds: 11, warmUp: 1 });
    await using _crowd = await startSleepers(3000);
    const crowded = await race({ "pi-tether stop, 3,000 others running": stopHundred }, { rounds: 11, warmUp: 1 });
    printTimings("Stop and prove a 100-process tree", { ...quiet, ...crowded });
    const { median } = quiet["pi-tether stop"];
    checkTarget("faster than tree-kill", quiet["tree-kill"].median / median, { atLeast: 20 });
    checkTarget("crowded against quiet", crowded["pi-tether stop, 3,000 others running"].median / median, {
      atMost: 1.5,
    });
  },

  async census() {
    await using _crowd = await startSleepers(2000);
    await using target = await startSleepers(10);
    const group = target.pid;
    const fromJavaScript = () =>
      readdirSync("/proc").filter((name) => {
        try {
          const stat = /^\d/.test(name) ? readFileSync(`/proc/${name}/stat`, "utf8") : "";
          return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ", 3)[2]) === group;
        } catch {
          return false;
        }
      });
    const times = await race(
      { "pi-tether census": () => census({ group }), "one pass over /proc from JavaScript": fromJavaScript },
      { rounds: 50 },
    );
    printTimings("Census of one group among 2,000 processes", times);
    checkTarget(
      "faster than JavaScript",
      times["one pass over /proc from JavaScript"].median / times["pi-tether census"].median,
      { atLeast: 8 },
    );
  },

  async stream() {
    const args = ["-c", "1G", "/dev/zero"];
    const consume = (stream, end) => {
      stream.on("data", () => {});
      return end;
    };
    const times = await race(
      {
        "pi-tether start": () => {
          const command = start("head", args);
          return consume(command.stdout, command.settled);
        },
        child_process: () => {
          const child = spawn("head", args);
          return consume(child.stdout, once(child, "close"));
        },
      },
      { rounds: 5, warmUp: 0 },
    );
    printTimings("1 GiB of output", times);
    checkTarget("faster than child_process", times.child_process.median / times["pi-tether start"].median, {
      atLeast: 1,
    });
  },

  async crowd() {
    const many = (one) => () => Promise.all(Array.from({ length: 500 }, one));
    const times = await race(
      { "pi-tether run": many(() => run("true")), child_process: many(() => spawnToEnd("true")) },
      { rounds: 3, warmUp: 0 },
    );
    printTimings("500 commands at once", times);
    checkTarget("faster than child_process", times.child_process.median / times["pi-tether run"].median, {
      atLeast: 1,
    });
  },

  // Last, because the heap that it grows would slow the peers in all the others.
  async blocking() {
    const heap = [];
    while (process.memoryUsage().heapUsed < 500 * 2 ** 20)
      heap.push(Array.from({ length: 100_000 }, (_, index) => ({ index })));
    const blockedBy = (launch) => async () => {
      const startedAt = performance.now();
      const done = launch();
      const ms = performance.now() - startedAt;
      await done;
      return { ms };
    };
    const times = await race({
      "pi-tether start": blockedBy(() => start("true").settled),
      "child_process.spawn": blockedBy(() => spawnToEnd("true")),
    });
    printTimings("Event loop blocked per spawn, with a 500 MB heap", times);
    heap.length = 0;
    checkTarget("less than spawn", times["child_process.spawn"].median / times["pi-tether start"].median, {
      atLeast: 5,
    });
  },
};

for (const [name, measure] of Object.entries(WORK)) if (name.includes(only)) await measure();
