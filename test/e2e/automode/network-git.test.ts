// Git and gh against a forge of the test's own, in a network namespace that has no route out.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { needs, programPath } from "../../support/needs.ts";
import { type NetworkGate, openNetworkGate } from "../../support/network-gate.ts";
import { RELOAD_EXTENSION } from "../../support/pi.ts";
import { until } from "../../support/until.ts";

const FORGE = "https://forge.allowed.test:9443";
/** The namespace has a /run of its own, so this is not the machine's. */
const BUS = "/run/user/0/bus";

/** Git's protocol over https, for the repositories in a folder. Anything else gets an empty reply. */
function createForge(tls, root: string) {
  return createServer(tls, (request, response) => {
    const [, name, service] = /^\/(.+?)\/(?:info\/refs\?service=)?git-(\w+-pack)$/.exec(request.url) ?? [];
    if (!service) return void response.end("{}");
    const lacksLogin = name === "private" && request.headers.authorization !== `Basic ${btoa("me:made-up")}`;
    if (lacksLogin) return void response.writeHead(401, { "WWW-Authenticate": "Basic" }).end();
    const isListing = request.method === "GET";
    const heading = `# service=git-${service}\n`;
    response.setHeader("Content-Type", `application/x-git-${service}-${isListing ? "advertisement" : "result"}`);
    if (isListing) response.write(`${(heading.length + 4).toString(16).padStart(4, "0")}${heading}0000`);
    const flags = ["--stateless-rpc", ...(isListing ? ["--advertise-refs"] : [])];
    const git = spawn("git", [service, ...flags, join(root, name)], { timeout: 60_000 });
    request.pipe(git.stdin.on("error", () => {}));
    git.stdout.pipe(response);
  });
}

