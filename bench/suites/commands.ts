// Slash commands and the job tool under the launcher, from the request to its answer, at a usual size and at ten times that.
import { appendEvidence } from "../../src/adlc/evidence/append.ts";
import { jobNumber } from "../../test/support/jobs.ts";
import { LAUNCHER } from "../../test/support/launcher.ts";
import { startPi } from "../../test/support/pi.ts";
import { bash, call, serveModel } from "../../test/support/scripted-model.ts";
import { projectFiles } from "../../test/support/ticket.ts";
import { printTimings, race } from "../measure.ts";
import { createRepository } from "../repository.ts";

const COMMANDS = [
  "/jobs",
  "/jobs log 1",
  "/ticket",
  "/adlc-ticket T1",
  "/automode logs",
  "/automode report",
  "/undo",
  "/society-context refresh",
];

for (const scale of [1, 10]) {
  const others = Array.from({ length: 100 * scale - 1 }, (_, n) => ({ id: `O${n}`, title: `Other ${n}` }));
  using sandbox = createRepository(2000 * scale, projectFiles({ testCommand: "true" }, others));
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
  const contenders = {
    ...Object.fromEntries(COMMANDS.map((command) => [command, ask(command)])),
    "/automode away, and back": () => ask("/automode away")().then(ask("/automode back")),
    "/adlc-run, with one turn of the model": () => pi.turn([], "/adlc-run T1"),
  };
  const timings = await race(contenders, { rounds: 15, warmUp: 1 });
  const size = `${2000 * scale} files, ${100 * scale} tickets, ${1000 * scale} entries of evidence, ${20 * scale} calls, ${3 * scale} jobs`;
  printTimings(size, timings);

  // From the call's start to its end, so that the model's turn is left out.
  const act = (input: object) => async () => {
    const timeOf = (type: string) => pi.next((event) => event.type === type).then(() => performance.now());
    const times = Promise.all([timeOf("tool_execution_start"), timeOf("tool_execution_end")]);
    const { isError, text } = await pi.run(call("job", input));
    if (isError) throw new Error(text);
    const [startedAt, endedAt] = await times;
    return { ms: endedAt - startedAt };
  };
  const actions = {
    list: act({ action: "list" }),
    log: act({ action: "log", id: 1 }),
    "wait, with no time to wait": act({ action: "wait", id: 1, until: "ready", timeout: 0 }),
    async stop() {
      const id = jobNumber((await pi.run(bash("sleep 120 &"))).text);
      return act({ action: "stop", id })();
    },
  };
  printTimings("The job tool, at the same size", await race(actions, { rounds: 15, warmUp: 1 }));
}
