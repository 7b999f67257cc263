// A developer's machine for a scripted day under the launcher: an ordinary account, a remote behind ssh, and
// registries on loopback, all in a network namespace that has no route out.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { LAUNCHER } from "./launcher.ts";
import { openNetworkGate } from "./network-gate.ts";
import { repository, type Sandbox } from "./sandbox.ts";
import { bash, type Call } from "./scripted-model.ts";
import { createSshServer } from "./sshd.ts";

export const NPM_REGISTRY = "http://127.0.0.1:4873";
export const MAVEN_REGISTRY = "http://127.0.0.1:8081";
export const DEBIAN_JARS = "/usr/share/maven-repo";
const SSH_PORT = 2222;

/** A command or a call that succeeds, alone or with what it must print. */
export type Action = string | Call | [action: string | Call, output: RegExp];

/** How a refusal by the fence or a false alarm shows, also in a command that succeeds. */
const DENIAL = /Permission denied|Operation not permitted|EACCES|EPERM|# unfenced|put back|destroyed work|not yours/i;

interface DayOptions {
  files: Record<string, string>;
  env?: NodeJS.ProcessEnv;
  /** What the user did, in bash, between the first commit and the start of Pi. */
  before?: string;
}

/** Use with `await using`. */
export async function openDay({ files, env, before = "" }: DayOptions) {
  let root: string;
  const requireAccount = watchAccounts();
  const gate = await openNetworkGate({
    program: LAUNCHER,
    files,
    env,
    prepare(sandbox) {
      root = sandbox.root;
      addAccount(sandbox);
      addRemote(sandbox);
      execFileSync("bash", ["-ec", before], { cwd: sandbox.workspace, env: sandbox.env, stdio: "pipe" });
    },
    wrapper: () => asOrdinaryUser(root),
  });
  const sshd = createSshServer(gate.sandbox);
  await once(sshd.listen(0, "127.0.0.1"), "listening");
  const { port } = sshd.address() as AddressInfo;
  await gate.serve(SSH_PORT, (socket) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {}));
  for (const [url, serve] of [
    [NPM_REGISTRY, serveNpm],
    [MAVEN_REGISTRY, serveMaven],
  ] as const) {
    const server = createServer(serve);
    await gate.serve(Number(new URL(url).port), (socket) => server.emit("connection", socket));
  }

  let stepCount = 0;
  async function troubleIn(step: Action) {
    const [action, output] = Array.isArray(step) ? step : [step];
    requireAccount();
    gate.answer();
    // The user's other programs add to the home all day, and each time the fence is rebuilt around its jobs.
    gate.sandbox.write(`../.editor-state-${++stepCount}`, "");
    const { text, isError } = await gate.pi.run(typeof action === "string" ? bash(action) : action);
    const asked = gate.pi.dialogs.map(({ title }) => title);
    const wentWell = asked.length === 0 && !isError && !DENIAL.test(text) && (output?.test(text) ?? true);
    return wentWell ? [] : [{ action, asked, text }];
  }

  return {
    ...gate,
    /** Returns the steps that asked, failed or were denied something. No question is approved. */
    async work(steps: Action[]) {
      const trouble = [];
      for (const step of steps) trouble.push(...(await troubleIn(step)));
      return trouble;
    },
    async [Symbol.asyncDispose]() {
      sshd.close();
      // unshare passes no signal on.
      await gate.pi.quit();
      await gate[Symbol.asyncDispose]();
    },
    lastPushed: (branch: string) =>
      gate.sandbox.git("-C", join(root, "remote.git"), "log", "-1", "--format=%s", branch),
  };
}

/** PostgreSQL refuses root, and Java and ssh take the home from the account. */
function addAccount({ root, home, write }: Sandbox) {
  // Java keeps a folder in /tmp by this name, which two users of one machine could not share.
  write(join(root, "passwd"), `dev${process.getuid()}:x:1000:1000::${home}:/bin/bash\n`);
}

/**
 * A file that is replaced loses its mounts in every namespace. Without the account ssh finds no settings, and waits for
 * ever at the echo on port 22.
 */
function watchAccounts() {
  const changedAt = () => statSync("/etc/passwd").ctimeMs;
  const atStart = changedAt();
  return () => {
    if (changedAt() !== atStart)
      throw new Error("The machine's /etc/passwd was replaced, and with it the day's account");
  };
}

/** With process ids of its own, so that a `pkill` that gets past the fence still finds nothing but the test's. */
const asOrdinaryUser = (root: string) => [
  ...["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"],
  ...["sh", "-ec", 'mount --bind "$0" /etc/passwd; "$@"; exit', join(root, "passwd")],
  ...["unshare", "--map-user=1000", "--map-group=1000"],
];

function addRemote({ root, home, write, git }: Sandbox) {
  const account = `User ${userInfo().username}\nStrictHostKeyChecking accept-new`;
  write("../.ssh/config", `Host forge.test\nPort ${SSH_PORT}\n${account}\n`, 0o600);
  for (const key of [join(home, ".ssh/id_ed25519"), join(root, "host")]) {
    execFileSync("ssh-keygen", ["-qt", "ed25519", "-N", "", "-f", key]);
  }
  git("init", "-q", "--bare", join(root, "remote.git"));
  git("remote", "add", "origin", join(root, "remote.git"));
  git("push", "-qu", "origin", "main");
  git("remote", "set-url", "origin", `forge.test:${root}/remote.git`);
}

const isInstalled = (name: string) => existsSync(join(repository, "node_modules", name, "package.json"));

/** Offers the packages that this repository has installed. */
function serveNpm({ url }, response) {
  const name = decodeURIComponent(url.slice(1)).replace(/\.tgz$/, "");
  const folder = join(repository, "node_modules", name);
  if (!isInstalled(name)) return response.writeHead(404).end("{}");
  if (url.endsWith(".tgz")) {
    const flags = ["--hard-dereference", "--exclude=node_modules", "--transform=s/^./package/"];
    return spawn("tar", ["-cC", folder, ...flags, "."], { timeout: 60_000 }).stdout.pipe(response);
  }
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  // `npm ci` refuses a lock that lacks the builds for other platforms.
  const optional = Object.entries(manifest.optionalDependencies ?? {}).filter(([other]) => isInstalled(other));
  const dist = { tarball: `${NPM_REGISTRY}/${name}.tgz` };
  const versions = { [manifest.version]: { ...manifest, optionalDependencies: Object.fromEntries(optional), dist } };
  response.end(JSON.stringify({ name, "dist-tags": { latest: manifest.version }, versions }));
}

function serveMaven({ url }, response) {
  // Maven adds this version to every plugin that names none, and Debian has only a later one.
  const file = join(DEBIAN_JARS, url.replace("plexus-utils/1.1/plexus-utils-1.1", "plexus-utils/2.x/plexus-utils-2.x"));
  if (existsSync(file)) createReadStream(file).pipe(response);
  else response.writeHead(404).end();
}
