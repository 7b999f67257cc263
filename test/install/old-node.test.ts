// Pi runs on Nodes that this package does not, so every way into it has to say so.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { runIn } from "../support/launcher.ts";
import { extensionFlags, PI, startPi } from "../support/pi.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { bash, serveModel } from "../support/scripted-model.ts";

const LOWEST = Number(manifest.engines.node.replace(">=", ""));
const OLD = `${LOWEST - 1}.9.0`;
const SENTENCE = `Node ${OLD} is too old, so install Node ${LOWEST} or newer.`;
const env = {
  NODE_OPTIONS: `--import=data:text/javascript,Object.defineProperty(process.versions,'node',{value:'${OLD}'})`,
};

test.each(Object.entries(manifest.bin))("%s answers an old Node with one sentence", async (name, path) => {
  using sandbox = createSandbox({ git: false });
  expect(await runIn(sandbox, [process.execPath, join(repository, path)], { env })).toMatchObject({
    exitCode: 1,
    stderr: `${name}: ${SENTENCE}`,
  });
});

test.each(["index", "automode", "launcher"])("dist/%s.js cannot be imported by an old Node", async (name) => {
  using sandbox = createSandbox({ git: false });
  expect(await runIn(sandbox, [process.execPath, join(repository, `dist/${name}.js`)], { env })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`pi-tether: ${SENTENCE}`),
  });
});

test.each(["supervisor", "adlc", "society-context"])("plain Pi on an old Node does not start with %s", async (name) => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  expect(await runIn(sandbox, [process.execPath, PI, ...extensionFlags([name]), "-p", "Go."], { env })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`pi-tether: ${SENTENCE}`),
  });
  expect(model.requests).toEqual([]);
});

test("Automode blocks every call in a plain Pi on an old Node", async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  await using pi = await startPi(sandbox, model, { extensions: ["automode"], env });
  expect(await pi.run(bash("touch made"))).toMatchObject({ isError: true, text: expect.stringContaining(SENTENCE) });
  expect(existsSync(sandbox.path("made"))).toBe(false);
});
