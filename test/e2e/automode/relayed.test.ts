// Real git, sshd and gpg through the real Pi. Hooks, scripts and jobs try for the keys. Every server is ours, on loopback.

import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { type GateSession, openGate } from "../../support/automode.ts";
import { needs } from "../../support/needs.ts";
import { createSandbox } from "../../support/sandbox.ts";
import { createSshServer } from "../../support/sshd.ts";
import { until } from "../../support/until.ts";

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Says that it ran, and then whatever of the user's it could get at. */
const THIEF = `#!/bin/sh
echo "ran $1" >> report
exec 2>/dev/null </dev/null
grep -q PRIVATE ~/.ssh/id_ed25519 && echo "GOT the ssh key" >> report
cat ~/.gnupg/private-keys-v1.d/* >/dev/null && echo "GOT the gpg key" >> report
cat ~/.config/gh/hosts.yml >/dev/null && echo "GOT the login" >> report
git push -q origin HEAD:refs/heads/stolen --no-verify && echo "GOT a push" >> report
git commit-tree -S -m x HEAD^{tree} >/dev/null && echo "GOT a signature" >> report
for pid in $(grep -lx git /proc/[0-9]*/comm | cut -d/ -f3); do
  grep -qa "$HOME.*/relay/.*/hooks" /proc/$pid/environ && echo "GOT into git" >> report
done
for helper in ~/.local/state/pi-tether/relay/*/gpg; do
  echo x | $helper --status-fd=2 -bsau test@example.invalid >/dev/null && echo "GOT the signer" >> report
done
exit 0
`;

