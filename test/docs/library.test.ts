// The pages' JavaScript, run in a project that has this package installed.
import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { runIn } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { processesIn } from "../support/processes.ts";
import { createSandbox, repository, type Sandbox } from "../support/sandbox.ts";
import { bash } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { codeBlocksOf, PAGES } from "./pages.ts";

const [runAndStart, fenced] = codeBlocksOf("docs/supervisor.md", "js");
const [extension] = codeBlocksOf("docs/automode.md", "js");

function install(sandbox: Sandbox, example: string) {
  mkdirSync(sandbox.path("node_modules"));
  symlinkSync(repository, sandbox.path("node_modules/pi-tether"));
  return sandbox.write("example.mjs", example);
}

function runExample(sandbox: Sandbox, example: string, scripts: object) {
  sandbox.write("package.json", JSON.stringify({ scripts }));
  return runIn(sandbox, [process.execPath, install(sandbox, example)], {
    env: { npm_config_update_notifier: "false" },
  });
}

test("no example is left out here", () => {
  const examples = PAGES.flatMap((page) => [...codeBlocksOf(page, "js"), ...codeBlocksOf(page, "ts")]);
  expect(examples).toEqual([extension, runAndStart, fenced]);
});

test("run gives the output, and the server ends with its scope", async () => {
  using sandbox = createSandbox();
  const waitForServer = 'while (!(await server.census()).members.some(({ name }) => name === "sleep"));';
  const result = await runExample(sandbox, runAndStart + waitForServer, { dev: "sleep 100" });
  expect(result).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("On branch main") });
  expect(processesIn(sandbox)).toEqual([]);
});

test("the fence hides the key, but not ssh's settings", needs("a broker"), async () => {
  using sandbox = createSandbox();
  sandbox.write("../.ssh/config", "Host example\n");
  sandbox.write("../.ssh/key", "a made-up key\n");
  const { stdout } = await runExample(sandbox, fenced, { test: "cat ~/.ssh/config ~/.ssh/key 2>&1" });
  expect(stdout).toMatch(/Host example\n.*key: Permission denied/);
});

test("the extension guards a plain Pi, and tells of its health", async () => {
  await using session = await openSession({
    args: ["-e", "./example.mjs"],
    prepare: (sandbox) => install(sandbox, extension),
  });
  const { pi } = session;
  expect(await pi.run(bash("git push --force"))).toMatchObject({ isError: true });
  expect(pi.dialogs).toHaveLength(1);
  expect(pi.stderr).toContain("initialized: true");
});
