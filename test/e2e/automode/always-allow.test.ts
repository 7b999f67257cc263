import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { layOut } from "../../../src/host/dialogs/layout.ts";
import { type GateSession, openGate } from "../../support/automode.ts";
import { createSandbox } from "../../support/sandbox.ts";

// No daemon is reached: these are scripts that say how they were called.
const programs = createSandbox({ git: false });
for (const name of ["docker", "kubectl", "systemctl", "gh", "ssh"])
  programs.write(name, '#!/bin/sh\necho "ran $*"\n', 0o755);

let gate: GateSession;
beforeAll(async () => {
  const files = { "README.md": "" };
  gate = await openGate({ files, env: { PATH: `${programs.workspace}:${programs.env.PATH}` } });
});
afterAll(async () => {
  await gate[Symbol.asyncDispose]();
  programs[Symbol.dispose]();
});

const saved = () => JSON.parse(readFileSync(gate.settingsFile, "utf8")).allowlist;

async function asks(command: string) {
  gate.answer();
  await gate.sh(command);
  return gate.pi.dialogs.length > 0;
}

test.each([
  ["docker compose up -d", "docker compose up *", "docker compose up --build web", "docker compose down -v"],
  ["docker run --rm alpine ls", "docker run *", "cd .git && docker run -t node:22 node -v | tail", "docker rm -f db"],
  ["timeout 60 docker restart web", "docker restart *", "docker restart -t 5 api", "docker push app"],
  [
    "kubectl -n dev exec web -- ls",
    "kubectl -n dev exec *",
    "kubectl -n dev exec api -- id",
    "kubectl -n prod exec a -- id",
  ],
  [
    "systemctl --user restart web",
    "systemctl --user restart *",
    "systemctl --user restart api",
    "systemctl --user stop db",
  ],
  ["docker stop mail", "docker stop *", "docker stop -t 1 queue", "docker rm -f queue"],
  [
    "kubectl -n dev scale deploy/web --replicas 2",
    "kubectl -n dev scale *",
    "kubectl -n dev scale deploy/api --replicas 3",
    "kubectl -n dev delete deploy/web",
  ],
  [
    "gh issue comment 5 -R team/docs --body 'Done'",
    "gh issue comment --repo team/docs *",
    "gh issue comment --body 'Not yet' 6 --repo=team/docs",
    "gh issue comment --repo team/docs https://github.com/other/docs/issues/1 --body x",
  ],
])("%s is allowed as %s", async (first, rule, similar, other) => {
  gate.answer("Always allow");
  expect((await gate.sh(first)).text).toContain("ran ");
  expect(saved().at(-1)).toEqual({ text: rule });
  gate.answer();
  expect([(await gate.sh(similar)).text, gate.pi.dialogs]).toEqual([expect.stringContaining("ran "), []]);
  expect(await asks(other)).toBe(true);
});

test.each([
  ["docker volume rm cache", "Always allow", "docker volume rm data"],
  ["docker exec db rm -r /tmp/a", "Always allow", "docker exec db rm -r /var"],
  ["docker run -v /srv/a:/a alpine", "Always allow", "docker run -v /srv/b:/a alpine"],
  ["docker push app:1", "Always allow", "docker push app:2"],
  ["ssh dev pm2 restart web", "Always allow", "ssh dev 'pm2 restart web && ./wipe'"],
  ["docker start web", "Always allow, outside", "docker start db"],
])("the rule for %s keeps its target", async (first, choice, other) => {
  gate.answer(choice);
  await gate.sh(first);
  expect(saved().at(-1)).toMatchObject({ text: first, mode: "exact" });
  expect([await asks(first), await asks(other)]).toEqual([false, true]);
});

test("a rule for posts to a repository does not post a secret", async () => {
  gate.sandbox.write(".env", "TOKEN=made-up-value\n");
  gate.answer("Always allow");
  await gate.sh("gh issue create -R team/site --title a --body-file README.md");
  const commands = ["README.md", ".env"].map((file) => `gh issue create --repo team/site -t b --body-file ${file}`);
  expect([await asks(commands[0]), await asks(commands[1])]).toEqual([false, true]);
});

test("skipping hooks is allowed for any message, and for nothing else", async () => {
  gate.sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755);
  gate.answer("Always allow");
  expect((await gate.sh('git commit --no-verify --allow-empty -m "at $(date)"')).isError).toBe(false);
  expect(saved().at(-1)).toEqual({ text: "git commit *--no-verify*" });
  const commands = ["git commit --allow-empty -m next --no-verify", "HUSKY=0 git commit --allow-empty -m next"];
  expect([await asks(commands[0]), await asks(commands[1])]).toEqual([false, true]);
});

test("a long command's dialog shows a reason on every page", async () => {
  await asks(Array.from({ length: 20 }, (_, at) => `docker push app:${at} ${"# word ".repeat(9)}`).join("\n"));
  const content = { title: gate.pi.dialogs[0].title, labels: gate.pi.dialogs[0].options, marked: 0, hint: "keys" };
  const { pages } = layOut({ ...content, page: 0 }, 80, 16);
  expect(pages).toBeGreaterThan(1);
  for (let page = 0; page < pages; page++) {
    expect(layOut({ ...content, page }, 80, 16).rows.join()).toMatch(/Why.*docker push.*publishes/);
  }
});

test("the rule can be edited, to one that admits the call", async () => {
  gate.answer(
    "Edit the rule",
    "docker image *",
    "docker push dev/*",
    "Always allow, inside the fence: docker push dev/*",
  );
  expect((await gate.sh("docker push dev/a")).text).toContain("ran push");
  expect(gate.pi.dialogs[2].title).toContain("would not admit this call");
  expect(saved().at(-1)).toEqual({ text: "docker push dev/*" });
  expect([await asks("docker push dev/b"), await asks("docker push prod/b")]).toEqual([false, true]);
});

test.each([
  ["# keep: for the night\ntrue", "No rule can lift"],
  ["# unfenced: it needs to\ndocker start a", "No rule can lift"],
  ["cat ~/.ssh/id_rsa", "No rule is offered"],
])("the dialog says that it has no rule for %j", async (command, words) => {
  expect(await asks(command)).toBe(true);
  const [{ title, options }] = gate.pi.dialogs;
  expect([title, options.join()]).toEqual([expect.stringContaining(words), expect.not.stringMatching(/Always|Edit/)]);
});