describe("git", { timeout: 180_000, ...needs("a broker", "network namespaces") }, () => {
  let gate: NetworkGate;
  beforeAll(async () => {
    gate = await openNetworkGate({
      extensions: [RELOAD_EXTENSION],
      env: { GH_NO_UPDATE_NOTIFIER: "1", SSH_AUTH_SOCK: "/run/agent", DBUS_SESSION_BUS_ADDRESS: `unix:path=${BUS}` },
      prepare(sandbox) {
        for (const name of ["team/app", "stranger/app", "ssh"]) sandbox.git("init", "-q", "--bare", `../../${name}`);
        sandbox.git("remote", "add", "origin", `${FORGE}/team/app`);
        sandbox.git("remote", "add", "work", `work:${sandbox.root}/ssh`);
      },
    });
    const forge = createForge(gate.tls, gate.sandbox.root);
    await gate.serve(9443, (socket) => forge.emit("connection", socket));
    return () => gate[Symbol.asyncDispose]();
  });
  const branchesOf = (name: string) => gate.outside(`git -C ../../${name} branch --format='%(refname:short)'`).trim();
  const SUCCESS = { asked: [], isError: false };

  test("pushes to and fetches from its remote over https, which a script or a hook cannot", async () => {
    expect(await gate.ask("git push -qu origin main && git fetch -q")).toMatchObject(SUCCESS);
    expect(branchesOf("team/app")).toBe("main");

    const steal = `git push -q ${FORGE}/stranger/app main`;
    gate.sandbox.write(".git/hooks/post-checkout", `#!/bin/sh\n${steal}\ntrue\n`, 0o755);
    const { asked } = await gate.ask(
      `git fetch -q origin && touch fetched; ${gate.unread(steal)}; git checkout -q main`,
      "Decline",
    );
    gate.outside("rm .git/hooks/post-checkout");
    expect([asked, existsSync(gate.sandbox.path("fetched"))]).toEqual([["forge.allowed.test:9443"], true]);
    expect(branchesOf("stranger/app")).toBe("");
  });

  test("clones what is spelled out, and asks before it pushes there, also after /reload", async () => {
    expect(await gate.ask(`git clone -q ${FORGE}/stranger/app clone`)).toMatchObject(SUCCESS);
    expect(await gate.ask(gate.unread(`git remote add x ${FORGE}/stranger/app`))).toMatchObject(SUCCESS);
    await gate.pi.command("/test-reload");
    expect((await gate.ask("git push -q x main", "Decline")).text).toContain(
      "was no remote when this Pi session began",
    );
    expect(branchesOf("stranger/app")).toBe("");
    gate.outside("git remote remove x");
  });

  test("asks about the agent's remotes in later sessions too, until a push there is approved", async () => {
    const newSession = () => gate.pi.send({ type: "new_session" });
    gate.outside("for name in named scripted users; do git init -q --bare ../../$name; done");
    expect(await gate.ask(`git remote add named ${FORGE}/named`)).toMatchObject(SUCCESS);
    expect(await gate.ask(gate.unread(`git remote add first ${FORGE}/scripted`))).toMatchObject(SUCCESS);
    gate.outside(`git remote rename first scripted; git remote add users ${FORGE}/users`);
    await newSession();
    for (const name of ["named", "scripted"]) {
      expect((await gate.ask(`git push -q ${name} main`, "Decline")).asked, name).toHaveLength(1);
      expect(branchesOf(name)).toBe("");
    }
    expect(await gate.ask("git push -q users main")).toMatchObject(SUCCESS);
    await gate.ask("git push -q named HEAD", "Allow once");
    expect(branchesOf("named")).toBe("main");
    await newSession();
    expect(await gate.ask("git push -q named main")).toMatchObject(SUCCESS);
    expect((await gate.ask("git push -q scripted main", "Decline")).asked).toHaveLength(1);
    gate.outside("for name in named scripted users; do git remote remove $name; done");
  });

  test(
    "pushes over ssh, by an alias, a jump and an agent that a script cannot use",
    needs("ssh", "ssh-agent", "sshd"),
    async () => {
      const { root, home } = gate.sandbox;
      gate.outside("mkdir -p ~/.ssh; for key in ../../key ../../host; do ssh-keygen -qt ed25519 -N '' -f $key; done");
      const settings = [
        `HostKey=${root}/host`,
        `AuthorizedKeysFile=${root}/key.pub`,
        "StrictModes=no",
        "PermitUserRC=no",
      ];
      const inside = (...words: string[]) => [...gate.network.wrapper(), ...words];
      await gate.serve(2222, (socket) => {
        const options = [...settings, `SetEnv=HOME=${root}`].flatMap((setting) => ["-o", setting]);
        const [file, ...args] = inside(
          "sh",
          "-c",
          'mkdir -p /run/sshd; exec "$@"',
          "sh",
          programPath("sshd"),
          "-i",
          "-f",
          "/dev/null",
          ...options,
        );
        const sshd = spawn(file, args, { stdio: ["pipe", "pipe", "ignore"], timeout: 60_000 });
        socket.pipe(sshd.stdin.on("error", () => {}));
        sshd.stdout.pipe(socket);
      });
      const [file, ...args] = inside(
        "ssh-agent",
        "-a",
        "/run/agent",
        "sh",
        "-c",
        `ssh-add ${root}/key && touch ${root}/ready && cat`,
      );
      const agent = execFile(file, args, { timeout: 120_000 });
      using _stop = { [Symbol.dispose]: () => void agent.stdin.end() };
      await until(() => existsSync(join(root, "ready")));
      gate.sandbox.write(
        "../.ssh/config",
        `Host work\n HostName inner.test\n ProxyJump jump.test\n ControlMaster auto\n ControlPersist 60\n ControlPath ${home}/.ssh/%h
      Host *\n Port 2222\n UserKnownHostsFile ${home}/.ssh/known_hosts\n StrictHostKeyChecking accept-new\n BatchMode yes\n`,
      );
      // ssh would otherwise read the account's real home.
      gate.outside(`git config --global core.sshCommand "ssh -F ${home}/.ssh/config"`);

      const pushed = await gate.ask("git push -q work main && git fetch -q work");
      expect(pushed, pushed.text).toMatchObject(SUCCESS);
      expect(branchesOf("ssh")).toBe("main");
      await gate.ask(`ssh -F ${home}/.ssh/config work true`, "Allow once");
      const script = gate.unread("git push -q work main:stolen; SSH_AUTH_SOCK=/run/agent ssh-add -l");
      const { asked } = await gate.ask(script, "Decline", "Decline", "Decline");
      expect(asked).toEqual([`${home}/.ssh/inner.test`, "jump.test:2222", "/run/agent"]);
      expect(branchesOf("ssh")).toBe("main");
      await gate.pi.command("/jobs stop all");
    },
  );

  test("gh reaches the host of the user's login, and no other", needs("gh"), async () => {
    gate.sandbox.write("../.config/gh/config.yml", 'version: "1"\n');
    gate.sandbox.write("../.config/gh/hosts.yml", '"api.allowed.test":\n  oauth_token: made-up\n  user: test\n');
    const host = "https://api.allowed.test:9443";
    expect(await gate.ask(`gh api ${host}/user`)).toMatchObject(SUCCESS);
    expect((await gate.ask("gh api https://other.test/user", "Decline")).asked).toEqual(["other.test:443"]);
  });

  test("~/.netrc serves a pull, and neither its hook nor the user's helper sees the password", async () => {
    const { sandbox } = gate;
    sandbox.write(
      "../.netrc",
      "machine other.test login a password b\nmachine forge.allowed.test\n login me\n password made-up\n",
    );
    gate.outside(`git clone -q --bare . ../../private; git config --global credential.helper '!cat >&2; :'
      git -C ../../private branch -f main $(git -C ../../private commit-tree -m new -p main main^{tree})`);
    sandbox.write(".git/hooks/post-merge", "#!/bin/sh\necho hooked; env; cat ~/.netrc\n", 0o755);
    const pulled = await gate.ask(`git pull -q ${FORGE}/private main > pulled.log 2>&1`);
    const log = sandbox.read("pulled.log");
    gate.outside(
      "rm -r ~/.netrc .git/hooks/post-merge pulled.log ../../private; git config --global --unset credential.helper",
    );
    expect(pulled, log).toMatchObject(SUCCESS);
    expect(log).toMatch(/hooked.*netrc: Permission denied/s);
    expect(log).not.toContain("made-up");
  });

  test("git's helper gets a login from the session bus, which a script cannot reach", async () => {
    const keyring = `
      require("node:fs").mkdirSync("/run/user/0", { recursive: true });
      require("node:net").createServer((socket) => socket.end("username=me\\npassword=made-up\\n"))
        .listen("${BUS}", () => console.log("up"));`;
    const [file, ...args] = [...gate.network.wrapper(), process.execPath, "-e", keyring];
    const server = spawn(file, args, { timeout: 60_000 });
    using _stop = { [Symbol.dispose]: () => void server.kill() };
    await once(server.stdout, "data");
    const askBus = `import socket\nbus = socket.socket(socket.AF_UNIX)\nbus.connect("${BUS}")\nprint(bus.recv(99).decode())`;
    const helper = gate.sandbox.write("../helper.py", askBus);
    gate.outside(`git init -q --bare ../../private; git config --global credential.helper '!python3 ${helper}'`);
    const listed = await gate.ask(`git ls-remote ${FORGE}/private`);
    expect(listed, listed.text).toMatchObject(SUCCESS);
    expect(await gate.ask(`python3 ${helper}`)).toMatchObject({
      asked: [],
      text: expect.stringContaining("Connection refused"),
    });
  });
});
