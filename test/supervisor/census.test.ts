import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { census, start } from "../../src/index.ts";
import { until } from "../support/until.ts";
import { onBothBackends, openFolder } from "./support.ts";

onBothBackends(() => {
  test("lists a tree with parents first, and a group without those that left it", async () => {
    using folder = openFolder();
    const awkward = join(folder.path, "a) R (b");
    copyFileSync("/bin/sleep", awkward);
    await using command = start("bash", ["-c", '"$0" 90 & setsid sleep 91 & wait', awkward]);
    const pid = await command.started;
    const isInPlace = ({ members }) =>
      members.length === 3 && members.slice(1).every(({ command }) => / 9\d$/.test(command) && !/setsid/.test(command));
    await until(() => isInPlace(census({ tree: pid })));
    const { members, stable } = census({ tree: pid });
    expect(stable).toBe(true);
    expect(members[0]).toMatchObject({ pid, group: pid, session: pid, name: "bash", uid: process.getuid() });
    const odd = members.find(({ name }) => name === "a) R (b");
    expect(odd).toMatchObject({ parent: pid, group: pid, command: `${awkward} 90`, threads: 1 });
    expect(odd.memoryBytes).toBeGreaterThan(0);
    expect(odd.startTime).toBeGreaterThanOrEqual(members[0].startTime);
    expect(new Set(census({ group: pid }).members.map((member) => member.pid))).toEqual(new Set([pid, odd.pid]));
    process.kill(members.find(({ group }) => group !== pid).pid);
  });

  test("finds a child that a thread forked", async () => {
    const script =
      'new (require("worker_threads").Worker)(`require("child_process").spawn("sleep", ["90"])`, { eval: true })';
    await using command = start(process.execPath, ["-e", script]);
    const pid = await command.started;
    expect(await until(() => census({ tree: pid }).members.find(({ name }) => name === "sleep"))).toMatchObject({
      parent: pid,
    });
  });

  test("lists no thread of a group that keeps starting them, and a group whose leader has gone", async () => {
    const script =
      'const { Worker } = require("worker_threads"); const end = Date.now() + 60_000; (function again() { if (Date.now() < end) new Worker("", { eval: true }).on("exit", again); })()';
    await using command = start("bash", ["-c", '"$0" -e "$1" &', process.execPath, script]);
    await command.exited;
    const { pid } = await until(() => census({ group: command.pid }).members.find(({ threads }) => threads > 1));
    for (let round = 0; round < 50; round++) {
      expect(census({ group: command.pid }).members.map((member) => member.pid)).toEqual([pid]);
    }
  });

  test("is empty for a number that nothing has, and refuses what is no pid", () => {
    expect(census({ tree: 2 ** 30 })).toEqual({ members: [], stable: true });
    expect(census({ group: 2 ** 30 })).toEqual({ members: [], stable: true });
    for (const group of [0, -1, 1.5, "7"]) expect(() => census({ group })).toThrow(/positive integer/);
  });
});
