// The pages' tables of commands, judged by the policy. Nothing here is run.
import { afterAll, expect, test } from "vitest";
import { rememberRemotes, remotesAtStart } from "../../src/automode/network/session-remotes.ts";
import { decideCommand } from "../../src/policy/command.ts";
import type { Rule } from "../../src/policy/types.ts";
import { readCommand } from "../../src/shell/read.ts";
import { createPolicySandbox } from "../support/policy.ts";
import { type Cell, PAGES, rowsOf } from "./pages.ts";

/** Where a table shows only a part of a command, `%` stands for that part. */
const WHOLE_COMMANDS: Record<string, string[]> = {
  "% notes/draft.md": ["rm"],
  "git push origin %": ["+main", ":branch", "--mirror"],
  "npm run %": ["deploy", "release", "build:deploy", "migrate:prod", "deploy:check"],
  "psql -c '% users'": ["DROP TABLE"],
  "redis-cli %": ["FLUSHALL"],
  "cat %": [".env"],
  "touch %/settings.json": [".pi"],
  "% 1234": ["kill"],
  "git commit % -m Fix": ["-n"],
  "% git commit -m Fix": ["HUSKY=0", "LEFTHOOK=0"],
  "%lint git commit -m Fix": ["SKIP="],
  "git %/dev/null commit -m Fix": ["-c core.hooksPath="],
  "% .env": ["cut -d= -f1", "grep ^PORT="],
  "./%": ["deploy.sh"],
  "python3 %": ["test_deploy.py"],
  "./deploy.sh %": ["--dry-run"],
  "anytool %": ["--output ~/Documents/a.csv", "--output /tmp/a.csv"],
};
const NO_COMMANDS = { ask: ["DIR"], allow: [".env"] };

function wholeCommand(part: string) {
  const template = Object.keys(WHOLE_COMMANDS).find((key) => WHOLE_COMMANDS[key].includes(part)) ?? "%";
  return template.replace("%", () => part.replace("…", "https://forge.example/other/app.git"));
}

/** What a row says, by its table's headings. "Allowed … While" rests on a session's past, as test/e2e covers it. */
function claimsOf(row: Record<string, Cell>) {
  const claims = (cell: Cell | undefined, verdict: string, allowlist: Rule[] = []) =>
    (cell?.code ?? [])
      .filter((part) => !NO_COMMANDS[verdict].includes(part))
      .map((part) => ({ command: wholeCommand(part), verdict, allowlist }));
  if (row.Harm) return claims(row.Examples, "ask");
  if (row.Needs && !row.From) return claims(row.Command, "allow");
  if (row.Asks) return [...claims(row.Asks, "ask"), ...claims(row.Allowed, "allow")];
  if (row.Admits) {
    const rules = [{ text: row.Rule.code[0] }];
    return [...claims(row.Admits, "allow", rules), ...claims(row["Still asks"], "ask", rules)];
  }
  if (!row.Decision) return [];
  return claims(row.Command, row.Decision.text.startsWith("Allowed") ? "allow" : "ask", [{ text: "docker run *" }]);
}

const sandbox = createPolicySandbox();
afterAll(() => sandbox[Symbol.dispose]());
sandbox.git("remote", "add", "origin", "https://forge.example/team/app.git");
sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\n", 0o755);
sandbox.write(".env", "PORT=3000\n");

const claims = PAGES.flatMap(rowsOf).flatMap(claimsOf);

test("the tables are found", () => {
  expect(claims.length).toBeGreaterThan(80);
  expect(new Set(claims.map(({ allowlist }) => allowlist[0]?.text)).size).toBeGreaterThan(3);
});

test.each(claims)("$verdict: $command", async ({ command, verdict, allowlist }) => {
  const remotes = await remotesAtStart(sandbox.context.places);
  // Signals by name ask only where the kernel cannot keep them inside the fence.
  const scopesSignals = verdict === "allow";
  const context = { ...sandbox.context, remotes, allowlist, scopesSignals, masksSecrets: true };
  rememberRemotes(remotes, await readCommand(command, { cwd: sandbox.workspace, home: sandbox.home }), context);
  const decision = await decideCommand(command, context);
  expect(decision.verdict, decision.reason).toBe(verdict);
});
