// All four features in the launcher's one extension.
import { existsSync, globSync } from "node:fs";
import { expect, test } from "vitest";
import { LAUNCHER, runLauncher, TICKET_FILES } from "../support/launcher.ts";
import { createSandbox } from "../support/sandbox.ts";
import { bash, call, serveModel } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";

const CORE = ["read", "bash", "edit", "write", "job"];
const offered = (model) => model.requests.at(-1).tools.map((tool) => tool.function.name);

test("rails, the gate, the fence, jobs and the context work together, and after /new", async () => {
  await using session = await openSession({
    program: LAUNCHER,
    files: {
      ...TICKET_FILES,
      "thaw.cjs": `const fs = require("fs"); fs.writeFileSync("test/frozen.txt", "x"); fs.writeFileSync("../outside", "x")`,
    },
    prepare: ({ env, home }) =>
      Object.assign(env, {
        ADLC_TICKET: "T1",
        PI_SOCIETY_CONTEXT_ROOTS: home,
        PI_SOCIETY_CONTEXT_FULL_WAIT_MS: "30000",
      }),
  });
  const { sandbox, model, pi } = session;
  for (const round of [1, 2]) {
    // The gate alone would ask about this.
    expect(await pi.run(bash("rm test/frozen.txt && git push --force"))).toMatchObject({
      isError: true,
      text: expect.stringContaining("test/frozen.txt"),
    });
    expect(pi.dialogs).toHaveLength(round - 1);
    expect((await pi.run(bash("git push --force"))).text).toContain("Automode");
    expect(pi.dialogs).toHaveLength(round);

    expect((await pi.run(bash("node thaw.cjs"))).text).toContain("EACCES");
    expect([sandbox.read("test/frozen.txt"), existsSync(sandbox.path("../outside"))]).toEqual(["frozen\n", false]);
    expect((await pi.run(call("write", { path: "src/a.txt", content: "a" }))).isError).toBe(false);

    expect(offered(model).toSorted()).toEqual([...CORE, "adlc_gate", "adlc_prosecute"].toSorted());
    expect(JSON.stringify(model.requests.at(-1).messages)).toContain("Repository startup context");
    await pi.send({ type: "new_session" });
  }
  expect((await pi.run(bash("sleep 60 &"))).text).toMatch(/job \d/i);
  await pi.quit();
  expect(pi.stderr).toMatch(/^pi-tether: stopped job \d+ \(sleep 60 &\)\npi-tether: .* pi-automode --report\n$/);
});

test("ADLC's tools appear once there is a ticket store", async () => {
  await using session = await openSession({ program: LAUNCHER });
  const { sandbox, model, pi } = session;
  await pi.turn(["Hello."]);
  expect(offered(model)).toEqual(CORE);
  sandbox.write(".adlc/tickets.json", TICKET_FILES[".adlc/tickets.json"]);
  await pi.turn(["Hello."]);
  expect(offered(model).slice(CORE.length).toSorted()).toEqual(["adlc_gate", "adlc_prosecute"]);
});

test("--undo brings back what a session's script destroyed", async () => {
  await using session = await openSession({
    program: LAUNCHER,
    files: { "clean.cjs": 'require("fs").rmSync("draft.txt")' },
    prepare: (sandbox) => sandbox.write("draft.txt", "uncommitted"),
  });
  const { sandbox, pi } = session;
  await pi.run(bash("node clean.cjs"));
  await pi.quit();
  expect(existsSync(sandbox.path("draft.txt"))).toBe(false);
  expect((await runLauncher(sandbox, ["--undo"])).stdout).toContain("node clean.cjs");
  expect((await runLauncher(sandbox, ["--undo", "last"])).exitCode).toBe(0);
  expect(sandbox.read("draft.txt")).toBe("uncommitted");
  expect((await runLauncher(sandbox, ["--undo", "no-such-point"])).exitCode).toBe(1);
});

test("rails and undo share one first save, however soon the first command comes", async () => {
  using sandbox = createSandbox({ files: TICKET_FILES });
  await using model = await serveModel(sandbox);
  model.steps.push(bash("ls"));
  expect((await runLauncher(sandbox, ["-p", "Go."], { env: { ADLC_TICKET: "T1" } })).exitCode).toBe(0);
  expect(globSync(".local/state/pi-tether/snapshots/**/whole", { cwd: sandbox.home })).toHaveLength(1);
});
