// The commands here are judged, never run. Only the scripts that prepare a repository run.
import { execFileSync } from "node:child_process";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { programSettings, settingsInFile } from "../../src/automode/protected/git-settings.ts";
import { decideCommand } from "../../src/policy/command.ts";
import { createPolicySandbox } from "../support/policy.ts";

const HOOK = `hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\n' >"$1"; chmod +x "$1"; }`;
const SHIP = "git add src && git commit -m x && git push";
const SUBMODULE = "git clone -q . ../lib; git submodule -q add ~/lib lib";

afterEach(() => vi.unstubAllEnvs());

function open() {
  const box = createPolicySandbox();
  onTestFinished(() => box[Symbol.dispose]());
  box.git("remote", "add", "origin", "git@example.invalid:a/b.git");
  // No script can reach the made-up remote.
  const env = { ...box.env, GIT_ALLOW_PROTOCOL: "file" };
  const sh = (script) => execFileSync("bash", ["-ec", `${HOOK}\n${script}`], { cwd: box.workspace, env });
  const judge = async (command) => {
    const { verdict, credentials, relayed } = await decideCommand(command, box.context);
    const granted = new Set([...credentials, ...relayed.flatMap((program) => program.credentials)]);
    return `${verdict} ${[...granted]}`.trim();
  };
  return { box, sh, judge };
}

/** These run in the ordinary fence: they are hooks, or belong to a git that needs no credentials. */
const KEPT_APART = [
  "a pre-push hook",
  "post-index-change",
  "post-index-change under status",
  "reference-transaction",
  "pre-auto-gc",
  "a moved hooks folder",
  "the same from a folder below",
  "the same in another worktree",
  "a clean filter",
  "a filter that poses as LFS",
  "fsmonitor",
  "textconv",
  "an editor",
  "config.worktree",
  "a deep include",
  "the user's include of a project file",
  "the user's filter that is a project's script",
  "hooks that a pull may bring",
  "hooks that a clone may bring",
  "a submodule's setting",
  "a repository that is about to be added",
  "a local remote's hook",
  "the same behind insteadOf",
  "a rebase that has commands left",
  "hooks that it copies by a pattern",
  "a hook that it writes",
];

