import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RELOAD_EXTENSION, startPi } from "../support/pi.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { bash, serveModel } from "../support/scripted-model.ts";

test("with two copies installed, a call is asked about once and each command keeps its name", async () => {
  using sandbox = createSandbox();
  const copy = join(sandbox.root, "copy");
  for (const name of ["bin", "dist", "extensions", "package.json"]) {
    cpSync(join(repository, name), join(copy, name), { recursive: true });
  }
  await using model = await serveModel(sandbox, { packages: [copy] });
  sandbox.write(".pi/settings.json", JSON.stringify({ packages: [repository] }));
  await using pi = await startPi(sandbox, model, { extensions: [RELOAD_EXTENSION], args: ["--approve"] });
  pi.onDialog = () => ({ value: "Allow once" });
  for (const next of [{ type: "get_state" }, { type: "prompt", message: "/test-reload" }, { type: "new_session" }]) {
    await pi.send(next);
    pi.dialogs.length = 0;
    expect([(await pi.run(bash("touch ~/outside"))).isError, pi.dialogs.length]).toEqual([false, 1]);
    const { commands } = (await pi.send({ type: "get_commands" })).data;
    expect(commands.filter(({ name }) => /:\d$/.test(name))).toEqual([]);
    expect(commands.find(({ name }) => name === "automode").sourceInfo.path).toContain(repository);
  }
});
