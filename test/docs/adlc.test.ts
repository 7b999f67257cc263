import { expect, test } from "vitest";
import { operator } from "../adlc/pi/project.ts";
import { runIn } from "../support/launcher.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { codeBlocksOf } from "./pages.ts";

test("the ADLC pages' commands set up a branch with a frozen ticket that the backstop passes", async () => {
  const [draft] = codeBlocksOf("docs/adlc-walkthrough.md", "json");
  const [init, create] = codeBlocksOf("docs/adlc-walkthrough.md", "sh");
  const [backstop, freeze] = codeBlocksOf("docs/adlc-ci.md", "sh");
  const [inspect] = codeBlocksOf("docs/adlc-formats.md", "sh");
  using sandbox = createSandbox();
  const run = async (script: string) => {
    const env = { PATH: `${repository}/bin/on-path:${sandbox.env.PATH}` };
    const { exitCode, stdout, stderr } = await runIn(sandbox, ["bash", "-ec", script], { env });
    expect(exitCode, `${stdout}\n${stderr}`).toBe(0);
    return stdout;
  };
  await run(init);
  sandbox.write(".adlc/draft.json", draft);
  sandbox.write("test/clamp.test.js", "process.exit(1);\n");
  expect(await run([create, freeze, backstop, inspect].join(""))).toMatch(/are intact.*rails-freeze.*chain is whole/s);

  sandbox.write("test/clamp.test.js", "");
  sandbox.git("commit", "-qam", "Weaken the rail");
  expect(operator(sandbox, ["rails-guard-ci", "--base", "main"]).status).toBe(2);
});
