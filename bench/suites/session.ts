// A whole scripted run of 200 calls, from Pi's start to its exit, with everything on, on stock Pi and with pi-sandbox.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { LAUNCHER, TICKET_FILES } from "../../test/support/launcher.ts";
import { PI, type PiOptions, startPi } from "../../test/support/pi.ts";
import { repository } from "../../test/support/sandbox.ts";
import { bash, call, serveModel } from "../../test/support/scripted-model.ts";
import { checkTarget, printTimings, race } from "../measure.ts";
import { createRepository, nameOf } from "../repository.ts";

const SIZES = process.argv[2] ? [Number(process.argv[2])] : [200, 20_000];
const ROUNDS = Number(process.argv[3] ?? 9);
const PROMPTS = 10;
/** Its run is long and steady, so it takes fewer. */
const PEER_ROUNDS = 3;
const PEER = process.env.PI_SANDBOX ?? join(repository, "node_modules/pi-sandbox");
const FILES = { ...TICKET_FILES, "check.js": 'require("node:assert").ok(require("node:fs").existsSync("src"));\n' };

/** Twenty calls for one prompt: six reads, four edits, two writes and eight commands. */
function task(index: number) {
  const [file, ...others] = [0, 1, 2, 3].map((offset) => nameOf(index * 4 + offset));
  const added = `src/added/feature${index}.ts`;
  const read = (path: string) => call("read", { path });
  const edit = (oldText: string, newText: string) => call("edit", { path: added, edits: [{ oldText, newText }] });
  return [
    bash("git status --short"),
    bash("ls src/0/0 | head -20"),
    bash(`grep -rn "value = ${index};" src/0/0 | head -5`),
    ...[file, ...others].map(read),
    call("write", { path: added, content: "const one = 1;\nconst two = 2;\nconst three = 3;\nconst four = 4;\n" }),
    edit("one", "first"),
    edit("two", "second"),
    bash("node check.js"),
    read(added),
    edit("three", "third"),
    edit("four", "fourth"),
    call("write", { path: file, content: `export * from "../../added/feature${index}.ts";\n` }),
    bash(`mkdir -p src/notes && wc -l ${added} > src/notes/size${index}.txt`),
    bash(`sed -n 1,5p ${others[0]}`),
    bash("node check.js 2>&1 | tail -5"),
    read(file),
    bash(`git diff --stat -- ${file}`),
  ];
}

const hasPeer = existsSync(PEER);
if (!hasPeer)
  console.log("To compare, install bubblewrap, socat, ripgrep and pi-sandbox. PI_SANDBOX names its folder.");

for (const size of SIZES) {
  using sandbox = createRepository(size, FILES);
  await using model = await serveModel(sandbox);
  Object.assign(sandbox.env, { ADLC_TICKET: "T1", PI_SOCIETY_CONTEXT_ROOTS: sandbox.home });

  const wholeRun = (options: PiOptions) => async () => {
    sandbox.git("checkout", "-q", "src");
    sandbox.git("clean", "-qfd", "src");
    model.requests.length = 0;
    const startedAt = performance.now();
    await using pi = await startPi(sandbox, model, options);
    // Where it cannot confine commands, pi-sandbox only warns and runs them as stock Pi does.
    if (options.extensions && !pi.status.sandbox) throw new Error(`pi-sandbox is not on: ${pi.notices.join(" ")}`);
    for (let index = 0; index < PROMPTS; index++) {
      const results = await pi.turn(task(index));
      const failure = results.find(({ isError }) => isError)?.text;
      if (failure || results.length !== 20)
        throw new Error(`${JSON.stringify(options)} did not do the work: ${failure}`);
    }
    await pi.quit();
    return { ms: performance.now() - startedAt };
  };

  const work = `200 calls in a repository of ${size.toLocaleString("en")} files`;
  const ours = wholeRun({ program: LAUNCHER });
  // The first run of each fills its compile cache.
  const timings = await race({ pi: wholeRun({ program: PI }), "pi-automode": ours }, { rounds: ROUNDS, warmUp: 1 });
  printTimings(work, timings);
  checkTarget("time against stock Pi", timings["pi-automode"].median / timings.pi.median, { atMost: 1 });
  if (!hasPeer) continue;

  const contenders = { "pi with pi-sandbox": wholeRun({ extensions: [PEER] }), "pi-automode": ours };
  const beside = await race(contenders, { rounds: Math.min(ROUNDS, PEER_ROUNDS), warmUp: 0 });
  printTimings(work, beside);
  checkTarget("faster than pi-sandbox", beside["pi with pi-sandbox"].median / beside["pi-automode"].median, {
    atLeast: 4,
  });
}
