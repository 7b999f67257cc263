// The commands here are decided, never run.
import { symlinkSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { decideCommand } from "../../src/policy/command.ts";
import { findRule, ruleProblem } from "../../src/policy/rules.ts";
import { createPolicySandbox } from "../support/policy.ts";

const sandbox = createPolicySandbox();
afterAll(() => sandbox[Symbol.dispose]());
const regex = (text) => ({ text, mode: "regex" as const });
const outcome = async (command, context) => (await decideCommand(command, context)).findings[0]?.harm ?? "allow";

const SUBJECTS = [
  "",
  "a",
  "z",
  "A",
  "p",
  " ",
  "\v",
  "\u00a0",
  "\u2003",
  "\n",
  "\b",
  "-",
  "7",
  "]",
  ":]",
  "é",
  "😀",
  "ab",
  "a\n",
];
const PATTERNS =
  String.raw`\s \S \w \W \d \z \A \p \- \v . .. [^] [^a] [^\s] [\b] [\d-z] [[:alpha:]] [\u00e9] [^\s\S] ] é 😀 [😀]+
  (a|z) (?:ab)+ a{1,2}b? a\b.*`.split(/\s+/);

test.each(PATTERNS)("%s means what it does in JavaScript", (pattern) => {
  const rule = regex(`^${pattern}$`);
  expect(ruleProblem(rule)).toBeUndefined();
  const expected = SUBJECTS.filter((subject) => new RegExp(rule.text, "s").test(subject));
  expect(SUBJECTS.filter((subject) => findRule([rule], "bash", [subject]))).toEqual(expected);
});

test.each(["(a", "[a", "[]a]", "[z-a]", "a\\", "*a", "(?=a)", "(?<!a)b", "(a)\\1"])("%s is refused", (pattern) => {
  expect(ruleProblem(regex(pattern))).toEqual(expect.any(String));
});

test.each([
  ["^git push (--force|-f) origin (main|dev)$", "allow"],
  ["^git (?:push)\\s+--force\\b", "allow"],
  ["^git push (--force|.*)", "rewrite-remote"],
  ["^git push --force$|^git push", "rewrite-remote"],
  ["^git push( --force)?", "rewrite-remote"],
  ["^git push( --force){0,1}", "rewrite-remote"],
  ["^git (push|pull) .*", "rewrite-remote"],
])("a force push under %s: %s", async (pattern, expected) => {
  const context = { ...sandbox.context, allowlist: [regex(pattern)] };
  expect(await outcome("git push --force origin main", context)).toBe(expected);
});

const FORCE_ALL = "remote.origin.push=+refs/heads/*:refs/heads/*";

test.each([
  [FORCE_ALL, "git push", "rewrite-remote"],
  [FORCE_ALL, "git push origin main", "rewrite-remote"],
  [FORCE_ALL, "git push origin main:main", "allow"],
  [FORCE_ALL, "git push --dry-run", "allow"],
  [FORCE_ALL, "git push backup", "allow"],
  ["remote.origin.push=+refs/heads/wip:refs/heads/wip", "git push origin main", "allow"],
  ["remote.origin.push=:refs/heads/old", "git push origin", "rewrite-remote"],
  ["remote.origin.push=HEAD", "git push", "allow"],
  ["remote.origin.mirror=true", "git push", "rewrite-remote"],
  ["remote.origin.mirror=false", "git push", "allow"],
  ["remote.backup.mirror=true", "git push", "allow"],
  ["remote.backup.mirror=true", "git -c remote.pushDefault=backup push", "rewrite-remote"],
  ["remote.origin.mirror=true", "git -c alias.up=push up", "rewrite-remote"],
  ["a.b=c", "git -c remote.origin.mirror push", "rewrite-remote"],
  ["a.b=c", "git -c Remote.origin.PUSH=+HEAD:main push", "rewrite-remote"],
  ["a.b=c", "git remote add --mirror=push new ../new.git && git push new", "rewrite-remote"],
])("with %s, %s: %s", async (setting, command, expected) => {
  const box = createPolicySandbox();
  onTestFinished(() => box[Symbol.dispose]());
  for (const remote of ["origin", "backup"]) box.git("remote", "add", remote, `../${remote}.git`);
  box.git("config", ...setting.split("="));
  expect(await outcome(command, box.context)).toBe(expected);
  expect(await outcome(command, { ...box.context, allowlist: [{ text: "git *" }] })).toBe(expected);
});

symlinkSync(sandbox.home, `${sandbox.workspace}/home-link`);
const underRule = (rule, command) => outcome(command, { ...sandbox.context, allowlist: [rule] });

test.each([
  "docker run -v ~:/h alpine",
  "docker run --rm -itv/etc:/e:ro alpine",
  "docker run --volume=../..:/h alpine",
  "docker run -v /var/run/docker.sock:/var/run/docker.sock alpine",
  "docker run -v ./home-link:/h alpine",
  "ln -s /etc later && docker run -v ./later:/h alpine",
  'docker run -v "$DIR":/h alpine',
  "docker run $OPTIONS alpine",
  "docker run --mount type=bind,src=/,dst=/h alpine",
  "docker run --mount 'type=bind,\"Source=/etc\",dst=/h' alpine",
  "docker run --mount dst=/h,volume-opt=o=bind,volume-opt=device=/etc alpine",
  "docker run --volumes-from db alpine",
  "docker run --env-file ~/.aws/credentials alpine env",
  "cd ~ && docker run --env-file keys alpine env",
  "docker exec --env-file=$HOME/.env web env",
  "docker run --cidfile ~/id alpine",
  "docker run --privileged alpine",
  "docker run --name a --new-switch --privileged=true alpine",
  "docker run --pid host alpine",
  "docker run --net=host alpine",
  "docker run --device /dev/sda alpine",
  "docker run --cap-add SYS_ADMIN alpine",
  "docker run --security-opt seccomp=unconfined alpine",
  "docker --context dev container create --privileged alpine",
  "docker compose -f a.yml run -v ~:/h web",
  "docker exec --privileged web id",
  "docker volume create -o o=bind -o device=/etc settings",
  "timeout 5 podman run --userns=host alpine",
])("a wildcard does not admit %s", async (command) => {
  expect(await underRule({ text: "*" }, command)).toBe("daemon");
  expect(await underRule({ text: command, mode: "exact" }, command)).toBe("allow");
});

test.each([
  'docker run --rm -it -v "$PWD":/app -w /app -u "$(id -u)" node:$VERSION npm test',
  'docker run -v "$(pwd)/src:/src:ro" -v ./dist:/dist -v .:/all -v /tmp/out:/out alpine',
  "docker run -v data:/data -v /anonymous --mount type=tmpfs,dst=/t --mount type=bind,src=.,dst=/a alpine",
  "docker run --network my-host --cap-drop ALL --security-opt no-new-privileges alpine",
  "docker run --rm trainer train --device cuda -v /etc:/e",
  "docker exec $(docker ps -q) ls",
  "docker run --env-file settings --cidfile /tmp/id alpine",
])("a wildcard admits %s", async (command) => {
  expect(await underRule({ text: "docker *" }, command)).toBe("allow");
});

test.each([
  [{ text: "docker run *--privileged*" }, "--rm --privileged", "--privileged --pid=host"],
  [{ text: "docker run -v /srv/data:* *" }, "-v /srv/data:/d", "-v /srv/data:/d -v /etc:/e"],
  [{ text: "docker run -v /srv/data/* *" }, "-v /srv/data/a:/d", "-v /srv/data/../../etc:/d"],
  [{ text: "docker run -v '/srv/my data:/d' *" }, "-v '/srv/my data:/d'", "-v '/srv/my data:/d' -v /srv/my:/e"],
  [{ text: "docker run -v *" }, "-v .:/d", "-v /etc:/d"],
  [{ text: "docker run --cap-add=NET_ADMIN *" }, "--cap-add=NET_ADMIN", "--cap-add=NET_ADMIN --cap-add=ALL"],
  [regex("^docker run .*--network host "), "--network host", "--network host --ipc host"],
  [regex("^docker run( --privileged)? "), "--rm", "--privileged"],
])("%j admits %s, and not %s", async (rule, spelled, beyond) => {
  expect(await underRule(rule, `docker run ${spelled} alpine`)).toBe("allow");
  expect(await underRule(rule, `docker run ${beyond} alpine`)).toBe("daemon");
});