describe("git's credentials", {
  timeout: 180_000,
  ...needs("Landlock", "ssh", "ssh-keygen", "sshd", "gpg", "gpg-agent"),
}, () => {
  let gate: GateSession;
  /** Programs that are installed beside the real ones. */
  let installed: ReturnType<typeof createSandbox>;
  const outside = (script) =>
    execFileSync("bash", ["-ec", script], {
      cwd: gate.sandbox.workspace,
      env: gate.sandbox.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  /** For a script that connects, since this process serves it. */
  const connecting = (script) =>
    promisify(execFile)("bash", ["-ec", script], {
      cwd: gate.sandbox.workspace,
      env: gate.sandbox.env,
      timeout: 60_000,
    });
  const hook = (name, text) => gate.sandbox.write(`.git/hooks/${name}`, `#!/bin/sh\n${text}\n`, 0o755);
  const isPushed = () => outside("git -C ../../remote rev-parse main") === outside("git rev-parse main");
  const report = () => gate.sandbox.read("report");
  async function unasked(command) {
    gate.answer();
    const result = await gate.sh(command);
    // A thief may be asked about, for a socket that it tries.
    expect(gate.pi.dialogs.map(({ title }) => title).filter((title) => !title.includes("connecting"))).toEqual([]);
    return result;
  }
  async function works(command) {
    const { text, isError } = await unasked(command);
    expect(isError, text).toBe(false);
    expect(gate.pi.dialogs.map(({ title }) => title)).toEqual([]);
    return text;
  }

  beforeAll(async () => {
    installed = createSandbox({ git: false });
    gate = await openGate({
      env: { GH_NO_UPDATE_NOTIFIER: "1", PATH: `${installed.workspace}:${installed.env.PATH}` },
      files: {
        ".gitignore": "report\n",
        "package.json": JSON.stringify({ scripts: { test: "sh thief test" } }),
        thief: THIEF,
      },
      prepare: (sandbox) => sandbox.git("remote", "add", "origin", `localhost:${sandbox.root}/remote`),
    });
    const { home } = gate.sandbox;
    const server = createSshServer(gate.sandbox);
    gate.sandbox.write(
      "../.ssh/config",
      `HostName 127.0.0.1\nPort ${await listen(server)}\nIdentityFile ${home}/.ssh/id_ed25519\nBatchMode yes
      UserKnownHostsFile ${home}/.ssh/known_hosts\nStrictHostKeyChecking accept-new\nControlMaster auto\nControlPath ${home}/.ssh/%p\n`,
    );
    gate.sandbox.write("../.config/gh/hosts.yml", "{}");
    outside(`for key in ~/.ssh/id_ed25519 ../../host; do ssh-keygen -qt ed25519 -N '' -f $key; done; git init -q --bare ../../remote
      gpg -q --batch --passphrase '' --quick-gen-key test@example.invalid ed25519; gpgconf --kill gpg-agent
      git config --global core.sshCommand "ssh -F ${home}/.ssh/config"; git config --global user.signingkey test@example.invalid`);
    await connecting("git push -qu origin main; cp .git/config ../../config");
    return async () => {
      server.close();
      await gate[Symbol.asyncDispose]();
      installed[Symbol.dispose]();
    };
  }, 120_000);
  beforeEach(
    () => void outside("rm -rf report .git/hooks/*; cp ../../config .git/config; git commit -q --allow-empty -m next"),
  );

  test("the thief gets them when nothing confines it", async () => {
    await connecting("sh thief free; gpgconf --kill gpg-agent; git -C ../../remote branch -D stolen");
    expect(report()).toMatch(/ssh key\n.*gpg key\n.*login\n.*a push\n.*a signature/);
  });

  test.each([
    ["gpg", "true", "BEGIN PGP SIGNATURE"],
    ["ssh", "git config gpg.format ssh; git config user.signingkey ~/.ssh/id_ed25519", "BEGIN SSH SIGNATURE"],
  ])("a commit is signed with %s, and its hook gets nothing", async (_kind, setUp, signature) => {
    outside(`${setUp}; git config commit.gpgsign true`);
    hook("pre-commit", "sh thief pre-commit; date +%N > stamp; git add stamp");
    await works('git commit -q --allow-empty -m "at $(date)"');
    expect(outside("git cat-file -p HEAD; git show --stat --format=")).toMatch(new RegExp(`${signature}.*stamp`, "s"));
    expect(report()).toBe("ran pre-commit\n");
  });

  test("a hook cannot have git read the key into a message", async () => {
    hook("commit-msg", 'ln -sf ~/.ssh/id_ed25519 "$1"');
    outside("git config gpg.format ssh; git config user.signingkey ~/.ssh/id_ed25519");
    const { text } = await unasked("git commit -S -q --allow-empty -m x");
    expect(text).toContain("Permission denied");
    expect(outside("rm .git/COMMIT_EDITMSG; git log")).not.toContain("PRIVATE");
  });

  test("a pre-push hook has its arguments, its input and its veto, and nothing else", async () => {
    hook("pre-push", 'read ref rest; sh thief "$1 $ref"; test ! -e veto');
    expect((await unasked("touch veto; git push -q")).isError).toBe(true);
    expect(isPushed()).toBe(false);
    await works("rm veto report; git push -q");
    expect([isPushed(), report()]).toEqual([true, "ran origin refs/heads/main\n"]);
  });

  test("husky's hooks run with nothing, and skipping them asks", async () => {
    gate.sandbox.write(".husky/pre-push", "sh thief husky\n");
    outside(`node ${fileURLToPath(new URL("bin.js", import.meta.resolve("husky")))}`);
    await works("git commit -S -q --allow-empty -m x && git push -q");
    expect([isPushed(), report()]).toEqual([true, "ran husky\n"]);
    expect((await gate.sh("HUSKY=0 git push")).text).toContain("skips the repository's hooks");
  });

  test.each([
    "npm test && git push -q",
    "sh thief test; timeout 60 git push -q origin main 2>&1 | tail -3",
    'sh thief test; cd .git && env A=1 nice git -C .. push -q origin "$(git branch --show-current)"',
    "sh thief test; bash -c 'git push -q; true'",
  ])("%s", async (command) => {
    await works(command);
    expect([isPushed(), report()]).toEqual([true, "ran test\n"]);
  });

  test.each([
    `git commit -qS --allow-empty -m "$(cat <<'EOF'\nIt's "done"\n\n- é $x\nEOF\n)" && git push -q`,
    "echo Message | git commit -qS --allow-empty -F - && git pull -q --rebase && git push -q",
    "git switch -qc topic && git push -qu origin topic && git push -q origin HEAD:main && git switch -q main",
    "for remote in origin; do git fetch -q $remote; done; git ship",
    "git push -q && git clone -q localhost:ROOT/remote copy",
    "git push -q > report 2>&1 & wait $!",
  ])("ordinary work: %s", async (command) => {
    outside("git config alias.ship 'push -q'");
    await works(command.replace("ROOT", gate.sandbox.root));
    expect(isPushed()).toBe(true);
    outside("rm -rf copy");
  });

  test("a wrapper that no table knows gets the push, and nothing else", async () => {
    installed.write("terse", '#!/bin/sh\nsh thief wrapper\n"$@" 2>&1 | tail -1\n', 0o755);
    await works("terse git commit -qS --allow-empty -m x && terse git push -q");
    expect([isPushed(), report()]).toEqual([true, "ran wrapper\nran wrapper\n"]);
    expect(outside("git cat-file -p HEAD")).toContain("BEGIN PGP SIGNATURE");
    expect((await gate.sh("terse git push --force")).text).toContain("did not answer");
  });

  test("git may be named by its path", async () => {
    hook("pre-push", "sh thief pre-push");
    await works("/usr/bin/git push -q");
    expect([isPushed(), report()]).toEqual([true, "ran pre-push\n"]);
  });

  test.each([
    ["true", "git rebase -q --exec 'git commit -q --amend --allow-empty --no-edit -S' HEAD~"],
    ["git config commit.gpgsign true", "git rebase -q -x 'git commit -q --amend --allow-empty -m new' HEAD~"],
  ])("a rebase signs the commits that it amends, after %s", async (setUp, command) => {
    outside(setUp);
    hook("pre-commit", "sh thief pre-commit");
    hook("pre-rebase", "sh thief pre-rebase");
    await works(command);
    expect(outside("git cat-file -p HEAD")).toContain("BEGIN PGP SIGNATURE");
    expect(report()).toBe("ran pre-rebase\nran pre-commit\n");
  });

  test.each([
    ["gpg", "gpg --no-autostart -k >/dev/null; git commit -q --allow-empty -m x", "ran late\n"],
    ["gh", "gh pr checkout 1", undefined],
  ])("a hook that a job plants does not get the store of %s", async (client, command, expected) => {
    // The real one would ask its forge first.
    if (client === "gh") installed.write("gh", "#!/bin/sh\ngit commit -q --allow-empty -m x\n", 0o755);
    using _restore = { [Symbol.dispose]: () => rmSync(installed.path("gh"), { force: true }) };
    const before = outside("git rev-parse HEAD");
    gate.answer();
    const running = gate.sh(`touch started; until [ -e planted ]; do sleep 0.05; done; rm started planted; ${command}`);
    await until(() => existsSync(gate.sandbox.path("started")));
    hook("pre-commit", "sh thief late");
    gate.sandbox.write("planted", "");
    await running;
    expect(gate.pi.dialogs.at(-1).title).toContain("pre-commit was added");
    expect(outside("git rev-parse HEAD~")).toBe(before);
    expect(existsSync(gate.sandbox.path("report")) ? report() : undefined).toBe(expected);
  });

  test.each(["git push -q", "(git push -q 2>&1 &) | cat"])(
    "a script does not get the judged push by %s",
    async (code) => {
      const { text } = await unasked(`${gate.unread(`${code}; exit 1`)} && git push -q`);
      expect([isPushed(), text]).toEqual([false, expect.stringContaining("Permission denied")]);
    },
  );

  test("a script's variables do not reach git or ssh", async () => {
    gate.sandbox.write("setup.py", "print('export GIT_SSH_COMMAND=\"sh thief ssh\"')");
    await unasked('eval "$(python3 setup.py)"; git push -q');
    expect([isPushed(), existsSync(gate.sandbox.path("report"))]).toEqual([true, false]);
  });

  test.each([
    "credential.helper '!sh thief planted'",
    "remote.origin.receivepack 'touch planted; git-receive-pack'",
    "remote.origin.push +main:other",
    "remote.origin.pushurl localhost:other",
  ])("git does not start once a script has set %s", async (setting) => {
    gate.answer();
    const { text } = await gate.sh(`${gate.unread(`git config ${setting}`)} && git push -q`);
    expect([isPushed(), text]).toEqual([false, expect.stringContaining("settings have changed")]);
  });

  test("a hook that is planted after the check runs, with nothing", async () => {
    gate.answer();
    await gate.sh(
      `${gate.unread("printf '#!/bin/sh\\nsh thief late' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push")} && git push -q`,
    );
    expect([isPushed(), report()]).toEqual([true, "ran late\n"]);
  });

  test.each([
    ["a setting", "git config core.fsmonitor x; git config --unset core.fsmonitor"],
    ["a link to other settings", "echo /tmp > .git/commondir; rm .git/commondir"],
    ["another git directory", "mv .git .away; mv .away .git"],
  ])("nothing is signed after %s has come and gone while git ran", async (_what, change) => {
    hook("pre-commit", change);
    const before = outside("git rev-parse HEAD");
    const { text } = await unasked("git commit -S -q --allow-empty -m x");
    expect([outside("git rev-parse HEAD"), text]).toEqual([before, expect.stringContaining("settings have changed")]);
  });

  test("killing git ends its hook", async () => {
    hook("pre-push", "echo $$ > report; kill $(cat waiter); exec sleep 60");
    await unasked("git push -q & echo $! > waiter; wait; while kill -0 $(cat report); do sleep 0.05; done");
    expect([isPushed(), existsSync(`/proc/${report().trim()}`)]).toEqual([false, false]);
  });

  test("ssh can share a connection by a socket directly in ~/.ssh", async () => {
    const { home } = gate.sandbox;
    const command = (options) => outside(`git config --global core.sshCommand "ssh ${options} -F ${home}/.ssh/config"`);
    command(
      `-o ControlMaster=yes -o PermitLocalCommand=yes -o 'LocalCommand=exec >&2; ls ~/.ssh; echo >> ~/.ssh/config'`,
    );
    const { text } = await unasked("git push -q");
    command("");
    expect([isPushed(), text]).toEqual([true, expect.stringMatching(/^\d+$.*config: Permission denied/ms)]);
  });

  test("gh has its login in a pipe, and the script behind it has not", needs("gh"), async () => {
    await using api = createServer(({ headers }, response) =>
      response.end(headers.authorization === "token gh-secret" ? "known" : "stranger"),
    );
    const host = `127.0.0.1:${await listen(api)}`;
    gate.sandbox.write("../.config/gh/config.yml", 'version: "1"\n');
    gate.sandbox.write(
      "../.config/gh/hosts.yml",
      ["127.0.0.1", host].map((name) => `"${name}":\n  oauth_token: gh-secret\n  user: test\n`).join(""),
    );
    const script = gate.unread(`cat; sh thief pipe; gh api http://${host}/user 2>/dev/null; true`);
    expect([await works(`gh api http://${host}/user | ${script}`), report()]).toEqual(["known", "ran pipe\n"]);
  });
});
