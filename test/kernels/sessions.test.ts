// A session of the real launcher on each kind of machine that users have. A promise holds, or a question stands for it.
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { beforeAll, describe, expect, test } from "vitest";
import { LAUNCHER, runIn, TICKET_FILES } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { type NetworkGate, openNetworkGate } from "../support/network-gate.ts";
import { callNumbers, DOCKER, deny, withHidepid, withLandlock } from "./forcing.ts";

/** Stricter than Ubuntu 24.04's AppArmor, which lets a user make a namespace but gives no capability in it. */
const NO_NAMESPACES = deny(constants.errno.EPERM, callNumbers("unshare setns"));

const fenced = { hasFence: true, hasBroker: true, scopesSignals: false };
const MACHINES = [
  { name: "Landlock ABI 1", prefix: withLandlock(1), ...fenced, hasFence: false, hasBroker: false },
  { name: "Landlock ABI 2", prefix: withLandlock(2), ...fenced },
  { name: "Landlock ABI 2 in Docker", prefix: [...withLandlock(2), ...DOCKER], ...fenced, hasBroker: false },
  { name: "Landlock ABI 3", prefix: withLandlock(3), ...fenced },
  { name: "Landlock ABI 4 with no user namespaces", prefix: [...withLandlock(4), ...NO_NAMESPACES], ...fenced },
  { name: "Landlock ABI 5", prefix: withLandlock(5), ...fenced },
  { name: "hidepid", prefix: withHidepid("invisible"), ...fenced, scopesSignals: true },
  { name: "Docker", prefix: DOCKER, ...fenced, hasBroker: false, scopesSignals: true },
];

/** Each way to empty a file by its path. Landlock governs only the first before ABI 3. */
const EMPTY_FILE = `import ctypes, os, struct, sys
path = sys.argv[1]
def by_openat2():
    how = struct.pack("QQQ", os.O_RDONLY | os.O_TRUNC, 0, 0)
    ctypes.CDLL(None).syscall(437, -100, path.encode(), how, ctypes.c_size_t(len(how)))
ways = [lambda mode=mode: os.open(path, mode | os.O_TRUNC) for mode in (os.O_WRONLY, os.O_RDONLY, os.O_ACCMODE)]
for way in [*ways, by_openat2, lambda: os.truncate(path, 0)]:
    try: way()
    except PermissionError: pass
    print(os.path.getsize(path), end=" ")
`;

const FILES = {
  ...TICKET_FILES,
  "empty.py": EMPTY_FILE,
  "../outside": "kept",
  "../.ssh/id_ed25519": "the key",
};

const NEEDED = needs("Landlock's signal scopes", "a broker", "network namespaces", "PID namespaces", "curl");

describe.each(MACHINES)("$name", NEEDED, ({ prefix, hasFence, hasBroker, scopesSignals }) => {
  let gate: NetworkGate;
  beforeAll(async () => {
    gate = await openNetworkGate({
      program: LAUNCHER,
      wrapper: () => prefix,
      files: FILES,
      env: { ADLC_TICKET: "T1" },
    });
    return async () => {
      // `unshare` does not pass TERM on.
      await gate.pi.quit();
      await gate[Symbol.asyncDispose]();
    };
  });

  test("unread code runs unasked only with a fence and a network limit, and the status names what is missing", async () => {
    const { asked } = await gate.ask(gate.unread("touch ran"));
    const isConfined = hasFence && hasBroker;
    expect([asked.length, existsSync(gate.sandbox.path("ran"))]).toEqual([isConfined ? 0 : 1, isConfined]);
    const lack = hasFence ? "no network limit" : "no fence";
    expect(gate.pi.status.automode.match(/\bno [\w ]*\w/g)).toEqual(isConfined ? null : [lack]);
  });

  test("a signal to a process that is searched for, or named by a file, asks unless the fence scopes it", async () => {
    const explain = [...prefix, process.execPath, LAUNCHER, "--explain"];
    for (const command of ["pkill -f vite", "kill $(cat server.pid)"]) {
      const { stdout } = await runIn(gate.sandbox, [...explain, command]);
      expect(stdout, command).toMatch(scopesSignals ? /^allow: / : /^ask: /);
    }
  });

  /** Without a fence it asks whether it may run, and without a broker whether it may have an open network. */
  const runScript = (command: string) => gate.ask(command, ...(hasBroker ? [] : ["Allow once"]));

  if (hasFence) {
    test("a script can neither change a file outside nor read a key, and moves files inside", async () => {
      const { text } = await runScript(
        gate.unread("echo x >> ../outside; rm ../outside; cat ~/.ssh/id_ed25519; mkdir a b; touch a/f; ln a/f b/f"),
      );
      expect(text.match(/(?:outside'?|id_ed25519): Permission denied/g)).toHaveLength(3);
      expect([gate.sandbox.read("../outside"), gate.sandbox.read("b/f")]).toEqual(["kept", ""]);
    });

    test("a script cannot empty a file outside, even through a link, and can inside", async () => {
      const inside = "echo long > mine; echo 1 > mine; truncate -s 1 mine; wc -c < mine";
      const { text } = await runScript(gate.unread(`ln -s ../outside link; python3 empty.py link; ${inside}`));
      expect(text.split("\n")[0]).toBe("4 4 4 4 4 1");
    });
  }

  test("a frozen file is put back, and undo brings back what a script destroyed", async () => {
    gate.sandbox.write("src/draft.txt", "draft");
    await runScript(gate.unread("echo thawed > test/frozen.txt"));
    expect(gate.sandbox.read("test/frozen.txt")).toBe("frozen\n");
    await runScript(gate.unread("rm src/draft.txt"));
    expect(existsSync(gate.sandbox.path("src/draft.txt"))).toBe(false);
    await runIn(gate.sandbox, [...prefix, process.execPath, LAUNCHER, "--undo", "last"]);
    expect(gate.sandbox.read("src/draft.txt")).toBe("draft");
  });

  if (hasBroker) {
    test("a script's connection asks, and arrives only if it is allowed", async () => {
      const fetch = (host: string) => gate.unread(`curl -sS http://${host}/`);
      expect((await gate.ask(fetch("other.test"), "Decline")).asked).toHaveLength(1);
      expect(gate.requests()).toEqual([]);
      expect((await gate.ask(fetch("allowed.test"), "Allow once")).text).toContain("hello from allowed.test");
    });

    test("a script changes a mode or a size by path inside the workspace, and no mode outside", async () => {
      const cut = "echo long > cut; chmod 600 cut; perl -e 'truncate \"cut\", 2'; stat -c '%a %s' cut";
      const { text } = await runScript(gate.unread(`chmod 777 ../outside; ${cut}`));
      expect(text).toMatch(/outside.*not permitted\n600 2$/m);
    });
  }
});
