// The command line beside bare Node, and rails-guard beside git itself.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { readCommandLine, runCommand } from "../../src/adlc/cli/dispatch.ts";
import { shardName, storedForm } from "../../src/adlc/tickets/ticket.ts";
import { createSandbox, repository } from "../../test/support/sandbox.ts";
import { checkTarget, printTimings, race } from "../measure.ts";

using sandbox = createSandbox({ files: { "test/a.test.js": "", "src/a.js": "" } });

const program =
  (file: string, ...args: string[]) =>
  () => {
    const { status, stderr } = spawnSync(file, args, { cwd: sandbox.workspace, env: sandbox.env });
    if (status !== 0) throw new Error(`${args.join(" ")} failed: ${stderr}`);
  };
const adlc = (...args: string[]) => program(process.execPath, join(repository, "bin/pi-adlc.js"), ...args);
const node = program(process.execPath, sandbox.write("../empty.mjs", ""));

adlc("init")();
for (const count of [20, 1000]) {
  for (let number = 0; number < count; number++) {
    const ticket = {
      id: `T${number}`,
      title: "Work",
      body: "Words. ".repeat(100),
      scope: ["src/**"],
      rails: ["test/**"],
    };
    sandbox.write(`.adlc/tickets/${shardName(ticket.id)}`, storedForm(ticket));
  }
  const timings = await race(
    { node, "--help": adlc("--help"), "ticket list": adlc("ticket", "list") },
    { rounds: 15, warmUp: 2 },
  );
  printTimings(`Starting, with ${count} tickets`, timings);
  for (const verb of ["--help", "ticket list"]) {
    checkTarget(`${verb} against bare Node`, timings[verb].median / timings.node.median, { atMost: 2 });
  }
  if (count === 20) commit();
}
sandbox.git("clean", "-qfd");

function commit() {
  sandbox.git("add", "-A");
  sandbox.git("-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "More");
}

async function inProcess() {
  const context = { root: sandbox.workspace, cwd: sandbox.workspace, env: sandbox.env, caller: "tool" };
  const { status, text } = await runCommand(await readCommandLine(["rails-guard", "--ticket", "T1"]), context);
  if (status !== 0) throw new Error(text);
}

const sourceFile = (number: number) => `src/${Math.floor(number / 100)}/${number}.js`;
let written = 0;
for (const files of [1000, 100_000]) {
  for (; written < files; written++) sandbox.write(sourceFile(written), "export {};\n");
  commit();
  for (let number = 0; number < 20; number++) sandbox.write(sourceFile(number * 50), `export const size = ${files};\n`);
  // Files as young as the index are read again by every diff until it is refreshed.
  spawnSync("sleep", ["1"]);
  sandbox.git("status");
  const timings = await race(
    {
      node,
      "git diff": program("git", "diff", "main"),
      "pi-adlc": adlc("rails-guard", "--ticket", "T1"),
      adlc_gate: inProcess,
    },
    { rounds: 9, warmUp: 1 },
  );
  printTimings(`rails-guard with 20 of ${files} files changed`, timings);
  // In a small repository, git is done before Node has started.
  if (files < 100_000) continue;
  const diffMs = timings["git diff"].median;
  checkTarget("adlc_gate against git diff", timings.adlc_gate.median / diffMs, { atMost: 2 });
  // Git's own work for the check is 1.7 diffs, and Node's start alone is another third of one.
  const beyondNodeMs = timings["pi-adlc"].median - timings.node.median;
  checkTarget("pi-adlc, less Node's own start, against git diff", beyondNodeMs / diffMs, { atMost: 2 });
}
