// Real clients, unchanged and unasked. Every server is the test's, in a network namespace that has no route out.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { userInfo } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { needs } from "../../support/needs.ts";
import { ADDRESSES } from "../../support/network.ts";
import { type NetworkGate, openNetworkGate } from "../../support/network-gate.ts";

const NEEDS = needs("a broker", "network namespaces");
/** It is open only because each client's own settings name it. */
const registryOf = (client: string) => `https://${client}.allowed.test:9443`;

describe.each([
  ["directly", {}],
  ["behind a proxy", { HTTPS_PROXY: `http://${ADDRESSES.proxy}:3128` }],
])("a registry is reached %s", { timeout: 180_000, ...NEEDS }, (_how, proxy) => {
  let gate: NetworkGate;
  beforeAll(async () => {
    const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(userInfo().homedir, ".rustup");
    const env = { ...proxy, RUSTUP_HOME, GOPROXY: registryOf("go"), GOSUMDB: "off", GOFLAGS: "-modcacherw" };
    gate = await openNetworkGate({ env, git: false });
    const registry = createServer(gate.tls, ({ url }, response) => {
      const file = gate.sandbox.path(`../served${url.replace(/\/$/, "/index.html")}`);
      response.setHeader("Content-Type", file.endsWith(".html") ? "text/html" : "application/json");
      response.writeHead(existsSync(file) ? 200 : 404).end(existsSync(file) ? readFileSync(file) : "");
    });
    await gate.serve(9443, (socket) => registry.emit("connection", socket));
    return () => gate[Symbol.asyncDispose]();
  });
  const write = (files) => Object.entries(files).map(([path, content]) => gate.sandbox.write(path, content));
  const digest = (kind: string, path: string) =>
    createHash(kind)
      .update(readFileSync(gate.sandbox.path(path)))
      .digest("hex");
  async function works(command: string) {
    const { text, isError, asked } = await gate.ask(command);
    expect([asked, isError], text).toEqual([[], false]);
    expect(text).not.toContain("Automode");
    expect(gate.network.seen().some((line) => line.startsWith("proxy CONNECT"))).toBe("HTTPS_PROXY" in proxy);
    return text;
  }

  for (const client of ["npm", "pnpm"]) {
    test(`by ${client}`, needs(client), async () => {
      const manifest = { name: `${client}-dep`, version: "1.0.0" };
      const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registryOf("npm")}/${client}.tgz` } } };
      write({
        "../package/package.json": JSON.stringify(manifest),
        [`../served/${manifest.name}`]: JSON.stringify({ ...manifest, "dist-tags": { latest: "1.0.0" }, versions }),
        "../.npmrc": `registry=${registryOf("npm")}/\naudit=false\nupdate-notifier=false\n`,
        [`${client}/package.json`]: JSON.stringify({ dependencies: { [manifest.name]: "1" } }),
      });
      gate.outside(`tar -C .. -czf ../served/${client}.tgz package`);
      await works(`cd ${client} && ${client} install`);
      expect(existsSync(gate.sandbox.path(`${client}/node_modules/${manifest.name}/package.json`))).toBe(true);
    });
  }

  test("by pip", needs("pip"), async () => {
    write({
      "../wheel/dep.py": "",
      "../wheel/dep-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
      "../wheel/dep-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
      "../wheel/dep-1.dist-info/RECORD": "",
      "../served/simple/dep/index.html": '<a href="/dep-1-py3-none-any.whl">dep</a>',
      "../.config/pip/pip.conf": `[global]\nindex-url = ${registryOf("pip")}/simple\ndisable-pip-version-check = true\n`,
    });
    gate.outside("cd ../wheel; python3 -m zipfile -c ../served/dep-1-py3-none-any.whl *");
    gate.outside("python3 -m venv --without-pip --system-site-packages venv");
    await works("venv/bin/python -m pip install --target lib dep");
    expect(existsSync(gate.sandbox.path("lib/dep.py"))).toBe(true);
  });

  test("by cargo", needs("cargo"), async () => {
    const crate = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\n`;
    write({ "../leaf-1.0.0/Cargo.toml": crate("leaf"), "../leaf-1.0.0/src/lib.rs": "", "../served/.keep": "" });
    gate.outside("tar -C .. -czf ../served/leaf.crate leaf-1.0.0");
    const entry = {
      name: "leaf",
      vers: "1.0.0",
      deps: [],
      features: {},
      cksum: digest("sha256", "../served/leaf.crate"),
    };
    write({
      "../served/config.json": JSON.stringify({ dl: `${registryOf("cargo")}/{crate}.crate` }),
      "../served/le/af/leaf": JSON.stringify(entry),
      "../.cargo/config.toml": `[registries.mine]\nindex = "sparse+${registryOf("cargo")}/"\n`,
      "rust/Cargo.toml": `${crate("app")}[dependencies]\nleaf = { version = "1", registry = "mine" }\n`,
      "rust/src/lib.rs": "",
    });
    expect(await works("cd rust && cargo fetch")).toContain("Downloaded leaf");
  });

  test("by go", needs("go"), async () => {
    write({
      "../module/dep.test/dep@v1.0.0/go.mod": "module dep.test/dep\n",
      "../served/dep.test/dep/@v/v1.0.0.mod": "module dep.test/dep\n",
      "../served/dep.test/dep/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
    });
    gate.outside(`cd ../module; python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive: archive.write(sys.argv[2])' ../served/dep.test/dep/@v/v1.0.0.zip */*/go.mod`);
    await works("go mod download dep.test/dep@v1.0.0");
    expect(existsSync(gate.sandbox.path("../go/pkg/mod/dep.test/dep@v1.0.0/go.mod"))).toBe(true);
  });

  test("by Maven", needs("mvn", "keytool"), async () => {
    const names = (name: string) => `<groupId>g</groupId><artifactId>${name}</artifactId><version>1</version>`;
    const pom = (body: string) =>
      `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
    const mirror = `<mirror><id>mine</id><mirrorOf>*</mirrorOf><url>${registryOf("maven")}</url></mirror>`;
    const { home } = gate.sandbox;
    write({
      "../served/g/parent/1/parent-1.pom": pom(names("parent")),
      "java/pom.xml": pom(`<parent>${names("parent")}<relativePath/></parent>${names("app")}`),
      "../.m2/settings.xml": `<settings><mirrors>${mirror}</mirrors></settings>`,
      // Java takes the home from the account, and has its own list of authorities.
      "../.mavenrc": `MAVEN_OPTS="-Duser.home=${home} -Djavax.net.ssl.trustStore=${home}/trusted -Djavax.net.ssl.trustStorePassword=made-up"`,
    });
    write({ "../served/g/parent/1/parent-1.pom.sha1": digest("sha1", "../served/g/parent/1/parent-1.pom") });
    gate.outside(
      `keytool -importcert -noprompt -file ${gate.network.certificate} -keystore ../trusted -storepass made-up`,
    );
    await works("cd java && mvn -q validate");
    expect(existsSync(gate.sandbox.path("../.m2/repository/g/parent/1/parent-1.pom"))).toBe(true);
  });

  test("by curl and Node's fetch, but the proxy is no way round a question", needs("curl"), async () => {
    expect(await works("curl -s https://other.test/")).toBe("hello from other.test");
    const fetchText = `node -e 'fetch("https://allowed.test/").then((reply) => reply.text()).then(console.log)'`;
    expect(await gate.ask(fetchText, "Allow once")).toMatchObject({
      asked: ["allowed.test:443"],
      text: "hello from allowed.test\n",
    });
    const round = await gate.ask(gate.unread(`curl -sS -x ${ADDRESSES.proxy}:3128 https://allowed.test/`), "Decline");
    expect([round.asked, gate.network.seen()]).toEqual([[`${ADDRESSES.proxy}:3128`], []]);
  });
});

