// What the default fence adds to a command, what Automode adds to a whole tool call, and what a limited network costs.
import { spawnSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { SettingsStore } from "../../src/automode/settings/store.ts";
import { capabilities, run } from "../../src/index.ts";
import { DefaultFence } from "../../src/sandbox/default-fence.ts";
import { EnvironmentFilter } from "../../src/sandbox/environment.ts";
import { createNetwork } from "../../test/support/network.ts";
import { startPi } from "../../test/support/pi.ts";
import { createSandbox } from "../../test/support/sandbox.ts";
import { bash, call, serveModel } from "../../test/support/scripted-model.ts";
import { checkTarget, printTimings, race } from "../measure.ts";

const support = capabilities().fence;
if (!support.available) throw new Error(`There is no fence here: ${support.reason}`);

// A home that has been lived in: hiding its stores means granting all that lies around them.
const clutter = [".", ".config", ".cache", ".local/share"].flatMap((folder) =>
  Array.from({ length: 60 }, (_, index) => `${folder}/app${index}/file`),
);
const stores = [
  ".ssh/id_ed25519",
  ".ssh/id_ed25519.pub",
  ".ssh/config",
  ".aws/credentials",
  ".config/gh/hosts.yml",
  ".npmrc",
];
const files = Object.fromEntries([...clutter, ...stores].map((path) => [join("..", path), ""]));
using sandbox = createSandbox({ files: { ...files, "notes.txt": "notes\n" } });
process.env.HOME = sandbox.home;

const { places } = new SettingsStore(sandbox).current();
const fence = new DefaultFence(places);
const filter = new EnvironmentFilter(places, []);
const { workspace: cwd, env } = sandbox;
async function shell(options) {
  const result = await run("bash", ["-c", "true"], { cwd, ...options });
  if (!result.ok) throw new Error(result.message);
}
const commands = await race(
  {
    unfenced: () => shell({ env }),
    fenced: () => shell({ env: filter.apply(env, []).env, fence: fence.plain() }),
  },
  { rounds: 500 },
);
printTimings("bash -c true", commands);
checkTarget("the fence adds", commands.fenced.median - commands.unfenced.median, { atMost: 0.5 }, " ms");

await using model = await serveModel(sandbox);
await using stock = await startPi(sandbox, model);
await using gated = await startPi(sandbox, model, { extensions: ["automode"] });
/** From the start of the call, before any hook, to its result, as an RPC client sees them. */
const timeCall = (pi, step) => async () => {
  const at = (type) => pi.next((record) => record.type === type).then(() => performance.now());
  const [started, ended, result] = await Promise.all([
    at("tool_execution_start"),
    at("tool_execution_end"),
    pi.run(step),
  ]);
  if (result.isError) throw new Error(result.text);
  return { ms: ended - started };
};
const steps = {
  "a command that only reads": bash("cat notes.txt"),
  "a program that cannot be read": bash("./program"),
  "the read tool": call("read", { path: "notes.txt" }),
};
copyFileSync("/bin/true", sandbox.path("program"));
for (const [work, step] of Object.entries(steps)) {
  const timings = await race(
    { "stock Pi": timeCall(stock, step), "Pi with Automode": timeCall(gated, step) },
    { rounds: 60 },
  );
  printTimings(`A whole tool call: ${work}`, timings);
  if (step.tool === "read") checkTarget("a read", timings["Pi with Automode"].median, { atMost: 1 }, " ms");
}

await using network = await createNetwork();
const [program, ...args] = [...network.wrapper(), process.execPath, join(import.meta.dirname, "../network-limit.ts")];
const withoutProxies = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name)));
if (spawnSync(program, args, { stdio: "inherit", env: withoutProxies }).status !== 0) process.exitCode = 1;
