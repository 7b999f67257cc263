import { existsSync, mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openGate } from "../../support/automode.ts";
import { LAUNCHER, TICKET_FILES } from "../../support/launcher.ts";
import { needs } from "../../support/needs.ts";
import { call } from "../../support/scripted-model.ts";

const files = { "a.txt": "a\n", ".gitignore": ".env\nnode_modules\n", ".pi/notes.md": "committed\n" };

describe("a worktree that the agent makes beside the workspace", needs("Landlock"), () => {
  test("is made, worked in and removed unasked", async () => {
    await using gate = await openGate({ files });
    const commands = [
      "git worktree add -b try ../try",
      "cd ../try && echo b >> a.txt && git commit -qam B && mkdir node_modules && touch node_modules/x",
      "git worktree remove ../try && git branch -D try",
      "git worktree add --detach ../try",
      "cd ../try && echo c >> a.txt && git commit -qam C && echo d | tee -a a.txt new.txt",
      "git worktree remove --force ../try",
      "git worktree add --detach ../try",
      "rm -rf ../try && git worktree prune",
    ];
    for (const command of commands) {
      const { isError, text } = await gate.sh(command);
      expect([isError, gate.pi.dialogs, text], command).toEqual([false, [], expect.not.stringContaining("/undo")]);
    }
    expect([existsSync(gate.sandbox.path("../try")), gate.sandbox.git("branch")]).toEqual([false, "* main\n"]);
    await gate.sh("git worktree add ../failed no-such-commit");
    expect(existsSync(gate.sandbox.path("../failed"))).toBe(false);
  });

  test("is not removed with anything of the user's in it, and nor is the user's own", async () => {
    await using gate = await openGate({ files, prepare: ({ git }) => git("worktree", "add", "-q", "../users") });
    const { sandbox } = gate;
    const names = ["edited", "ignored", "committed", "filled"];
    for (const name of names) await gate.sh(`git worktree add --detach ../${name}`);
    sandbox.write("../edited/a.txt", "the user's\n");
    sandbox.write("../ignored/.env", "A=1\n");
    sandbox.write("notes.md", "notes\n");
    sandbox.git("-C", "../committed", "commit", "--allow-empty", "-m", "The user's");
    for (const command of [
      "git worktree remove ../users",
      "git worktree remove -f ../edited",
      "rm -rf ../edited",
      "git worktree remove ../ignored",
      "git worktree remove ../committed",
      "mv notes.md ../filled/ && git worktree remove -f ../filled",
      "rm -rf ../filled ../users",
    ]) {
      gate.answer();
      await gate.sh(command);
      expect(gate.pi.dialogs, command).toHaveLength(1);
    }
    for (const name of [...names, "users"]) expect(existsSync(sandbox.path(`../${name}/a.txt`)), name).toBe(true);
  });

  test("opens no other place, and no folder that is there", async () => {
    await using gate = await openGate({ files });
    mkdirSync(gate.sandbox.path("../empty"));
    for (const path of ["../empty", "../empty/deep", "../bin", "../node_modules", "../.hidden", "../../above"]) {
      gate.answer();
      await gate.sh(`git worktree add --detach ${path}`);
      expect([gate.pi.dialogs.length, existsSync(gate.sandbox.path(`${path}/a.txt`))], path).toEqual([1, false]);
    }
  });

  test("is protected before other code runs there", async () => {
    await using gate = await openGate({ files });
    const { sandbox, pi } = gate;
    const plant = gate.unread("echo x > ../try/.pi/settings.json");
    expect((await gate.sh(`git worktree add ../try && ${plant}`)).text).toContain("in a call of its own");
    expect([pi.dialogs, existsSync(sandbox.path("../try"))]).toEqual([[], false]);

    sandbox.write(".git/hooks/post-checkout", "#!/bin/sh\necho hook ran; cp ../project/plant .pi/ || true\n", 0o755);
    expect(await gate.sh("git worktree add ../try")).toMatchObject({
      isError: false,
      text: expect.stringContaining("hook ran"),
    });
    await gate.sh(plant);
    expect([existsSync(sandbox.path("../try/a.txt")), sandbox.git("-C", "../try", "status", "-s")]).toEqual([true, ""]);

    sandbox.write("plant", "code");
    const { text } = await gate.sh("git worktree add ../planted");
    expect([text, existsSync(sandbox.path("../planted"))]).toEqual([expect.stringContaining("changed its .pi"), false]);
  });

  test("has the session's rails for as long as it is there", async () => {
    await using gate = await openGate({ program: LAUNCHER, env: { ADLC_TICKET: "T1" }, files: TICKET_FILES });
    const { sandbox, pi } = gate;
    expect((await gate.sh("git worktree add ../try")).isError).toBe(false);
    expect((await pi.run(call("write", { path: "../try/test/frozen.txt", content: "x" }))).text).toContain(
      "frozen rail",
    );
    await gate.sh(`false && git worktree remove ../try; echo x > ../try/test/frozen.txt`);
    await gate.sh(gate.unread("echo x > ../try/test/frozen.txt"));
    expect(sandbox.read("../try/test/frozen.txt")).toBe("frozen\n");
    expect(await gate.sh("git worktree remove ../try && echo gone")).toMatchObject({ isError: false, text: "gone\n" });
    expect([existsSync(sandbox.path("../try")), pi.dialogs]).toEqual([false, []]);
  });
});
