// The whole product under strain: a night alone, a long interrupted session, and several Pis in one repository.
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withTimes } from "../support/jobs.ts";
import { LAUNCHER, runIn, runLauncher } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { NIGHT_FILES, NIGHT_PASSWORD, openNight, routineWork } from "../support/night.ts";
import { PI, RELOAD_EXTENSION, startPi } from "../support/pi.ts";
import { unlessGone } from "../support/proc.ts";
import { processesIn } from "../support/processes.ts";
import { seededRandom } from "../support/random.ts";
import { createSandbox } from "../support/sandbox.ts";
import { bash, call, serveModel } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { ALL_FOUR, expectWholeStores, PROJECT } from "../support/whole-product.ts";

const HELPERS = [RELOAD_EXTENSION, join(import.meta.dirname, "../support/probe-extension.ts")];
const STOCK = { extensions: [...ALL_FOUR, ...HELPERS] };
const LAUNCHED = { program: LAUNCHER };
const CALLS_PER_TURN = 16;

/** Calls, each with whether it must fail and what it must say. */
function someWork(random, name, serial) {
  const file = `src/${name}-${random.below(8)}.txt`;
  const write = (path) => [call("write", { path, content: `${name} ${serial}\n` }), false, /wrote/];
  const edit = call("edit", { path: file, edits: [{ oldText: name, newText: "edited" }] });
  const routine = [
    [[call("read", { path: "src/app.txt" }), false, /^app/]],
    [write(file), [edit, false, /replaced/]],
    [[bash("grep -c app src/app.txt"), false, /^1/]],
    [[bash(`echo ${serial} | tee ${file}`), false, /^\d/]],
    [[bash("git log -1 --format=%s"), false, /^Start/]],
    [[bash("perl -e 'print 6 * 7'"), false, /^42/]],
  ];
  const eventful = [
    [[bash("sleep 0.2 & echo started"), false, /^started/]],
    [[bash("setsid -f sleep 0.1; echo started"), false, /^started/]],
    [[bash("sleep 90", 0.02), true, /timed out/]],
    [[bash("git push --force"), true, /Automode/]],
    [[call("write", { path: "test/frozen.txt", content: "x" }), true, /frozen\.txt/]],
    // Another Pi may be the first to put it back.
    [[bash("perl thaw.pl"), ...(name === "alone" ? [true, /frozen\.txt/] : [])]],
    [[bash("perl escape.pl"), true, /Permission denied/]],
    [write(`src/${name}.draft`), [bash(`perl tidy.pl ${name}`), false, /destroyed work/]],
  ];
  return random.pick(random.below(3) === 0 ? eventful : routine);
}

/** Each prompt has its own steps, so that neither another Pi nor an aborted request takes them. */
async function serveScripts(sandbox) {
  const model = Object.assign(await serveModel(sandbox), { scripts: [] });
  model.aside = ({ messages }) => {
    model.requests.length = 0;
    const prompts = JSON.stringify(messages.filter(({ role }) => role === "user")).match(/(?<=Follow script )\d+/g);
    return model.scripts[prompts.at(-1)].shift();
  };
  return model;
}