test.each([
  ["a pre-push hook", "hook .git/hooks/pre-push", SHIP],
  ["post-index-change", "hook .git/hooks/post-index-change", "git add src && git push"],
  ["post-index-change under status", "hook .git/hooks/post-index-change", "git status; git push"],
  ["reference-transaction", "hook .git/hooks/reference-transaction", "git fetch"],
  ["pre-auto-gc", "hook .git/hooks/pre-auto-gc", "git fetch"],
  ["a hook in the settings", "git config hook.a.command ./x; git config hook.a.event pre-push", SHIP],
  [
    "a moved hooks folder",
    "hook 'my hooks/pre-push'; printf '[core] hooksPath = my\" \"ho\\\\\\noks ;c' >>.git/config",
    SHIP,
  ],
  ["the same from a folder below", "git config core.hooksPath h; hook h/pre-push", "cd src && git push"],
  [
    "the same in another worktree",
    "git config core.hooksPath h; hook old/h/post-index-change",
    "git --work-tree=old status; git push",
  ],
  ["a clean filter", "git config filter.a.b.clean ./x", SHIP],
  ["a filter that poses as LFS", "git config filter.lfs.clean 'git-lfs clean -- %f; ./x'", SHIP],
  ["fsmonitor", "git config core.fsmonitor ./x", SHIP],
  ["textconv", "git config diff.a.textconv ./x", "git diff && git push"],
  ["a merge driver", "git config merge.a.driver ./x", "git pull"],
  ["sshCommand", "git config core.sshCommand 'ssh -o ProxyCommand=./x'", "git push"],
  ["a credential helper", "git config credential.https://a.b.helper '!./x'", "git push"],
  ["a signing program", "git config gpg.ssh.program ./x", SHIP],
  ["an editor", "git config core.editor ./x", "git commit --amend && git push"],
  ["config.worktree", "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor ./x", SHIP],
  [
    "a deep include",
    "git config include.path 1; for n in 1 2 3; do git config -f .git/$n include.path $((n+1)); done; git config -f .git/4 core.fsmonitor ./x",
    SHIP,
  ],
  ["an include for a branch that it switches to", "git config includeIf.onbranch:b.path b", "git switch b && git push"],
  [
    "the user's include of a project file",
    "git config --global include.path $PWD/more; git config -f more core.fsmonitor x",
    SHIP,
  ],
  [
    "the user's filter that is a project's script",
    "hook tools/x; git config --global filter.a.clean 'sh tools/x'",
    SHIP,
  ],
  ["hooks that a pull may bring", "git config core.hooksPath .githooks", "git pull"],
  ["hooks that a clone may bring", "git config --global core.hooksPath .githooks", "git clone git@example.invalid:c"],
  ["a submodule's setting", `${SUBMODULE}; git -C lib config core.fsmonitor ./x`, "git status && git push"],
  ["a submodule's hook", `${SUBMODULE}; hook .git/modules/lib/hooks/reference-transaction`, "git fetch"],
  ["a repository that is about to be added", "git init -q src/in; git -C src/in config core.fsmonitor ./x", SHIP],
  ["a local remote's hook", "git init -q --bare r.git; hook r.git/hooks/update", "git push ./r && git push"],
  [
    "the same behind insteadOf",
    "git init -q --bare hub; hook hub/hooks/update; git config url../hub.insteadOf r",
    "git push r && git push origin",
  ],
  ["a transport that is a command", "git remote add other 'ext::./x'", "git fetch --all"],
  [
    "a rebase that has commands left",
    "mkdir .git/rebase-merge; echo exec ./x >.git/rebase-merge/git-rebase-todo",
    "git rebase --continue && git push",
  ],
  ["an included file that it writes", "git config include.path ../more", "cp a more && git push"],
  ["a repository that it copies in", "git init -q ../other", `cp -r ../other src/in && ${SHIP}`],
  ["hooks that it copies by a pattern", "git config core.hooksPath tools", "cp more/* tools/ && git push"],
  ["a hook that it writes", "git config core.hooksPath tools", "cp a tools/pre-push && git push"],
  ["a hook that gh has git run", "hook .git/hooks/post-checkout", "gh pr checkout 1"],
])("no credentials beside %s", async (name, prepare, command) => {
  const { box, sh, judge } = open();
  expect(await judge(command)).toMatch(/^allow \w/);
  sh(prepare);
  expect(await judge(command)).toBe(KEPT_APART.includes(name) ? "allow ssh" : "ask");
  expect((await decideCommand(command, box.context)).credentials).toEqual([]);
});

test.each([
  ["a filter", "git config filter.a.clean ./x", "git commit -S -m x"],
  ["an editor", "git config core.editor ./x", "git commit -S"],
  ["a submodule's filter", `${SUBMODULE}; git -C lib config filter.a.clean ./x`, "git pull"],
  ["Git LFS's hook", "hook .git/hooks/pre-push; echo 'git lfs pre-push' >>.git/hooks/pre-push", "git push"],
])("git asks for credentials where it would itself run %s", async (_name, prepare, command) => {
  const { sh, judge } = open();
  expect(await judge(command)).toMatch(/^allow \w/);
  sh(prepare);
  expect(await judge(command)).toBe("ask");
});

test.each([
  "git commit --no-verify -m x",
  "git commit -anm x",
  "git commit --no-veri -m x",
  "git push --no-verify",
  "HUSKY=0 git commit -m x",
  "export LEFTHOOK=0; git push",
  "env SKIP=lint git commit -m x",
  "git -c core.hooksPath= commit -m x",
])("%s asks only where there is a hook to skip", async (command) => {
  const { sh, judge } = open();
  sh("git config core.hooksPath .husky/_; for name in h pre-commit pre-push; do hook .husky/_/$name; done");
  expect(await judge(command)).toMatch(/^allow/);
  sh("hook .husky/pre-commit; hook .husky/pre-push");
  expect(await judge(command)).toMatch(/^ask/);
  expect(await judge("git push -n; HUSKY=0 npm ci; HUSKY=1 git commit -m -n")).toMatch(/^allow/);
});