describe("on this machine", { timeout: 180_000, ...NEEDS }, () => {
  let gate: NetworkGate;
  beforeAll(async () => {
    gate = await openNetworkGate({
      automode: { allowedHosts: ["db.test"] },
      files: { ".gitignore": "node_modules\n" },
    });
    return () => gate[Symbol.asyncDispose]();
  });
  async function works(command: string) {
    const { text, isError, asked } = await gate.ask(command);
    expect([asked, isError], text).toEqual([[], false]);
    expect(text).not.toContain("Automode");
    return text;
  }

  test("Node talks to its children, by IPC and over a socket", async () => {
    gate.sandbox.write(
      "ipc.cjs",
      `const net = require("node:net"), path = require("node:os").tmpdir() + "/ipc-" + (process.send ? process.ppid : process.pid);
      if (process.send) net.connect(path).on("data", (text) => process.send(String(text), () => process.exit()));
      else {
        const server = net.createServer((socket) => socket.end("both ways")).listen(path);
        require("node:child_process").fork(__filename).on("message", (text) => { console.log(text); server.close(); });
      }`,
    );
    expect(await works("node ipc.cjs")).toBe("both ways\n");
  });

  test("psql reaches a database here, and one that the settings name", needs("psql"), async () => {
    const message = (kind: string, body: string) => `${kind}\0\0\0${String.fromCharCode(body.length + 4)}${body}`;
    await gate.serve(5432, (socket) => {
      const replies = [
        "N",
        message("R", "\0\0\0\0") + message("Z", "I"),
        message("C", "SELECT 7\0") + message("Z", "I"),
      ];
      socket.on("data", () => socket.write(replies.shift() ?? ""));
    });
    expect(await works("for host in localhost db.test; do psql -h $host -U me -c 'select 1'; done")).toBe(
      "SELECT 7\nSELECT 7\n",
    );
  });

  test("so does redis-cli", needs("redis-cli"), async () => {
    await gate.serve(6379, (socket) => socket.on("data", () => socket.write("+PONG\r\n")));
    expect(await works("redis-cli ping && redis-cli -h db.test ping")).toBe("PONG\nPONG\n");
  });

  test(
    "headless Chromium shows the page of a Vite that runs as a job",
    needs("chromium-headless-shell", "curl"),
    async () => {
      gate.sandbox.write("index.html", '<script type="module" src="/main.js"></script>');
      gate.sandbox.write("main.js", 'document.body.append("rendered " + 6 * 7)');
      const port = 5173;
      await works(`vite --port ${port} --strictPort >vite.log 2>&1 &`);
      await works(`curl -s --retry 60 --retry-delay 1 --retry-connrefused -o /dev/null localhost:${port}`);
      const flags = [
        "--disable-gpu --disable-background-networking --user-data-dir=profile",
        // The test aims at nothing but its own server.
        "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE localhost'",
      ];
      const browse = `chromium-headless-shell ${flags.join(" ")} --dump-dom http://localhost:${port}`;
      // As root it refuses its own sandbox in any case, and says so itself.
      const advice = process.getuid() === 0 ? /without --no-sandbox/ : /\[Automode .* with `--no-sandbox`/;
      expect((await gate.sh(browse)).text).toMatch(advice);
      const page = await works(`${browse} --no-sandbox 2>chromium.log`);
      expect(page).toContain("rendered 42");
      await gate.pi.command("/jobs stop all");
    },
  );
});