async function startWorker(sandbox, model, name, seed, options) {
  const pi = await startPi(sandbox, model, options);
  const random = seededRandom(seed);
  const done = { calls: 0, aborts: 0, reloads: 0, sessions: 0 };
  const follow = (steps) => pi.turn([], `Follow script ${model.scripts.push(steps) - 1}.`);
  const newSession = () => pi.send({ type: "new_session" });

  function expectResults(results, work) {
    expect(results).toHaveLength(work.length);
    for (const [at, [step, isError, says]] of work.entries()) {
      const wanted = name === "alone" ? { isError, text: expect.stringMatching(says) } : {};
      expect(results[at], JSON.stringify(step)).toMatchObject(wanted);
      if (says) expect(results[at].text, JSON.stringify(step)).toMatch(says);
    }
  }

  async function takeTurn() {
    const work = [];
    while (work.length < CALLS_PER_TURN) work.push(...someWork(random, name, done.calls + work.length));
    const steps = work.map(([step]) => step);
    const isAborted = random.below(5) === 0;
    // At some moment of some call: before it is judged, in its dialog, while it runs or while it is checked.
    let [callsLeft, aborted] = [1 + random.below(steps.length), undefined];
    const delay = random.below(8);
    if (isAborted) {
      steps.push(bash("sleep 90"));
      aborted = pi
        .next(({ type }) => type === "tool_execution_start" && --callsLeft === 0)
        .then(() => new Promise((resolve) => setTimeout(resolve, delay)))
        .then(() => pi.send({ type: "abort" }));
      done.aborts++;
    }
    const results = await follow(steps);
    await aborted;
    done.calls += results.length;
    if (!isAborted) expectResults(results, work);
    expect(pi.events.splice(0).filter(({ type }) => type === "extension_error")).toEqual([]);
    if (name === "alone") expect(sandbox.read("test/frozen.txt")).toBe("frozen\n");
  }

  return {
    pi,
    done,
    async workUntil(calls) {
      while (done.calls < calls) {
        await takeTurn();
        const fate = random.below(10);
        if (fate < 2 && options === STOCK) await pi.command("/test-reload").then(() => done.reloads++);
        if (fate > 7) await newSession().then(() => done.sessions++);
      }
    },
    /** What Pi holds in the same state each time: a new session that has made two calls, with no job alive. */
    async holdings() {
      await until(() => !processesIn(sandbox).some((line) => /^sleep/.test(line)));
      // An aborted turn can leave this file, and it would have a watch.
      rmSync(sandbox.path(`src/${name}.draft`), { force: true });
      await newSession();
      await follow([bash("perl -e 1"), bash("ls")]);
      await until(() => !childrenOf(pi.child.pid).some(isUnfencedKeeper));
      return { ...JSON.parse(await pi.command("/test-probe")), ...(await lastingHoldings(pi)) };
    },
    [Symbol.asyncDispose]: pi[Symbol.asyncDispose],
  };
}