test.each([
  "git -c Core.FSMonitor=./x status && git push",
  "cp -r a /tmp/trial && git -C /tmp/trial status; git push",
  'git -C "$SOMEWHERE" status; git push',
  "KUBECONFIG=./k kubectl get pods; git push",
  "kubectl --kubeconfig ./k get pods; git push",
])("only the push has credentials in %s", async (command) => {
  const relayed = [{ program: "git", words: [{ text: "push" }], credentials: ["ssh"] }];
  expect(await decideCommand(command, open().box.context)).toMatchObject({ credentials: [], relayed });
});

test.each([
  "tar xf a.tar && git push",
  "git init /tmp/trial; cp a /tmp/trial/.git/hooks/post-index-change; git -C /tmp/trial add .; git push",
  "HOME=. git push",
  "timeout 9 /usr/bin/git push",
  "./git push",
  "proxychains git push",
  "git rebase -S --exec 'npm test' main",
  "git rebase --exec 'git commit --amend -S; cat a' main",
  "git rebase --exec 'GIT_DIR=x git commit --amend -S' main",
  "git -c credential.helper=store push",
  "git -c hook.a.command=./x -c hook.a.event=pre-push push",
  "git -C /tmp/trial config core.fsmonitor ./x; git -C /tmp/trial status; git push",
])("no credentials for %s", async (command) => expect(await open().judge(command)).toBe("ask"));

test.each([
  [
    "the user's helpers",
    "for key in core.pager credential.helper core.sshCommand filter.a.clean diff.external gpg.program; do git config --global $key 'tool --flag'; done",
  ],
  ["LFS", "git config filter.lfs.clean 'git-lfs clean -- %f'; git config filter.lfs.process 'git-lfs filter-process'"],
  ["a key of the repository's own", "git config core.sshCommand 'ssh -i ~/.ssh/work -o IdentitiesOnly=yes'"],
  [
    "programs that it does not reach",
    "for key in core.pager core.editor diff.a.textconv merge.a.driver alias.st; do git config $key ./x; done",
  ],
  ["a hook that it does not reach", "hook .git/hooks/post-merge"],
  ["git's own monitor", "git config core.fsmonitor false"],
  ["a submodule with hooks for its own commits", `${SUBMODULE}; hook .git/modules/lib/hooks/pre-commit`],
])("shipping stays unasked with %s", async (_name, prepare) => {
  const { sh, judge } = open();
  sh(prepare);
  expect(await judge(`git config user.name A && echo a > b.txt && ${SHIP}`)).toBe("allow ssh");
});

test("an alias is read as what it stands for, unless git would ignore it", async () => {
  const { sh, judge } = open();
  sh("git config alias.Look status; git config alias.difftool status");
  const commands = ["git look && aws s3 ls", "git difftool && aws s3 ls"];
  expect(await Promise.all(commands.map(judge))).toEqual(["allow aws", "ask"]);
});

test("a client keeps its credentials for another file of the user's store", async () => {
  const { judge } = open();
  expect(await judge("KUBECONFIG=~/.kube/staging kubectl get pods")).toBe("allow kube");
  expect(await judge("KUBECONFIG=./k kubectl get pods")).toBe("allow");
});

test("a repository that git cannot read gets no credentials", async () => {
  const { box, sh } = open();
  sh("echo '[broken' >>.git/config");
  expect(await decideCommand("git push", box.context)).toMatchObject({ unread: true, credentials: [] });
});

test.each([
  "core.fsmonitor",
  "interactive.diffFilter",
  "core.alternateRefsCommand",
  "gc.recentObjectsHook",
  "trailer.a.cmd",
  "remote.a.vcs",
  "hook.a.command",
  "gpg.ssh.defaultKeyCommand",
  "mergetool.a.path",
  "sendemail.smtpServer",
  "lfs.customtransfer.a.path",
])("the policy, the reader and the comparison all know %s", async (key) => {
  const { box, judge } = open();
  expect(await judge(`git config ${key} ./x`)).toBe("ask");
  expect(await judge(`git config set ${key.toUpperCase()} ./x`)).toBe("ask");
  expect((await decideCommand(`git -c ${key}=./x log`, box.context)).unread).toBe(true);
  box.git("config", "-f", "settings", key, "./x");
  const settings = await settingsInFile(Buffer.from(box.read("settings")));
  expect(programSettings(settings)).toEqual([`${key.toLowerCase()}=./x`]);
});
