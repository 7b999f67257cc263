// Whole runs of our two programs, in a project of the usual size and in one of ten times that.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { appendEvidence } from "../../src/adlc/evidence/append.ts";
import { shardName, storedForm } from "../../src/adlc/tickets/ticket.ts";
import { LAUNCHER, runIn } from "../../test/support/launcher.ts";
import { startPi } from "../../test/support/pi.ts";
import { repository } from "../../test/support/sandbox.ts";
import { bash, serveModel } from "../../test/support/scripted-model.ts";
import { printTimings, race } from "../measure.ts";
import { createRepository, nameOf } from "../repository.ts";

const ADLC = join(repository, "bin/pi-adlc.js");

for (const scale of [1, 10]) {
  using sandbox = createRepository(2000 * scale, { "test/a.js": "1\n" });
  const run =
    (program: string, ...args: string[]) =>
    async () => {
      const { exitCode, stdout, stderr } = await runIn(sandbox, [process.execPath, program, ...args]);
      if (exitCode !== 0) throw new Error(`${args.join(" ")} failed: ${stdout}${stderr}`);
    };
  const adlc = (line: string) => run(ADLC, ...line.split(" "));
  const commit = () => [sandbox.git("add", "-A"), sandbox.git("-c", "gc.auto=0", "commit", "-qm", "More")];
  const writeTicket = (id: string, testCommand: string, rails: string[]) =>
    sandbox.write(
      `.adlc/tickets/${shardName(id)}`,
      storedForm({ id, title: "Work", body: "Words. ".repeat(100), scope: ["src/**"], rails, testCommand }),
    );

  await adlc("init")();
  for (let number = 0; number < 100 * scale; number++) writeTicket(`T${number}`, "true", ["test/a.js"]);
  const notes = Array.from({ length: 1000 * scale }, () => ({ gate: "note", ticket: "T1" }));
  await appendEvidence(sandbox.path(".adlc"), notes);
  commit();
  sandbox.git("switch", "-qc", "work");
  writeTicket("NEW", "false", ["test/new.js"]);
  sandbox.write("test/new.js", "1\n");
  commit();

  await using model = await serveModel(sandbox);
  await using pi = await startPi(sandbox, model, { program: LAUNCHER });
  await pi.turn(Array.from({ length: 20 * scale }, (_, n) => bash(`echo ${n} >> ${nameOf(n % 4)}`)));
  await pi.quit();

  const key = sandbox.path("../key");
  const timings = await race(
    {
      "bare Node": run(sandbox.write("../empty.js", "")),
      "--report": run(LAUNCHER, "--report"),
      "--report --diff": run(LAUNCHER, "--report", "--diff"),
      "--undo, to its list": run(LAUNCHER, "--undo"),
      status: adlc("status --ticket T1"),
      "ticket doctor": adlc("ticket doctor"),
      "ticket freeze": adlc("ticket freeze NEW"),
      "rails-red": adlc("rails-red --ticket NEW"),
      "p4-build": adlc("p4-build --ticket T1"),
      "gate-manifest verify": adlc("gate-manifest verify"),
      "gate-manifest attest": adlc("gate-manifest attest --ticket T1"),
      "gate-manifest generate-key": () => adlc(`gate-manifest generate-key --output ${key}`)().then(() => rmSync(key)),
      "rails-guard-ci": adlc("rails-guard-ci --base main"),
    },
    { rounds: 7, warmUp: 1 },
  );
  const size = `${2000 * scale} files, ${100 * scale} tickets, ${1000 * scale} entries of evidence, ${20 * scale} calls`;
  printTimings(size, timings);
}
