// The real Pi with Automode, inside a network namespace that has no route out.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, type Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { openGate } from "./automode.ts";
import { createNetwork } from "./network.ts";

const HAND_OVER_LISTENER = `
  const server = require("node:net").createServer().listen(Number(process.argv[1]), () => {
    process.send("listening", server, () => process.exit());
  });`;

export type NetworkGate = Awaited<ReturnType<typeof openNetworkGate>>;

/** Use with `await using`, in a test that `needs("a broker", "network namespaces")`. */
export async function openNetworkGate(options: Parameters<typeof openGate>[0] = {}) {
  await using owned = new AsyncDisposableStack();
  const network = owned.use(await createNetwork());
  const { certificate, trust, wrapper } = network;
  const env = { ...trust, ...options.env };
  const bothWrappers = (cwd: string) => [...wrapper(cwd), ...(options.wrapper?.(cwd) ?? [])];
  const gate = owned.use(await openGate({ ...options, env, wrapper: bothWrappers }));

  /** Takes the connections to a port of the namespace, on each of its addresses, in this process. */
  async function serve(port: number, onConnection: (socket: Socket) => void) {
    const [file, ...args] = [...wrapper(), process.execPath, "-e", HAND_OVER_LISTENER, String(port)];
    const child = spawn(file, args, { stdio: ["ignore", "ignore", "inherit", "ipc"], timeout: 60_000 });
    const [[, server]] = (await Promise.all([once(child, "message"), once(child, "exit")])) as [
      [string, Server],
      unknown,
    ];
    server.on("connection", (socket) => onConnection(socket.on("error", () => {})));
    moved.defer(() => void server.close());
  }

  const moved = owned.move();
  const models = JSON.parse(gate.sandbox.read(join(gate.sandbox.agentDir, "models.json")));
  const modelPort = Number(new URL(models.providers.scripted.baseUrl).port);
  await serve(modelPort, (socket) => pipeline(socket, connect(modelPort, "127.0.0.1"), socket, () => {}));

  return {
    ...gate,
    network,
    env,
    serve,
    tls: { key: readFileSync(join(dirname(certificate), "key.pem")), cert: readFileSync(certificate) },
    /** The requests that have reached the namespace's own web servers, as "host /path". */
    requests: () => network.seen().flatMap((line) => /^http (.*)/.exec(line)?.[1] ?? []),
    /** Runs a script as the user would, with no fence. */
    outside: (script: string) =>
      execFileSync("bash", ["-ec", script], {
        cwd: gate.sandbox.workspace,
        env: gate.sandbox.env,
        encoding: "utf8",
        stdio: "pipe",
      }),
    /** Runs a command with these answers ready, and adds the first line of each dialog to its result. */
    async ask(command: string, ...answers: string[]) {
      gate.answer(...answers);
      network.forget();
      const result = await gate.sh(command);
      return {
        ...result,
        asked: gate.pi.dialogs.map(({ title }) => title.split("\n")[0].replace(/.*connecting to /, "")),
      };
    },
    [Symbol.asyncDispose]: () => moved.disposeAsync(),
  };
}
