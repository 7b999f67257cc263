import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { census } from "../../../src/index.ts";
import { needs } from "../../support/needs.ts";
import { createNetwork } from "../../support/network.ts";
import { createSandbox, repository } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

export const needsNetwork = (...programs: string[]) => needs("a broker", "network namespaces", ...programs);

export const fixture = (name: string) => join(import.meta.dirname, "../fixtures", name);

/** Starts some Python with the usual modules. `attempt` prints "ok" or the errno's name. */
export const python = (code: string) => `python3 -S - <<'PYTHON'
import errno, os, socket, sys
from socket import AF_INET, AF_INET6, AF_UNIX, SOCK_DGRAM
def attempt(step):
    try: step(); print("ok", flush=True)
    except OSError as error: print(errno.errorcode.get(error.errno, error), flush=True)
${code}
PYTHON`;

/** A network, a workspace, and a host of the library inside both. Use with `await using`. */
export async function startNetworkHost({ hostEnv = {}, ...networkOptions } = {}) {
  const network = await createNetwork(networkOptions);
  const sandbox = createSandbox({ git: false });
  const env = { ...sandbox.env, ...network.trust, ...hostEnv };
  const { LD_PRELOAD, ASAN_OPTIONS } = process.env;
  const [file, ...args] = [
    ...network.wrapper(),
    process.execPath,
    fixture("network-host.js"),
    join(repository, "dist/index.js"),
  ];
  const child = spawn(file, args, {
    env: { ...env, LD_PRELOAD, ASAN_OPTIONS },
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const exited = once(child, "exit");
  await once(child, "message");
  const tell = (message) => child.connected && child.send(message);
  const listeners = [];
  child.on("message", (message) => listeners[message.id](message));

  /** `limit` is the fence's `network`, or null for no fence. */
  function start(script: string, limit = {}, { writable = [sandbox.workspace], ...options } = {}) {
    const { decide, ...lists } = limit ?? {};
    const settled = Promise.withResolvers();
    const id = listeners.length;
    const seen = { output: "", requests: [], refusals: [], wasAborted: false };
    const answer = (question, request) =>
      Promise.try(decide, request).then(
        (decision) => tell({ verb: "answer", question, decision }),
        () => tell({ verb: "throw", question }),
      );
    listeners.push(({ output = "", request, question, refusal, aborted, result }) => {
      seen.output += output;
      seen.wasAborted ||= Boolean(aborted);
      if (refusal) seen.refusals.push(refusal);
      if (request) seen.requests.push(request);
      if (request) void answer(question, request);
      if (result) settled.resolve({ ...result, ...seen, lines: seen.output.trim().split("\n") });
    });
    void exited.then(() => settled.resolve({ ...seen, failure: "the host has ended" }));
    const fence = limit ? { writable, network: lists } : undefined;
    tell({
      verb: "launch",
      id,
      script,
      asks: Boolean(decide),
      options: { cwd: sandbox.workspace, env, fence, ...options },
    });
    return {
      seen,
      settled: settled.promise,
      prints: (text: string) =>
        until(
          () => seen.output.includes(text),
          () => `"${text}" in ${seen.output}`,
        ),
      asks: () => until(() => seen.requests.length > 0),
      release: () => tell({ verb: "release", id }),
      stop() {
        tell({ verb: "stop", id });
        return settled.promise;
      },
    };
  }

  return {
    network,
    sandbox,
    child,
    exited,
    start,
    run: (...parameters: Parameters<typeof start>) => start(...parameters).settled,
    exit: () => tell({ verb: "exit" }),
    brokers: () => census({ tree: child.pid }).members.filter(({ name }) => name === "tether-broker"),
    /** Returns the program's path. */
    compile(name: string, compiler = "cc", flags: string[] = []) {
      const program = sandbox.path(name);
      execFileSync(compiler, [...flags, "-o", program, fixture(`${name}.c`)], { env: sandbox.env });
      return program;
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
      await network[Symbol.asyncDispose]();
      sandbox[Symbol.dispose]();
    },
  };
}
