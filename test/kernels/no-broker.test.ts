// As under Docker's default profile, which filters pidfd_getfd. No command here connects anywhere.
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openGate } from "../support/automode.ts";
import { LAUNCHER, runIn } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { bash } from "../support/scripted-model.ts";
import { DOCKER } from "./forcing.ts";

const wrapper = () => DOCKER;

describe("with a fence and no broker", needs("Landlock"), () => {
  test("the status says so, and unread code asks once for the project and stays fenced", async () => {
    await using gate = await openGate({ wrapper });
    const { pi, sandbox } = gate;
    const command = gate.unread("touch ran ../outside");
    expect(pi.status.automode).toBe("Automode: On · no network limit");
    gate.answer("Decline");
    for (const attempt of [command, gate.unread("true")]) expect((await gate.sh(attempt)).text).toContain("declined");
    expect(await gate.sh("ls")).toMatchObject({ isError: false });
    expect(pi.dialogs.map(({ title }) => title)).toEqual([expect.stringMatching(/cannot be limited[\s\S]*SYS_PTRACE/)]);

    gate.answer("an open network", "Close");
    await pi.command("/automode network");
    gate.answer("Always");
    await gate.sh(command);
    await pi.send({ type: "new_session" });
    expect(await gate.sh(gate.unread("true"))).toMatchObject({ isError: false });
    expect(pi.dialogs).toHaveLength(1);
    expect(["ran", "../outside"].map((path) => existsSync(sandbox.path(path)))).toEqual([true, false]);
  });

  test("while the user is away it is refused at once, and can be allowed afterwards for one try", async () => {
    await using gate = await openGate({ wrapper });
    const { pi, sandbox } = gate;
    const command = gate.unread("echo ran >> runs");
    await pi.command("/automode away");
    expect((await gate.sh(command)).text).toContain("the user is away");
    expect([pi.dialogs, pi.status.away]).toEqual([[], "Away: 1 refused"]);

    gate.answer("1. Give code that cannot be read an open network", "Allow once");
    await pi.command("/automode back");
    gate.answer();
    expect(await gate.sh(command)).toMatchObject({ isError: false });
    expect(await gate.sh(command)).toMatchObject({ isError: true });
    expect([pi.dialogs.length, sandbox.read("runs")]).toEqual([1, "ran\n"]);
  });

  test("--check, --explain and a refusal with nobody to ask say so, and name the setting", async () => {
    await using gate = await openGate({ wrapper });
    const launch = (...args: string[]) => runIn(gate.sandbox, [...wrapper(), process.execPath, LAUNCHER, ...args]);
    const check = await launch("--check");
    expect(check.stdout).toMatch(/^Network +not limited: .*SYS_PTRACE[\s\S]*No network limit[\s\S]*"network": "open"/m);
    expect(check.exitCode).toBe(0);
    expect((await launch("--explain", "npm test")).stdout).toMatch(/^ask: [\s\S]*network cannot be limited/);
    gate.model.steps.push(bash(gate.unread("touch ran")));
    await launch("-p", "Go.");
    expect(gate.model.requests.at(-1).messages.at(-1).content).toMatch(/nobody to ask.*"network": "open"/);
    expect(existsSync(gate.sandbox.path("ran"))).toBe(false);
  });
});
