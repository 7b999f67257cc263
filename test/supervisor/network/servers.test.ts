import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ON_THE_WIRE, startNeighbour } from "../../support/neighbour.ts";
import { needsNetwork, python, startNetworkHost } from "./support.ts";

const { ipv4, ipv6 } = ON_THE_WIRE;
const REFUSED = /^curl: \(7\)/;

/** With no address it listens without binding, which gives it any address and a free port. */
const server = (family: string, address?: string, port = 0) =>
  python(`
server = socket.socket(${family})
server.settimeout(100)
${address === undefined ? "" : `server.bind(("${address}", ${port}))`}
server.listen()
print("port", server.getsockname()[1], "is up", flush=True)
while True:
    with server.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\nthe project")`);

describe("a server in a limited network", needsNetwork("curl", "python3"), () => {
  let host: Awaited<ReturnType<typeof startNetworkHost>>;
  let neighbour: Awaited<ReturnType<typeof startNeighbour>>;
  beforeAll(async () => {
    host = await startNetworkHost();
    neighbour = await startNeighbour(host.network);
  });
  afterAll(async () => {
    await neighbour[Symbol.asyncDispose]();
    await host[Symbol.asyncDispose]();
  });

  async function serve(script: string, limit: object | null = {}) {
    const command = host.start(script, limit);
    await command.prints("is up");
    return { port: /port (\d+)/.exec(command.seen.output)[1], [Symbol.asyncDispose]: () => command.stop() };
  }
  const get = async (url: string, limit: object | null = {}) => (await host.run(`curl -sS ${url}`, limit)).output;

  test.each([
    ["every address", "AF_INET", "0.0.0.0", ipv4],
    ["every address, without binding", "AF_INET", undefined, ipv4],
    ["this machine's address", "AF_INET", ipv4, ipv4],
    ["both families, asked by IPv4", "AF_INET6", "::", ipv4],
    ["both families, asked by IPv6", "AF_INET6", "::", `[${ipv6}]`],
  ])("on %s, it is closed to other machines", async (_name, family, address, target) => {
    await using unfenced = await serve(server(family, address), null);
    expect(neighbour.get(`http://${target}:${unfenced.port}`)).toBe("the project");
    await using fenced = await serve(server(family, address));
    expect(neighbour.get(`http://${target}:${fenced.port}`)).toMatch(REFUSED);
  });

  test("the user reaches it at localhost", async () => {
    await using fenced = await serve(server("AF_INET6", "::"));
    expect(await get(`http://127.0.0.1:${fenced.port}`, null)).toBe("the project");
    expect(await get(`http://[::1]:${fenced.port}`, null)).toBe("the project");
  });

  test.each([
    ["AF_INET", "0.0.0.0"],
    ["AF_INET", ipv4],
    ["AF_INET6", "::"],
  ])("commands of its fence reach it at this machine's address (%s %s)", async (family, address) => {
    await using fenced = await serve(server(family, address));
    expect(await get(`http://${ipv4}:${fenced.port}`)).toBe("the project");
  });

  test("openPorts opens that port and no other", async () => {
    await using listed = await serve(server("AF_INET", "0.0.0.0", 5173), { openPorts: [5173] });
    await using other = await serve(server("AF_INET", "0.0.0.0", 5174), { openPorts: [5173] });
    expect(neighbour.get(`http://${ipv4}:${listed.port}`)).toBe("the project");
    expect(neighbour.get(`http://${ipv4}:${other.port}`)).toMatch(REFUSED);
  });

  test("a server that has tied itself to another device may not listen", async () => {
    const listenOn = (device: string) => `
server = socket.socket()
server.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"${device}")
attempt(server.listen)
attempt(server.listen)`;
    const { lines } = await host.run(python(listenOn("wire0") + listenOn("lo")));
    expect(lines).toEqual(["EACCES", "EACCES", "ok", "ok"]);
  });

  test("a port that it holds is still taken for everybody", async () => {
    await using fenced = await serve(server("AF_INET", "0.0.0.0"));
    const bind = python(`attempt(lambda: socket.socket().bind(("0.0.0.0", ${fenced.port})))`);
    expect((await host.run(bind, null)).lines).toEqual(["EADDRINUSE"]);
  });

  test.each([[["5173"]], [[0]], [[65536]], [5173]])("openPorts: %j is refused", async (openPorts) => {
    expect(await host.run("true", { openPorts })).toMatchObject({ message: expect.stringContaining("openPorts") });
  });
});
