// Slash commands under the launcher, from the request to its answer, at a usual size and at ten times that.
import { appendEvidence } from "../../src/adlc/evidence/append.ts";
import { LAUNCHER } from "../../test/support/launcher.ts";
import { startPi } from "../../test/support/pi.ts";
import { bash, serveModel } from "../../test/support/scripted-model.ts";
import { projectFiles } from "../../test/support/ticket.ts";
import { printTimings, race } from "../measure.ts";
import { createRepository } from "../repository.ts";

const COMMANDS = [
  "/jobs",
  "/jobs log 1",
  "/ticket",
  "/adlc-ticket T1",
  "/automode logs",
  "/undo",
  "/society-context refresh",
];

for (const scale of [1, 10]) {
  const others = Array.from({ length: 100 * scale - 1 }, (_, n) => ({ id: `O${n}`, title: `Other ${n}` }));
  using sandbox = createRepository(2000 * scale, projectFiles({}, others));
  await appendEvidence(
    sandbox.path(".adlc"),
    Array.from({ length: 1000 * scale }, () => ({ gate: "note" })),
  );
  await using model = await serveModel(sandbox);
  await using pi = await startPi(sandbox, model, {
    program: LAUNCHER,
    env: { PI_SOCIETY_CONTEXT_ROOTS: sandbox.home },
  });
  await pi.turn(Array.from({ length: 20 * scale }, (_, n) => bash(`echo ${n} >> src/add.js`)));
  await pi.turn(Array.from({ length: 3 * scale }, () => bash("sleep 120 &")));

  const ask = (command: string) => async () => {
    const seen = pi.notices.length + pi.dialogs.length;
    await pi.command(command);
    if (pi.notices.length + pi.dialogs.length === seen) throw new Error(`${command} gave no answer`);
  };
  const timings = await race(Object.fromEntries(COMMANDS.map((command) => [command, ask(command)])), {
    rounds: 15,
    warmUp: 1,
  });
  const size = `${2000 * scale} files, ${100 * scale} tickets, ${1000 * scale} entries of evidence, ${20 * scale} calls, ${3 * scale} jobs`;
  printTimings(size, timings);
}
