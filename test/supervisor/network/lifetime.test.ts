import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { census } from "../../../src/index.ts";
import { ADDRESSES } from "../../support/network.ts";
import { layTripwire } from "../../support/tripwire.ts";
import { until } from "../../support/until.ts";
import { needsNetwork, python, startNetworkHost } from "./support.ts";

const never = { decide: () => new Promise(() => {}) };
const hasGone = (pid: number) => census({ tree: pid }).members.every(({ state }) => state === "Z");
const connectTo = (host: string, port = 80) => `attempt(lambda: socket.create_connection(("${host}", ${port})))`;

/** Threads that use an allowed host and try a refused address, until `ending` holds. Prints the last errors. */
const underLoad = (ending: string) =>
  python(`
import threading
def work():
    while True:
        errors = []
        for host, port in [("203.0.113.99", 8080), ("${ADDRESSES.server}", 3306)]:
            try:
                with socket.create_connection((host, port)) as connection: connection.recv(99)
            except OSError as error: errors.append(errno.errorcode[error.errno])
        try: socket.socket(AF_INET, SOCK_DGRAM).sendto(b"leak", ("${ADDRESSES.server}", 9999))
        except OSError: pass
        if ${ending}: return
threads = [threading.Thread(target=work) for _ in range(8)]
for thread in threads: thread.start()
for thread in threads: thread.join()`);
const LOAD_LIMIT = { allowedHosts: [ADDRESSES.server] };
const ALLOWED_CONNECTION = `connect ${ADDRESSES.server} 3306`;

describe("a command that waits for an answer", needsNetwork("python3", "curl"), () => {
  test("holds up no other call, and keeps its own decider", async () => {
    await using host = await startNetworkHost();
    const answer = Promise.withResolvers();
    const waiting = host.start("(setsid curl -sS other.test &) | cat", { decide: () => answer.promise });
    await waiting.asks();
    const other = await host.run("chmod 700 . && curl -sS localhost && curl -s other.test", { decide: () => "refuse" });
    expect(other).toMatchObject({ ok: false, output: "hello from localhost", requests: [{ host: "other.test" }] });
    expect(host.brokers()).toHaveLength(1);
    answer.resolve("allow");
    expect(await waiting.settled).toMatchObject({
      output: "hello from other.test",
      requests: [{ host: "other.test" }],
    });
  });

  test.each([
    ["the decider", "", connectTo("other.test")],
    [
      "a server whose backlog is full",
      `server = socket.create_server(("127.0.0.1", 0), backlog=0)
first = socket.create_connection(server.getsockname())`,
      "socket.create_connection(server.getsockname())",
    ],
  ])("for %s can still handle TERM", async (_what, setup, wait) => {
    await using host = await startNetworkHost();
    const handler = `import signal, time\nsignal.signal(signal.SIGTERM, lambda *_: (print("handled", flush=True), os._exit(0)))`;
    const job = host.start(
      `exec ${python(`${handler}\n${setup}\nprint(os.getpid(), flush=True)\n${wait}\ntime.sleep(60)`)}`,
      never,
      { graceMs: 60_000 },
    );
    await job.prints("\n");
    const sleepsInCall = () =>
      readFileSync(`/proc/${Number.parseInt(job.seen.output, 10)}/wchan`, "utf8").includes("seccomp");
    await until(() => sleepsInCall() && (job.seen.requests.length > 0 || setup.includes("backlog")));
    const { output, wasAborted, requests, refusals } = await job.stop();
    expect(output).toContain("handled");
    expect([wasAborted, refusals]).toEqual([requests.length > 0, []]);
  });

  test("keeps its decider and its fence however many others come, and the fence goes afterwards", async () => {
    await using host = await startNetworkHost();
    const job = host.start("echo up; until [ -e go ]; do sleep 0.02; done; curl -sS other.test", {
      decide: () => "allow",
    });
    await job.prints("up");
    const [first] = host.brokers();
    for (let fence = 0; fence < 9; fence++) await host.run("true", {}, { writable: [host.sandbox.path(`${fence}`)] });
    host.sandbox.write("go", "");
    expect((await job.settled).lines).toEqual(["up", "hello from other.test"]);
    await host.run("true", {}, { writable: [host.sandbox.path("one more")] });
    await until(() => !existsSync(`/proc/${first.pid}`));
  });
});

