// Calls that would hang: they become jobs, and the `job` tool deals with them.
import { once } from "node:events";
import { readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { awaitFile, job, jobNumber, withTimes } from "../support/jobs.ts";
import { LAUNCHER, runIn, runLauncher } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { extensionFlags, PI } from "../support/pi.ts";
import { createSandbox } from "../support/sandbox.ts";
import { bash, serveModel } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { until } from "../support/until.ts";

const SERVER = "python3 -u -m http.server 0 --bind 127.0.0.1";
const LIVES_A_MINUTE = "setTimeout(process.exit, 60000);";
const LISTENS = 'require("net").createServer().listen(0, "127.0.0.1").unref();';
const files = {
  "notify.js": `require("fs").watch(".", (_, name) => console.log("changed", name)); ${LIVES_A_MINUTE}`,
  "stat.js": `require("fs").watchFile("a", { interval: 100 }, () => {}); ${LIVES_A_MINUTE}`,
  "loop.py": 'import os, time\nprint("Watching a", flush=True)\nfor _ in range(600): os.listdir(); time.sleep(0.1)',
  "busy.js": `${LISTENS} setTimeout(() => { while (performance.now() < 2500); console.log("done"); }, 20);`,
  "naps.js": `${LISTENS} for (let n = 1; n < 7; n++) setTimeout(console.log, n * 400, n < 6 ? "." : "done");`,
  "socket.js": `require("net").createServer().listen(process.argv[2]); ${LIVES_A_MINUTE}`,
  "private.js": `require("net").createServer().listen(require("os").tmpdir() + "/ipc-" + process.pid).unref();
    setTimeout(console.log, 2500, "done");`,
  "slow.py": 'import time\nfor _ in range(25): time.sleep(0.1)\nprint("done")',
};

describe.each([
  ["the launcher", { program: LAUNCHER }],
  ["plain Pi", { extensions: ["supervisor"] }],
])("under %s", (_name, how) => {
  let session;
  beforeAll(async () => {
    session = await openSession({ ...how, files, env: withTimes({}) });
  });
  afterAll(() => session[Symbol.asyncDispose]());
  const sh = (command, timeout?) => session.pi.run(bash(command, timeout));
  const act = async (action, rest?) => (await session.pi.run(job(action, rest))).text;

  test("a server in the foreground becomes a job, and goes on serving", async () => {
    const { text, isError } = await sh(SERVER);
    const [, port] = /Serving HTTP on \S+ port (\d+)/.exec(text);
    expect([text, isError]).toEqual([expect.stringContaining(`not finished: it is listening on port ${port}.`), false]);
    const id = jobNumber(text);
    expect(await act("list")).toContain(`listening on ${port}`);
    expect(await act("wait", { until: "Serving" })).toMatch(/^\(no new output\)\n.*output that you have seen/);
    expect((await fetch(`http://127.0.0.1:${port}/slow.py`)).status).toBe(200);
    expect(await act("wait", { id, until: "GET /slow.py" })).toMatch(/^127.*GET \/slow.py.*\n\[The text has appeared/);
    expect(await act("wait", { id, until: "GET /slow.py", timeout: 0.1 })).toMatch(/^\(no new output\)\n.*timed out/);
    expect(await act("log", { id })).toMatch(/^Serving HTTP.*\n.*GET \/slow.py/);
    expect(await act("stop", { id })).toMatch(/^\(no new output\)\n\[Job \d+ \(python3.*\) was stopped\.\]$/);
    await expect(fetch(`http://127.0.0.1:${port}/`)).rejects.toThrow();
    expect((await sh("echo next")).text).toBe("next\n");
  });

  test.each(["node notify.js", "node stat.js --watch", "python3 loop.py"])("`%s` becomes a job", async (command) => {
    expect((await sh(command)).text).toContain("has not finished: it is waiting for file changes.");
    expect(await act("stop")).toContain("was stopped");
  });

  test("a server on a unix socket becomes a job", async () => {
    expect((await sh("node socket.js app.sock")).text).toContain("not finished: it is listening on app.sock.");
    expect(await act("stop")).toContain("was stopped");
  });

  test.each(["sleep 2.5; echo done # watch", "node private.js", "node busy.js", "node naps.js", "python3 slow.py"])(
    "`%s` returns as usual",
    async (command) => expect((await sh(command)).text).toMatch(/^(\.\n)*done\n$/),
  );

  test("a script that pauses beside its server, and a call with a timeout, run to their end", async () => {
    expect((await sh(`${SERVER} >/dev/null & sleep 2; sleep 0.4; kill $!; wait; echo done`)).text).toBe("done\n");
    expect((await sh(SERVER, 2.5)).text).toContain("Command timed out after 2.5 seconds");
  });

  test("a crash is told once, with the next result", async () => {
    const id = jobNumber((await sh(`(${awaitFile("crash")}; seq 30; echo boom; exit 7) &`)).text);
    session.sandbox.write("crash", "");
    await until(() => session.pi.status.jobs === undefined);
    expect((await sh("echo next")).text).toBe("next\n");
    const told = JSON.stringify(session.model.requests.at(-1)).match(/ended with exit code 7.*?boom/g);
    expect(told).toEqual([expect.stringMatching(/Its last lines:.*output is left out\]\\n22\\n/)]);
    expect(await act("list")).toMatch(new RegExp(`Job ${id} .* ended with exit code 7`));
  });

  test("within a run an end comes with the next result, unless that result is about the job", async () => {
    const hasEnded = (name, step) => async () => {
      session.sandbox.write(name, "");
      await until(() => session.pi.status.jobs === undefined);
      return step;
    };
    const [, next, , waited, last] = await session.pi.turn([
      bash(`(${awaitFile("one")}; echo first) &`),
      hasEnded("one", bash("echo next")),
      bash(`(${awaitFile("two")}; seq 2000000; exit 3) &`),
      hasEnded("two", job("wait", { until: "never" })),
      bash("echo last"),
    ]);
    expect(next.text).toMatch(/^next\n\n\[Job \d+ .* ended with exit code 0\. Its last lines:\nfirst\n\]$/);
    expect(waited.text).toMatch(
      /^\[earlier output is left out\]\n(\d+\n){199}2000000\n\[The text did not.*code 3\.\]$/,
    );
    expect(last.text).toBe("last\n");
  });

  test("the user's jobs are out of the tool's reach, and a wait can be aborted", async () => {
    const { pi } = session;
    const users = jobNumber((await pi.send({ type: "bash", command: "sleep 61 &" })).data.output);
    for (const action of ["log", "wait", "stop"]) expect(await act(action, { id: users })).toContain("You have no job");
    expect(await act("list")).not.toContain("sleep 61");
    await sh("sleep 62 &");
    expect(await act("wait", { timeout: -1 })).toContain("timeout must be");
    const started = pi.next(({ type }) => type === "tool_execution_start");
    const waiting = act("wait", { timeout: 1e12 });
    await started;
    await pi.send({ type: "abort" });
    expect(await waiting).toMatch(/aborted/);
    expect(await pi.command("/jobs stop all")).toMatch(/^Job \d+ was stopped.\nJob \d+ was stopped.$/);
    expect(pi.dialogs).toEqual([]);
  });
});

test("any other call becomes a job in the end, and its exit code is not lost", async () => {
  await using session = await openSession({ extensions: ["supervisor"], env: withTimes({ longestCallMs: 1000 }) });
  const { text } = await session.pi.run(bash(`echo early; ${awaitFile("go")}; echo late; exit 4`));
  expect(text).toMatch(/^early\n\[The command has not finished: it has run for 1s\. Job 1 /);
  const [, waited] = await session.pi.turn([bash("touch go"), job("wait")]);
  expect(waited.text).toMatch(/^late\n\[Job 1 .* ended with exit code 4\.\]$/);
});

test("a -p run waits for a job that still works, but not for a server, and tells what it cut off", async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  model.steps.push(bash("sleep 90"), bash(SERVER), bash("sleep 2; echo built > built; exit 5"));
  const env = withTimes({ longestCallMs: 500, longestWaitMs: 5000 });
  const { stdout, stderr, exitCode } = await runLauncher(sandbox, ["-p", "Go."], { env });
  expect([stdout, exitCode, sandbox.read("built")]).toEqual(["Done.", 0, "built\n"]);
  expect(stderr).toContain("pi-tether: Job 1 (sleep 90) was cut off by the end of the run");
  expect(stderr).toMatch(/pi-tether: Job 3 .* ended with exit code 5\./);
  expect(stderr).toMatch(/pi-tether: stopped job 2 \(python3/);
});

test("64 MiB of a call's output is kept: its start and its end", async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  model.steps.push(bash("echo first; yes $(printf %0999d 0) | head -c 100000000; echo last"));
  await runIn(sandbox, [process.execPath, PI, "-p", ...extensionFlags(["supervisor"]), "Go."]);
  const result = model.requests.at(-1).messages.at(-1).content;
  const [, path] = /Full output: (\S+)\]/.exec(result);
  const [{ size }, kept] = [statSync(path), readFileSync(path, "latin1")];
  rmSync(path);
  expect(result).toMatch(/\nlast\n\[The output was 95\.4 MiB\./);
  expect(size / 2 ** 20).toSatisfy((mb) => mb > 63 && mb <= 64);
  expect([kept.startsWith("first\n"), kept.includes("MiB of output is left out here]")]).toEqual([true, true]);
});

describe("editors, pagers and prompts", () => {
  let session;
  const hangs = "sleep 90;:";
  beforeAll(async () => {
    const env = { ...withTimes({}), GIT_EDITOR: hangs, VISUAL: hangs, EDITOR: hangs, PAGER: hangs, DISPLAY: ":99" };
    session = await openSession({ extensions: ["supervisor"], files: { a: "a\n" }, env });
    for (const name of ["core.editor", "sequence.editor", "core.pager"])
      session.sandbox.git("config", "--global", name, hangs);
  });
  afterAll(() => session[Symbol.asyncDispose]());
  const sh = async (command) => (await session.pi.run(bash(command))).text;
  const SUBJECT = "git log -1 --format=%s";

  test("git takes the default, and says how to do without", async () => {
    expect(await sh(`git commit -q --amend && ${SUBJECT}`)).toMatch(/^\[No editor opens here.* -m .*\]\nStart\n$/);
    await sh("git checkout -qb side; echo side > a; git commit -qam Side; git checkout -q main");
    await sh("echo main > a; git commit -qam Main; git checkout -q side; git rebase main");
    expect(await sh(`git add a && git rebase --continue && git rebase -i main && ${SUBJECT}`)).toMatch(/\nSide\n$/);
    expect(await sh(`git checkout -q main; git merge -q --no-ff --edit side && ${SUBJECT}`)).toMatch(/\nMerge.*'side'/);
  });

  test.each([
    ["GIT_EDITOR='echo One >' git commit -q --amend", "One"],
    ["git -c core.editor='echo Two >' commit -q --amend", "Two"],
    ["EDITOR='echo Three >' git commit -q --amend", "Three"],
    ["git commit -q --allow-empty -m Four; GIT_EDITOR='sed -i s/^pick/drop/' git rebase -qi HEAD~", "Three"],
    ["git commit -q --allow-empty -m Five; git -c sequence.editor='sed -i s/^pick/drop/' rebase -qi HEAD~", "Three"],
  ])("an editor that the command names is used: %s", async (command, subject) => {
    expect(await sh(`${command} && ${SUBJECT}`)).toBe(`${subject}\n`);
  });

  test("other editors fail, and pagers print", needs("vim", "script"), async () => {
    expect(await sh("npm config edit")).toContain("[No editor opens here.");
    expect(await sh("vim -c 'sleep 60' a")).toContain("it seems to wait for a person");
    await session.pi.run(job("stop"));
    expect(await sh("script -qec 'git log --format=%s' /dev/null")).toContain("Start");
    expect(await sh("read answer < /dev/tty")).toContain("[There is no terminal here");
  });

  test("vim fails once it waits for a key, and is left alone while it follows a script", needs("vim"), async () => {
    await using own = await openSession({ extensions: ["supervisor"], files: { a: "one\n" } });
    const [waiting, scripted, jobs] = await own.pi.turn([
      bash("vi a"),
      bash("vim -c 'silent !sleep 1.5' -c 'sleep 1500m' -c s/one/two/ -c wq a > /dev/null"),
      job("list"),
    ]);
    expect(waiting).toMatchObject({ isError: true, text: expect.stringContaining("[No editor opens here.") });
    expect([scripted.isError, own.sandbox.read("a"), jobs.text]).toEqual([false, "two\n", "No jobs."]);
    expect(own.sandbox.git("status", "--short")).toBe(" M a\n");
  });

  test("git does not ask for a password, but a credential helper or an askpass still gives one", async () => {
    const logins = [];
    const server = createServer(({ headers }, response) => {
      if (headers.authorization) logins.push(atob(headers.authorization.slice(6)));
      response.writeHead(401, { "www-authenticate": "Basic" }).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    await using _server = server;
    const remote = `ls-remote http://127.0.0.1:${server.address().port}/r`;
    expect(await sh(`git ${remote}`)).toMatch(/terminal prompts disabled\n\[There is no terminal here/);
    await sh(`git -c credential.helper='!echo username=u; echo password=p;:' ${remote}`);
    const askpass = session.sandbox.write("../askpass", "#!/bin/sh\necho mine", 0o755);
    await using own = await openSession({ extensions: ["supervisor"], env: { SSH_ASKPASS: askpass, DISPLAY: ":99" } });
    await own.pi.run(bash(`git ${remote}`));
    expect([...new Set(logins)]).toEqual(["u:p", "mine:mine"]);

    const window = session.sandbox.write("../my-askpass", "#!/bin/sh\nsleep 90", 0o755);
    expect(await sh(`GIT_ASKPASS=${window} git ${remote}`)).toContain("it seems to wait for a person");
    await session.pi.run(job("stop"));
  });

  test("ssh and gpg do not wait for a passphrase", needs("ssh-keygen", "gpg", "pinentry"), async () => {
    expect(await sh("ssh-keygen -q -t ed25519 -N phrase-of-test -f key; ssh-keygen -y -f key")).toContain(
      "[There is no terminal here",
    );
    const gpg = "export GNUPGHOME=$(mktemp -d); trap 'gpgconf --kill gpg-agent; rm -rf $GNUPGHOME' EXIT";
    expect(await sh(`${gpg}; DISPLAY= timeout 20 gpg -c a`)).toMatch(
      /\[There is no terminal here.*exited with code 2/s,
    );
  });

  test("the user's own commands keep their editor", async () => {
    expect((await session.pi.send({ type: "bash", command: "echo $EDITOR" })).data.output).toBe(`${hangs}\n`);
  });
});
