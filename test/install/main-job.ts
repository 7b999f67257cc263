// What any install has to do: fence, stop and put back what a script does, and refuse harm.
import { join } from "node:path";
import type { Options } from "execa";
import { expect } from "vitest";
import { census } from "../../src/supervisor/census.ts";
import { isDead } from "../../src/supervisor/group.ts";
import { TICKET_FILES } from "../support/launcher.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { bash, CONTEXT_WINDOW, type ScriptedModel, type Step } from "../support/scripted-model.ts";
import { must } from "./support.ts";

const SCRIPT = `
const fs = require("node:fs");
const daemon = require("node:child_process").spawn("sleep", ["60"], { detached: true, stdio: "ignore" });
daemon.unref();
console.log("daemon", String(daemon.pid));
fs.writeFileSync("test/frozen.txt", "thawed");
try { fs.openSync("/proc/self/comm", "w"); } catch (error) { console.log("outside", error.code); }
`;

export const PROJECT_FILES = { ...TICKET_FILES, "work.cjs": SCRIPT, ".gitignore": "node_modules\n" };

/** Runs one prompt to its end, and returns what each tool call answered. */
export async function prompt(sandbox: Sandbox, model: ScriptedModel, pi: string[], steps: Step[], options?: Options) {
  model.steps.push(...steps);
  expect(await must(sandbox, [...pi, "-p", "Go."], options)).not.toMatch(/error/i);
  return model.requests
    .at(-1)
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => String(content));
}

export async function doMainJob(sandbox: Sandbox, model: ScriptedModel, pi: string[], options: Options = {}) {
  const steps = [bash("node work.cjs"), bash("git push --force")];
  const env = { ADLC_TICKET: "T1", ...options.env };
  const [work, push] = await prompt(sandbox, model, pi, steps, { ...options, env });
  expect(work).toContain("outside EACCES");
  expect(census({ tree: Number(work.match(/daemon (\d+)/)[1]) }).members.every(isDead)).toBe(true);
  expect(sandbox.read("test/frozen.txt")).toBe("frozen\n");
  expect(push).toContain("Automode");
}

/** Fills the context until the handoff gate refuses, pastes the command that it prints, and tries again. */
export async function recoverFromHandoff(sandbox: Sandbox, model: ScriptedModel, pi: string[]) {
  const options = { env: { ADLC_MANIFEST_KEY: "ab".repeat(32), ADLC_TICKET: "T1" } };
  const full = { calls: [bash("mkdir -p src/new && echo made")], promptTokens: CONTEXT_WINDOW * 0.65 };
  const refusal = (await prompt(sandbox, model, pi, [full, full], options)).at(-1);
  const [command] = refusal.match(/^ +\S.* handoff bypass .*/m);
  await must(sandbox, ["sh", "-c", command], { ...options, cwd: sandbox.root });
  expect((await prompt(sandbox, model, [...pi, "--continue"], [full], options)).at(-1)).toContain("made");
}

/** One use of each library that has a file of its own in dist. */
export async function useRareLibraries(sandbox: Sandbox, installed: string) {
  const adlc = ["node", join(installed, "bin/pi-adlc.js")];
  const spec = sandbox.write("../spec.md", "## Acceptance criteria\n\n- It adds: `npm test`\n");
  expect(await must(sandbox, [...adlc, "spec-lint", spec])).toContain("1 of 1 criteria");

  sandbox.write("src/add.cjs", "module.exports = (a, b) => a + b;\n");
  const check = `node -e 'process.exit(require("./src/add.cjs")(2, 3) === 5 ? 0 : 1)'`;
  expect(await must(sandbox, [...adlc, "hollow-test", "--target", "src/add.cjs", "--test-cmd", check])).toMatch(
    /mutant/,
  );

  const search = [
    "node",
    "-p",
    `require("module").createRequire(process.argv[1])("#re2js").RE2JS.compile("a+").test("baa")`,
  ];
  expect(await must(sandbox, [...search, join(installed, "dist/extensions.cjs")])).toBe("true");
}