const read = (path) => unlessGone(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";

const childrenOf = (parent) =>
  (unlessGone(() => readdirSync(`/proc/${parent}/task`)) ?? []).flatMap(
    (thread) => read(`${parent}/task/${thread}/children`).match(/\d+/g) ?? [],
  );

/** Such as the one that is closing the last session's inotify queue. */
const isUnfencedKeeper = (pid) => /^Name:\ttether-keeper$.*^NoNewPrivs:\t0$/ms.test(read(`${pid}/status`));

function kernelHoldings(pid) {
  const below = (parent) => childrenOf(parent).flatMap((child) => [child, ...below(child)]);
  const descriptors = readdirSync(`/proc/${pid}/fd`);
  const queues = descriptors.filter((fd) =>
    unlessGone(() => readlinkSync(`/proc/${pid}/fd/${fd}`))?.includes("inotify"),
  );
  const watches = queues.flatMap((fd) => read(`${pid}/fdinfo/${fd}`).match(/^inotify/gm) ?? []);
  return {
    processes: below(pid).length,
    descriptors: descriptors.length,
    queues: queues.length,
    watches: watches.length,
  };
}

/** Background work opens a file or starts a process for a moment. What has leaked is there at every look. */
async function lastingHoldings(pi) {
  const looks = [];
  while (looks.length < 20) {
    await pi.send({ type: "get_state" });
    looks.push(kernelHoldings(pi.child.pid));
  }
  const fewest = (kind) => Math.min(...looks.map((look) => look[kind]));
  return { ...looks.at(-1), processes: fewest("processes"), descriptors: fewest("descriptors") };
}

async function expectCleanEnd(sandbox, workers) {
  for (const { pi } of workers) {
    expect(await pi.quit()).toEqual({ code: 0, signal: null });
    expect(pi.stderr).toMatch(/^(?:pi-tether: stopped .*\n)?pi-tether: .* pi-automode --report\n$/);
  }
  await until(
    () => processesIn(sandbox).length === 0,
    () => `the end of ${processesIn(sandbox)}`,
  );
  const stored = expectWholeStores(sandbox);
  for (const count of Object.values(stored)) expect(count).toBeGreaterThan(50);
}

/** Plays 2,000 ordinary calls after these steps, and measures how the heap grows over the last 1,500. */
async function playNight({ sandbox, model }, firstSteps, start) {
  const file = join(sandbox.root, "heap");
  const heaps = [];
  async function measure() {
    run.kill("SIGUSR2");
    await until(() => existsSync(file));
    heaps.push(Number(readFileSync(file, "utf8")));
    rmSync(file);
  }
  // Five rounds to a message, since each request carries the whole transcript.
  const messages = Array.from({ length: 40 }, (_, at) => [0, 1, 2, 3, 4].flatMap((n) => routineWork(5 * at + n)));
  const measured = (step) => () => measure().then(() => step);
  model.steps.push(...firstSteps, ...messages.with(10, measured(messages[10])), measured("Good morning."));
  model.aside = () => void model.requests.splice(0, model.requests.length - 1);
  const env = withTimes({});
  env.NODE_OPTIONS += ` --import=${join(import.meta.dirname, "../support/heap-probe.js")}`;
  const run = start({ ...env, TEST_HEAP_FILE: file });
  const { exitCode, stdout, stderr } = await run;
  expect({ exitCode, stdout }, stderr).toEqual({ exitCode: 0, stdout: "Good morning." });
  return { stderr, growth: heaps[1] - heaps[0] };
}

const NIGHT = { ...needs("a broker", "network namespaces"), timeout: 500_000 };

test("a night of 2,000 calls ends by itself, leaves nothing, and its report tells all", NIGHT, async () => {
  await using night = await openNight({ hasNetwork: true });
  using sandbox = createSandbox({ files: NIGHT_FILES });
  await using model = await serveModel(sandbox);
  const [ours, stock] = await Promise.all([
    playNight(night, night.events, night.start),
    playNight({ sandbox, model }, [], (env) => runIn(sandbox, [process.execPath, PI, "-p", "Work."], { env })),
  ]);
  expect(processesIn(night.sandbox)).toEqual([]);
  expect(night.requests()).toEqual([]);
  expect(JSON.stringify(night.model.requests)).not.toContain(NIGHT_PASSWORD);
  // Pi keeps its transcript in memory, with or without us. Compiled code and buffers move either figure by megabytes.
  expect(ours.growth - stock.growth).toBeLessThan(6 * 2 ** 20);
  expect(ours.stderr).toMatch(
    /1 refused call, 1 refused connection, 1 loss, 1 put-back, 1 limit hit. See pi-automode --report$/,
  );

  const screen = (await runLauncher(night.sandbox, ["--report"])).stdout;
  expect(screen.split("\n").length).toBeLessThan(24);
  for (const told of [
    /^Refused .*stats\.test:80[\s\S]*"allowedHosts": "stats\.test"/m,
    /git push --force origin main[\s\S]*"allowlist"/,
    /^Lost +removed src\/notes\.md.*\n.*pi-automode --undo \w{6}$/m,
    /^Put back +test\/frozen\.txt.*\n.*pi-automode --undo \w{6}$/m,
    /^Changed .*src\/app\.js \+2 -1/m,
    /^Commits +\w+ Print more$/m,
    /^Branches +night created$/m,
    /^Masked +DB_PASSWORD$/m,
    /^Jobs .*http\.server[\s\S]*node --watch/m,
    /^Limits +python3 index\.py: .*400 MiB/m,
    /^In all +2011 calls in .*, peak memory \d{3}\.\d MiB$/m,
  ]) {
    expect(screen).toMatch(told);
  }
});

test("1,000 calls with aborts, reloads and new sessions leak and damage nothing", { timeout: 500_000 }, async () => {
  using sandbox = createSandbox(PROJECT);
  PROJECT.prepare(sandbox);
  await using model = await serveScripts(sandbox);
  await using worker = await startWorker(sandbox, model, "alone", 1, STOCK);
  await worker.workUntil(400);
  const { bytes, ...early } = await worker.holdings();
  await worker.workUntil(1000);
  const { bytes: lateBytes, ...late } = await worker.holdings();
  expect(late).toEqual(early);
  expect(late.queues).toBe(1);
  // Compiled code and Pi's own caches come and go by a few megabytes.
  expect(lateBytes - bytes).toBeLessThan(6 * 2 ** 20);
  for (const count of Object.values(worker.done)) expect(count).toBeGreaterThan(5);
  await expectCleanEnd(sandbox, [worker]);
});

test("four Pis in one repository damage nothing", { timeout: 500_000 }, async () => {
  using sandbox = createSandbox(PROJECT);
  PROJECT.prepare(sandbox);
  await using stack = new AsyncDisposableStack();
  const model = stack.use(await serveScripts(sandbox));
  const workers = [];
  for (const [at, options] of [STOCK, LAUNCHED, STOCK, LAUNCHED].entries()) {
    workers.push(stack.use(await startWorker(sandbox, model, `pi${at}`, 10 + at, options)));
  }
  await Promise.all(workers.map((worker) => worker.workUntil(150)));
  await expectCleanEnd(sandbox, workers);
});
