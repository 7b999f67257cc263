import { linkSync, symlinkSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { shellQuote } from "../../src/common/text.ts";
import { decideCommand } from "../../src/policy/command.ts";
import { ruleProblem } from "../../src/policy/rules.ts";
import { decideFile, decideOtherTool } from "../../src/policy/tools.ts";
import type { PolicyContext } from "../../src/policy/types.ts";
import { createPolicySandbox } from "../support/policy.ts";
import { seededRandom } from "../support/random.ts";
import { BLOCKED, HARMFUL, ROUTINE } from "./commands.ts";

const sandbox = createPolicySandbox();
afterAll(() => sandbox[Symbol.dispose]());
const work = sandbox.context.uncommitted(sandbox.workspace);
const context = { ...sandbox.context, uncommitted: () => work };
const decide = (command: string, changes: Partial<PolicyContext> = {}) =>
  decideCommand(command, { ...context, ...changes });
const verdict = async (command: string, changes?: Partial<PolicyContext>) => (await decide(command, changes)).verdict;

describe.each(Object.entries(ROUTINE))("allows %s", (_, commands) => {
  test.each(commands)("%s", async (command) => expect((await decide(command)).findings).toEqual([]));
});

describe.each(Object.entries(HARMFUL))("holds %s", (_, commands) => {
  test.each(commands)("%s", async (command) => {
    const { findings } = await decide(command);
    expect(findings.filter(({ part, reason }) => part !== "" && !reason.includes("\0"))).not.toEqual([]);
  });
});

test.each(BLOCKED)("blocks %s, whatever the rules", async (command) => {
  expect(await verdict(command, { allowlist: [{ text: "*" }] })).toBe("block");
});

test("a syntax error is the model's to mend", async () => {
  expect((await decide("echo 'a")).findings).toMatchObject([{ verdict: "block", harm: "syntax" }]);
});

describe("circumstances", () => {
  test("unread code asks without a fence, or where the workspace is the home", async () => {
    expect(await verdict("npm test", { fenced: false })).toBe("ask");
    expect(await verdict("ls src | wc -l", { fenced: false })).toBe("allow");
    const atHome = { cwd: sandbox.home, places: { ...context.places, workspace: sandbox.home } };
    expect([await verdict("npm test", atHome), await verdict("touch a", atHome), await verdict("ls", atHome)]).toEqual([
      "ask",
      "ask",
      "allow",
    ]);
  });

  test("directives ask", async () => {
    expect([await verdict("# keep: server\nls"), await verdict("# unfenced: why\nls")]).toEqual(["ask", "ask"]);
  });

  test("a clean worktree has nothing to discard, and a failing git proves nothing", async () => {
    expect(await verdict("git reset --hard", { uncommitted: async () => [] })).toBe("allow");
    expect(await verdict("rm -r old", { uncommitted: async () => undefined })).toBe("ask");
  });

  test("a file's age does not make it the agent's", async () => {
    expect(await verdict("rm notes/draft.md")).toBe("ask");
    expect(await verdict("rm notes/draft.md", { sessionStartedAt: 1 })).toBe("ask");
    expect(await verdict("rm src/app.ts", { sessionStartedAt: 1 })).toBe("ask");
  });

  test("only a bare signal to our own process may leave the fence", async () => {
    expect((await decide("kill -9 4242; sleep 1")).onlySignalsOwn).toBe(true);
    expect((await decide("kill 4242; cat a")).onlySignalsOwn).toBe(false);
  });

  test("credentials go to git and gh alone, or to a command in which every program is known", async () => {
    using own = createPolicySandbox();
    own.git("remote", "add", "origin", "git@example.invalid:a/b.git");
    const judge = (command: string) => decideCommand(command, own.context);
    expect(await judge("git commit -S -m x && git push")).toMatchObject({
      verdict: "allow",
      credentials: [],
      relayed: [{ credentials: ["gpg"] }, { credentials: ["ssh"] }],
    });
    for (const mixed of ["npm test && git push", "gh pr list; env", "gh pr list | node count.js"]) {
      expect(await judge(mixed), mixed).toMatchObject({ credentials: [], relayed: [{}] });
    }
    for (const mixed of [
      "npm test && aws s3 ls",
      "PATH=. git fetch",
      "aws s3 ls; env",
      "aws s3 ls; printenv AWS_PROFILE",
      "gh api user --jq env.GH_TOKEN",
      "node notes.js; gh pr comment 1 --body-file notes.md",
    ]) {
      expect(await judge(mixed), mixed).toMatchObject({ verdict: "ask", credentials: [] });
    }
    own.write(".git/hooks/pre-push", "#!/bin/sh\n", 0o755);
    expect(await judge("git push")).toMatchObject({ verdict: "allow", unread: true, credentials: [] });
  });

  test("says what the text destroys, but not a file that is emptied by accident", async () => {
    expect((await decide("rm -r dist; sort a > a")).destroys).toEqual([
      { kind: "literal", text: sandbox.path("dist") },
    ]);
  });
});

describe("file tools", () => {
  symlinkSync(`${sandbox.home}/.ssh/id_ed25519`, sandbox.path("cache/innocent"));
  symlinkSync(`${sandbox.agentDir}/new.json`, sandbox.path("cache/dangling"));
  linkSync(sandbox.write("../outside.txt", "x"), sandbox.path("cache/hard"));
  test.each([
    ["read", "src/app.ts", "allow"],
    ["read", "/etc/hosts", "allow"],
    ["read", ".env", "ask"],
    ["read", "cache/innocent", "ask"],
    ["read", "../.pi/agent/skills/a.md", "allow"],
    ["grep", "..", "ask"],
    ["ls", "..", "allow"],
    ["write", "new/file.ts", "allow"],
    ["write", ".git/hooks/pre-commit", "ask"],
    ["edit", "../.bashrc", "ask"],
    ["edit", "cache/hard", "ask"],
    ["write", "cache/dangling", "block"],
  ])("%s %s: %s", (tool, path, expected) =>
    expect(decideFile(tool, sandbox.path(path), context).verdict).toBe(expected),
  );

  test("grep narrowed to secrets asks", () => {
    expect(decideFile("grep", sandbox.workspace, context, "*.{ts,pem}")).toMatchObject({
      verdict: "ask",
      secret: true,
    });
  });

  test("another extension's tool asks until a rule allows it", () => {
    const { verdict, proposal } = decideOtherTool("browse", context);
    expect([verdict, decideOtherTool("browse", { ...context, allowlist: proposal }).verdict]).toEqual(["ask", "allow"]);
  });
});

describe("rules", () => {
  const allowlist = [{ text: "docker run *" }];
  test.each([
    ["cd src && docker run x 2>&1 | tail", "allow"],
    ["timeout 5 docker run x", "allow"],
    ["docker run x > ~/out", "ask"],
    ["docker run x; rm ~/a", "ask"],
    ["docker run $(cat .env)", "ask"],
    ["sudo docker run x", "ask"],
  ])("an allow rule and %s: %s", async (command, expected) =>
    expect(await verdict(command, { allowlist })).toBe(expected),
  );

  test.each(["git push", "ls && /usr/bin/git -C . 'push' x >/dev/null", "sh -c 'git push x'"])(
    "a block rule stops %s",
    async (command) => {
      expect(await verdict(command, { blocklist: [{ text: "git push *" }], allowlist: [{ text: "*" }] })).toBe("block");
    },
  );

  test("a rule for a wrapper does not admit what it carries", async () => {
    expect(await verdict("timeout 5 rm ~/a", { allowlist: [{ text: "timeout *" }] })).toBe("ask");
  });

  test("the proposed rule admits that command and no other", async () => {
    const { proposal } = await decide("ls && git push -f origin topic");
    expect(await verdict("git push -f origin topic", { allowlist: proposal })).toBe("allow");
    expect(await verdict("git push -f origin main", { allowlist: proposal })).toBe("ask");
    expect((await decide("cd .. && rm a")).proposal).toEqual([{ text: "cd .. && rm a", mode: "exact" }]);
    expect((await decide('rm -r "$X"')).proposal).toEqual([]);
  });

  test.each(["a[b]", "a*", "a?", "{a}*"])("the rule for a file named %s admits no wildcard", async (name) => {
    const [literal, pattern] = [`rm '../${name}'`, `rm ../${name}`];
    const allowlist = (await decide(literal)).proposal;
    expect([await verdict(literal, { allowlist }), await verdict(pattern, { allowlist })]).toEqual(["allow", "ask"]);
    expect(await verdict(pattern, { allowlist: (await decide(pattern)).proposal })).toBe("allow");
  });

  test("an unfenced rule also answers the request to leave the fence, for its own command alone", async () => {
    const verdict = async (command: string, unfenced: boolean) =>
      (await decide(`# unfenced: why\n${command}`, { allowlist: [{ text: "./install.sh", unfenced }] })).verdict;
    expect(await verdict("./install.sh", true)).toBe("allow");
    expect([await verdict("./install.sh", false), await verdict("./install.sh; ./a", true)]).toEqual(["ask", "ask"]);
  });

  test("an unfenced rule frees nothing that is chained to it", async () => {
    const rules = { allowlist: [{ text: "docker run *", unfenced: true }] };
    expect([
      (await decide("docker run x | tail", rules)).unfenced,
      (await decide("docker run x; ./a", rules)).unfenced,
    ]).toEqual([true, false]);
  });

  test.each([" echo café* ", "echo\u00a0café*", "echo cafe\u0301*"])(
    "a rule pasted as %j still matches",
    async (text) => {
      expect(await verdict("echo café", { blocklist: [{ text }] })).toBe("block");
    },
  );

  test("regex rules match in linear time", async () => {
    expect(ruleProblem({ text: "(a+)\\1", mode: "regex" })).toMatch(/refers back/);
    expect(await verdict(`echo ${"a".repeat(5000)}!`, { blocklist: [{ text: "(a+)+$", mode: "regex" }] })).toBe(
      "allow",
    );
    expect(await verdict("kill 77", { allowlist: [{ text: "^kill \\d+$", mode: "regex" }] })).toBe("allow");
    expect(await verdict(`echo ${"a".repeat(5000)}`, { blocklist: [{ text: "a*a*a*a*a*a*b", mode: "regex" }] })).toBe(
      "allow",
    );
  });
});

describe("properties", () => {
  const WRAPPERS: ((command: string, id: number) => string)[] = [
    (command) => `true && {\n${command}\n}`,
    (command) => `(\n${command}\n) 2>&1 | tail -1`,
    (command) => `if test -d x; then :; else\n${command}\nfi`,
    (command) => `for i in 1 2; do\n${command}\ndone`,
    (command) => `while false; do\n${command}\ndone &`,
    (command) => `case $1 in a)\n${command}\n;; esac`,
    (command, id) => `f${id}() {\n${command}\n}; f${id}`,
    (command) => `x=$(\n${command}\n)`,
    (command) => `[[ -n "\${y:-$(\n${command}\n)}" ]]`,
    (command) => `cat <(\n${command}\n)`,
    (command) => `eval ${shellQuote(command)}`,
    (command) => `env A=1 timeout 5 nice bash -ec ${shellQuote(command)}`,
    (command) => `echo a | xargs sh -c ${shellQuote(command)}`,
    (command) => `find . -exec sh -c ${shellQuote(command)} \\;`,
    (command) => `uv run npx -c ${shellQuote(command)}`,
    (command) => `trap ${shellQuote(command)} EXIT`,
    (command, id) => `sh <<'END${id}'\n${command}\nEND${id}`,
  ];
  // Under `sh -e` a failed `cd` ends the script, which takes that command's harm away.
  const held = [...Object.values(HARMFUL).flat(), ...BLOCKED].filter((command) => !command.startsWith("cd missing"));

  test("no wrapper is held for itself, which would prove nothing about what it wraps", async () => {
    for (const wrap of WRAPPERS) expect(await verdict(wrap("ls", 0)), wrap("ls", 0)).toBe("allow");
  });

  test("wrapping a held command never makes it allowed", async () => {
    const random = seededRandom(1);
    const allowed: string[] = [];
    for (let round = 0; round < 3000; round++) {
      let command = random.pick(held);
      for (let depth = random.below(3); depth >= 0; depth--) command = random.pick(WRAPPERS)(command, depth);
      if ((await verdict(command)) === "allow") allowed.push(command);
    }
    expect(allowed).toEqual([]);
  });

  test("no input throws", async () => {
    const random = seededRandom(2);
    const all = [...held, ...Object.values(ROUTINE).flat()];
    const noise = [..."'\"`$(){}[]<>|&;\\\n*~\0\ud800 ", "${", "$((", "<<", " constructor ", " __proto__ "];
    for (let round = 0; round < 4000; round++) {
      const [one, other] = [random.pick(all), random.pick(all)];
      const command =
        one.slice(0, random.below(one.length)) + random.pick(noise) + other.slice(random.below(other.length));
      const { findings } = await decide(command);
      expect(
        findings.filter(({ reason }) => /Cannot read|is not a function|not iterable/.test(reason)),
        command,
      ).toEqual([]);
    }
  });

  test.each([
    ["size", `echo ${"a".repeat(3 * 2 ** 20)}`],
    ["nesting", `${"echo $(".repeat(500)}${")".repeat(500)}`],
    ["commands", "true;".repeat(6000)],
    ["braces", `echo ${"{a,b}".repeat(40)}`],
    ["doubling", `a=xx; ${"a=$a$a; ".repeat(60)}`],
    ["paths", `touch ${"a ".repeat(30_000)}`],
    ["folders", `rm ${"a/".repeat(1000)}`],
  ])("past the limit on %s it asks", async (_, command) => {
    expect((await decide(command)).findings.map(({ harm }) => harm)).toContain("unreadable");
  });

  test("a 1 MiB heredoc is read", async () => {
    expect(await verdict(`cat > a <<EOF\n${"some $WORD and more text\n".repeat(42_000)}EOF`)).toBe("allow");
  });
});