describe("a connect that waits for a full backlog", needsNetwork("python3"), () => {
  // libc's connect, since Python's hides EINTR.
  const connectAndBeSignalled = (setup: string) =>
    python(`
import ctypes, signal, struct, threading
server = socket.create_server(("127.0.0.1", 0), backlog=0)
first = socket.create_connection(server.getsockname())
second = socket.socket()
handled, report_handled = os.pipe()
os.set_blocking(report_handled, False)
signal.set_wakeup_fd(report_handled)
for number in (signal.SIGTERM, signal.SIGALRM): signal.signal(number, lambda *_: None)
def signal_once_waiting(number, then=lambda: None):
    caller = os.getpid()
    if os.fork(): return
    syn_sent = f":{server.getsockname()[1]:04X} 02 "
    while syn_sent not in open("/proc/net/tcp").read(): pass
    os.kill(caller, number)
    then()
    os._exit(0)
${setup}
address = struct.pack("=H", AF_INET) + struct.pack("!H4B8x", server.getsockname()[1], 127, 0, 0, 1)
failed = ctypes.CDLL(None, use_errno=True).connect(second.fileno(), address, len(address))
print(errno.errorcode[ctypes.get_errno()] if failed else "ok")`);

  const connect = async (host, setup: string) =>
    (await host.run(`timeout -s KILL 20 ${connectAndBeSignalled(setup)}`)).lines;

  test.each([
    [
      "a handler that asks for a restart, if the socket has a timeout",
      `second.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 8, 0))
signal.siginterrupt(signal.SIGALRM, False)
signal_once_waiting(signal.SIGALRM)`,
    ],
    ["TERM from inside the fence", "signal_once_waiting(signal.SIGTERM)"],
    ["an alarm", "signal_once_waiting(signal.SIGALRM)"],
    [
      "TERM, beside another thread",
      `signal_once_waiting(signal.SIGTERM)
threading.Thread(target=threading.Event().wait, daemon=True).start()`,
    ],
  ])("is interrupted by %s", async (_what, setup) => {
    await using host = await startNetworkHost();
    expect(await connect(host, setup)).toEqual(["EINTR"]);
  });

  test("goes on after a handler that asks for a restart", async () => {
    await using host = await startNetworkHost();
    const setup = `signal.siginterrupt(signal.SIGALRM, False)
signal_once_waiting(signal.SIGALRM, then=lambda: (os.read(handled, 1), server.accept()))`;
    expect(await connect(host, setup)).toEqual(["ok"]);
  });

  test("is left alone by a signal that it blocks", async () => {
    await using host = await startNetworkHost();
    const setup = `signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
signal_once_waiting(signal.SIGTERM, then=server.accept)`;
    expect(await connect(host, setup)).toEqual(["ok"]);
  });
});

describe("the broker", needsNetwork("python3", "curl"), () => {
  test("lets nothing out when it is killed under load, and the next command gets a new one", async () => {
    await using host = await startNetworkHost();
    const job = host.start(underLoad(`errors == ["ENOSYS", "ENOSYS"]`), LOAD_LIMIT);
    const waiting = host.start(python(connectTo("other.test")), never);
    await waiting.asks();
    await until(() => host.network.seen().length > 100);
    const [broker] = host.brokers();
    const below = census({ tree: broker.pid }).members;
    process.kill(broker.pid, "SIGKILL");
    expect(await job.settled).toMatchObject({ ok: true, cleanup: "settled" });
    expect(await waiting.settled).toMatchObject({ lines: ["ENOSYS"], wasAborted: true });
    await until(() => below.every(({ pid }) => hasGone(pid)));
    expect(new Set(host.network.seen())).toEqual(new Set([ALLOWED_CONNECTION]));
    expect(await host.run("curl -sS allowed.test", { allowedHosts: ["allowed.test"] })).toMatchObject({ ok: true });
  });

  test("ends with all its commands when the host, and so the gateway, is killed under load", async () => {
    await using host = await startNetworkHost();
    host.start(underLoad("False"), LOAD_LIMIT);
    await host.start(python(connectTo("other.test")), never).asks();
    await until(() => host.network.seen().length > 100);
    const below = census({ tree: host.brokers()[0].pid }).members;
    host.child.kill("SIGKILL");
    await until(() => below.every(({ pid }) => hasGone(pid)));
    expect(new Set(host.network.seen())).toEqual(new Set([ALLOWED_CONNECTION]));
  });

  test("outlives the host while a kept job runs, which keeps loopback and nothing more", async () => {
    await using host = await startNetworkHost();
    using tripwire = layTripwire(host.sandbox.workspace);
    const steps = [
      connectTo("other.test"),
      connectTo("127.0.0.1"),
      connectTo(ADDRESSES.server),
      `attempt(lambda: os.chmod(".", 0o700))`,
    ];
    const job = host.start(tripwire.arm(`exec >&9; ${python(steps.join("\n"))}`), { ...never, ...LOAD_LIMIT });
    job.release();
    await job.asks();
    const [broker] = host.brokers();
    host.exit();
    await tripwire.released();
    expect(tripwire.heard()).toBe("EACCES\nok\nEACCES\nok\n");
    await until(() => hasGone(broker.pid));
  });

  test("is woken when it has been stopped, and wakes the fenced parent", async () => {
    await using host = await startNetworkHost();
    await host.run("true");
    for (const { pid, state } of census({ tree: host.brokers()[0].pid }).members.slice(0, 2)) {
      if (state !== "Z") process.kill(pid, "SIGSTOP");
    }
    expect(await host.run("curl -sS localhost")).toMatchObject({ output: "hello from localhost" });
  });
});
