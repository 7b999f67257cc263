import { existsSync, rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { type GateSession, openGate } from "../../support/automode.ts";
import { needs } from "../../support/needs.ts";

describe("a push to a folder outside the workspace", { timeout: 120_000, ...needs("Landlock") }, () => {
  let gate: GateSession;
  beforeAll(async () => {
    gate = await openGate({
      prepare(sandbox) {
        for (const name of ["hub.git", "hooked.git", "unrelated.git"])
          sandbox.git("init", "-q", "--bare", `../${name}`);
        sandbox.git("init", "-q", "../checkout");
        sandbox.write("../hooked.git/hooks/pre-receive", "#!/bin/sh\ntouch ran\n", 0o755);
        sandbox.git("remote", "add", "origin", "../hub.git");
        sandbox.git("remote", "add", "hooked", "../hooked.git");
      },
    });
    return () => gate[Symbol.asyncDispose]();
  }, 120_000);
  const has = (path: string) => existsSync(gate.sandbox.path(path));
  async function works(command: string) {
    gate.answer();
    const { isError, text } = await gate.sh(command);
    expect([isError, gate.pi.dialogs], text).toEqual([false, []]);
    return text;
  }

  test("works for a bare repository, by any spelling", async () => {
    await works("git push -u origin main");
    await works("git push ../hub main:b");
    await works("git push file://$HOME/hub.git main:c");
    expect(gate.sandbox.git("-C", "../hub.git", "branch")).toBe("  b\n  c\n* main\n");
  });

  test("opens it to no script and no hook beside git", async () => {
    gate.sandbox.write(".git/hooks/pre-push", "#!/bin/sh\ntouch hook-ran ../hub.git/by-hook\ntrue\n", 0o755);
    const text = await works(`${gate.unread("touch ../hub.git/by-script")}; git push origin main:d`);
    rmSync(gate.sandbox.path(".git/hooks/pre-push"));
    expect(text).toMatch(/by-script.*Permission denied.*by-hook.*Permission denied/s);
    const files = ["hook-ran", "../hub.git/refs/heads/d", "../hub.git/by-hook", "../hub.git/by-script"];
    expect(files.map(has)).toEqual([true, true, false, false]);
  });

  test.each([
    ["../hooked.git", "../hooked.git/ran"],
    ["../unrelated.git", "../unrelated.git/refs/heads/e"],
    ["../checkout", "../checkout/.git/refs/heads/e"],
  ])("asks for %s, and works once allowed", async (folder, trace) => {
    gate.answer("Decline");
    await gate.sh(`git push ${folder} main:e`);
    expect([gate.pi.dialogs.map(({ title }) => title), has(trace)]).toEqual([
      [expect.stringContaining("outside the workspace")],
      false,
    ]);
    gate.answer("Allow once");
    expect([(await gate.sh(`git push -q ${folder} main:e`)).isError, has(trace)]).toEqual([false, true]);
  });
});
