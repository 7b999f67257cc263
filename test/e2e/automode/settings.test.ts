import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { openGate } from "../../support/automode.ts";

test("Off is unfenced and logs nothing, and only the user's command gets there from On", async () => {
  await using gate = await openGate({ automode: { enabled: false }, env: { SOME_TOKEN: "a-long-secret" } });
  const { pi, sandbox } = gate;
  expect(pi.status.automode).toBe("Automode: Off");
  expect((await gate.sh(gate.unread("touch ../free; echo $SOME_TOKEN"))).text).toBe("a-long-secret\n");
  expect(existsSync(gate.logFile)).toBe(false);

  await pi.command("/automode on");
  expect(await gate.sh("echo a-long-secret > ../held")).toMatchObject({ isError: true });
  expect(statSync(gate.logFile).mode & 0o777).toBe(0o600);
  expect(await pi.command("/automode logs")).toContain("blocked  bash: echo [secret: SOME_TOKEN] > ../held");

  sandbox.write(gate.settingsFile, '{ "enabled": false }');
  expect(await gate.sh("touch ../held")).toMatchObject({ isError: true });
  await pi.command("/automode off");
  expect(await gate.sh("touch ../held")).toMatchObject({ isError: false });
  expect(await pi.command("/automode sideways")).toContain("Use: /automode");
});

test("invalid settings halt the gate until they are mended, and are never overwritten", async () => {
  await using gate = await openGate({ automode: { enabled: false, allowlist: [{ text: "ls", mode: "fuzzy" }] } });
  const broken = readFileSync(gate.settingsFile, "utf8");
  expect(gate.pi.status.automode).toBe("Automode: Halted");
  expect((await gate.sh("ls")).text).toContain(
    `${gate.settingsFile}: allowlist[0].mode must be glob or exact or regex`,
  );
  expect(await gate.pi.command("/automode off")).toContain("allowlist[0].mode");
  expect(readFileSync(gate.settingsFile, "utf8")).toBe(broken);
  gate.sandbox.write(gate.settingsFile, "{}");
  expect(await gate.sh("ls")).toMatchObject({ isError: false });
});

test("a project's file tightens and does not loosen", async () => {
  const project = { enabled: false, allowlist: [{ text: "*" }], writable: ["~"], blocklist: [{ text: "ls -R*" }] };
  await using gate = await openGate({ files: { ".pi/automode.json": JSON.stringify(project) } });
  expect(gate.pi.notices.join()).toContain("Ignored: enabled, allowlist, writable");
  expect((await gate.sh("true && ls -R > list")).text).toContain("Automode blocked");
  expect((await gate.sh("touch ../x")).text).toContain("did not answer");
});

test("the panel adds, disables and deletes a rule", async () => {
  await using gate = await openGate();
  gate.answer("Rules", "Add a rule to block", "bash", "date *");
  await gate.pi.command("/automode");
  expect(gate.pi.dialogs[0].title).toMatch(/Automode: On[\s\S]*Rules +0 allow, 0 block/);
  expect(await gate.sh("date -u")).toMatchObject({ isError: true });
  gate.answer("1. block  date *", "Disable");
  await gate.pi.command("/automode rules");
  expect(await gate.sh("date -u")).toMatchObject({ isError: false });
  gate.answer("1. block  date *  [disabled]", "Delete");
  await gate.pi.command("/automode rules");
  expect(JSON.parse(readFileSync(gate.settingsFile, "utf8"))).toEqual({ version: 1, blocklist: [] });
});
