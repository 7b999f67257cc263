// What the launcher adds to Pi's start, with every feature loaded, and what its own commands cost.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { LAUNCHER, runIn, TICKET_FILES } from "../../test/support/launcher.ts";
import { PI } from "../../test/support/pi.ts";
import { createSandbox } from "../../test/support/sandbox.ts";
import { bash, serveModel } from "../../test/support/scripted-model.ts";
import { checkTarget, printTimings, race } from "../measure.ts";

using sandbox = createSandbox();
await using model = await serveModel(sandbox);

async function node(args: string[], input = "") {
  const { exitCode, stderr } = await runIn(sandbox, [process.execPath, ...args], { input });
  if (exitCode !== 0) throw new Error(`${args.join(" ")} failed: ${stderr}`);
}

/** Until the footer, which names the model, reaches a terminal. */
async function firstFrame(program: string) {
  const startedAt = performance.now();
  const command = `stty cols 120 rows 40; exec "${process.execPath}" "${program}"`;
  const terminal = spawn("script", ["-qec", command, "/dev/null"], {
    cwd: sandbox.workspace,
    env: sandbox.env,
    timeout: 30_000,
  });
  const closed = once(terminal, "close");
  let screen = "";
  let ms: number | undefined;
  terminal.stdout.on("data", (chunk) => {
    screen += chunk;
    if (ms !== undefined || !/\bscript\b/.test(screen)) return;
    ms = performance.now() - startedAt;
    terminal.stdin.end("\x04");
  });
  await closed;
  if (ms === undefined) throw new Error(`No frame was drawn: ${screen}`);
  return { ms };
}

const WORK = {
  "First frame": firstFrame,
  "A -p run": (program: string) => node([program, "-p", "Go."]),
  "A -p run with a shell command"(program: string) {
    model.steps.push(bash("ls"));
    return node([program, "-p", "Go."]);
  },
};

async function againstPi(setting: string) {
  for (const [work, attempt] of Object.entries(WORK)) {
    const contenders = { pi: () => attempt(PI), "pi-automode": () => attempt(LAUNCHER) };
    const timings = await race(contenders, { rounds: 7, warmUp: 1 });
    printTimings(`${work}, ${setting}`, timings);
    const atMost = work.endsWith("shell command") ? 1.05 : 1.15;
    checkTarget("time against stock Pi", timings["pi-automode"].median / timings.pi.median, { atMost });
  }
}

await againstPi("in a plain repository");

// This adds work that stock Pi does not do: reading git's state for the model, and recording the rails.
for (const [path, content] of Object.entries(TICKET_FILES)) sandbox.write(path, content);
Object.assign(sandbox.env, { ADLC_TICKET: "T1", PI_SOCIETY_CONTEXT_ROOTS: sandbox.home });
await againstPi("with an active ticket and the startup context");

const empty = sandbox.write("../empty.js", "");
const help = await race(
  { "bare Node": () => node([empty]), "--help": () => node([LAUNCHER, "--help"]) },
  { rounds: 31 },
);
printTimings("Usage", help);
checkTarget("time against bare Node", help["--help"].median / help["bare Node"].median, { atMost: 1.3 });

const requests = Array.from({ length: 10_000 }, (_, n) => JSON.stringify({ command: `grep -rn name${n} src | head` }));
const own = {
  "--check": () => node([LAUNCHER, "--check"]),
  "--explain, one command": () => node([LAUNCHER, "--explain", "npm test && git push"]),
  "--explain, 10,000 commands": () => node([LAUNCHER, "--explain", "-", "--json"], requests.join("\n")),
};
printTimings("The launcher's own commands", await race(own, { rounds: 3, warmUp: 1 }));
