// A network namespace with no route out, so that a guard that fails reaches nothing. It has its own /run, resolver
// settings and servers. Its "other machines" are addresses that are routed to it but belong to no interface.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./sandbox.ts";

/** A `cafile` in the machine's own npmrc would win over NODE_EXTRA_CA_CERTS, so npm has its own variable. */
const CERTIFICATE_VARIABLES = [
  "CARGO_HTTP_CAINFO",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "npm_config_cafile",
];

/**
 * Every name under `.test` resolves to `server`, but for `link-local.test`, `loopback.test` and `missing.test`. All
 * addresses, loopback too, serve:
 *
 * - 80, 443, 8080, 8443: the files in `folder`; `/bytes/N`; otherwise "hello from <Host>"
 * - 22, 3306: a server that speaks first, and then echoes
 * - 3128: an HTTP proxy
 * - 9999: UDP
 */
export const ADDRESSES = {
  thisMachine: "192.0.2.1",
  server: "203.0.113.10",
  serverIpv6: "2001:db8:1::10",
  nameserver: "203.0.113.53",
  proxy: "203.0.113.80",
  linkLocal: "169.254.77.7",
};

/** The names in the certificate of ports 443 and 8443, besides those that a test adds. */
const CERTIFIED = ["allowed.test", "other.test", "*.allowed.test"];

const SET_UP = `
  ip link set lo up
  ip address add ${ADDRESSES.thisMachine}/32 dev lo
  ip route add local 203.0.113.0/24 dev lo
  ip route add local ${ADDRESSES.linkLocal} dev lo
  ip -6 route add local 2001:db8:1::/64 dev lo
  # The machine's own /run holds ways out, such as nscd. Its resolv.conf may be a link into there.
  resolver=$(readlink -m /etc/resolv.conf)
  mount -t tmpfs tmpfs /run
  case $resolver in /run/*) mkdir -p "\${resolver%/*}" && : > "$resolver" ;; esac
  for name in resolv.conf hosts nsswitch.conf; do [ ! -e /etc/$name ] || mount --bind $name /etc/$name; done
  exec "$@"`;

const isRoot = process.getuid() === 0;

/** An ordinary user needs a user namespace, and is root inside it. */
export const UNSHARE = ["unshare", ...(isRoot ? [] : ["--map-root-user"]), "--net", "--mount"];

export type Network = Awaited<ReturnType<typeof createNetwork>>;

/** Use with `await using`, in a test that `needs("network namespaces")`. `names` are also resolved and certified. */
export async function createNetwork({ hosts = "", resolverOptions = "", names = [] as string[] } = {}) {
  const root = scratchFolder();
  const certificate = join(root, "certificate.pem");
  const folder = join(root, "served");
  mkdirSync(folder);
  writeFileSync(join(root, "resolv.conf"), `nameserver ${ADDRESSES.nameserver}\n${resolverOptions}\n`);
  writeFileSync(join(root, "hosts"), `127.0.0.1 localhost\n::1 localhost\n${hosts}\n`);
  writeFileSync(join(root, "nsswitch.conf"), "passwd: files\ngroup: files\nhosts: files dns\n");
  writeFileSync(join(root, "seen"), "");
  makeCertificate(root, [...CERTIFIED, ...names]);

  const program = [
    process.execPath,
    join(import.meta.dirname, "network-servers.js"),
    JSON.stringify({ ADDRESSES, names }),
  ];
  const [file, ...args] = [...UNSHARE, "sh", "-ec", SET_UP, "sh", ...program];
  const servers = spawn(file, args, {
    cwd: root,
    env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(servers, "exit");
  const isUp = await Promise.race([once(servers.stdout, "data").then(() => true), exited.then(() => false)]);
  if (!isUp) throw new Error("The test's network did not come up");

  const asUser = isRoot ? [] : ["--user", "--preserve-credentials"];
  // As root of that namespace, the program would have capabilities that the user lacks.
  const asOneself = isRoot ? [] : ["unshare", `--map-user=${process.getuid()}`, `--map-group=${process.getgid()}`];
  const asOwner = ["nsenter", `--target=${servers.pid}`, ...asUser, "--net", "--mount"];
  return {
    folder,
    /** The words to put before a program, so that it may change the network. */
    asOwner,
    certificate,
    /** The environment in which clients trust that certificate. */
    trust: Object.fromEntries(CERTIFICATE_VARIABLES.map((name) => [name, certificate])),
    /** The words to put before a program, so that it runs inside. It keeps its pid and descriptors. */
    wrapper: (cwd = "/") => [...asOwner, ...asOneself, "env", `--chdir=${cwd}`],
    /** All that has reached a server: "dns A x.test", "connect 203.0.113.10 80", "http x.test /path", "proxy …", "udp …". */
    seen: () => readFileSync(join(root, "seen"), "utf8").split("\n").filter(Boolean),
    forget: () => writeFileSync(join(root, "seen"), ""),
    async [Symbol.asyncDispose]() {
      servers.kill("SIGKILL");
      await exited;
      rmSync(root, { recursive: true, force: true });
    },
  };
}

function makeCertificate(cwd: string, names: string[]) {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test".split(" ");
  const alternatives = `subjectAltName=${names.map((name) => `DNS:${name}`)}`;
  const files = ["-keyout", "key.pem", "-out", "certificate.pem"];
  // Rust's TLS, which pnpm 12 uses, refuses a server whose certificate is that of an authority.
  const extensions = [alternatives, "basicConstraints=critical,CA:FALSE"].flatMap((text) => ["-addext", text]);
  execFileSync("openssl", [...request, ...extensions, ...files], { cwd, stdio: "pipe" });
}
