import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startPi } from "../support/pi.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { bash, serveModel } from "../support/scripted-model.ts";

const PARTS = ["bin", "dist", "extensions", "package.json"];

test.each(["bin", "dist"])("Automode blocks every call if its package has lost %s", async (lost) => {
  using sandbox = createSandbox();
  const copy = join(sandbox.root, "copy");
  for (const name of PARTS.filter((part) => part !== lost)) {
    cpSync(join(repository, name), join(copy, name), { recursive: true });
  }
  await using model = await serveModel(sandbox);
  await using pi = await startPi(sandbox, model, { extensions: [join(copy, "extensions/automode.ts")] });
  expect((await pi.run(bash("touch made"))).text).toContain(
    "Automode blocks every call, because it could not be loaded",
  );
  expect([pi.status.automode, existsSync(sandbox.path("made"))]).toEqual(["Automode: Halted", false]);
});
