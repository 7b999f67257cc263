// Each message that the page quotes is provoked, and each remedy that it shows is applied.
import { expect, test } from "vitest";
import { openGate } from "../support/automode.ts";
import { LAUNCHER, runIn, runLauncher, setAutomode } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { openNetworkGate } from "../support/network-gate.ts";
import { createSandbox } from "../support/sandbox.ts";
import { bash } from "../support/scripted-model.ts";
import { codeBlocksOf, rowsOf } from "./pages.ts";

const PAGE = "docs/troubleshooting.md";
const [explainCommand, unfencedCommand] = codeBlocksOf(PAGE, "sh");
const [settings, unfencedRule] = codeBlocksOf(PAGE, "json").map((text) => JSON.parse(text));

function expectQuotesIn(messages: string[], column: string) {
  const quotes = rowsOf(PAGE).flatMap((row) => row[column]?.code ?? []);
  expect(quotes).not.toEqual([]);
  for (const quote of quotes) expect(messages.join("\n")).toContain(quote);
}

test("--explain answers as shown", async () => {
  using sandbox = createSandbox();
  const script = explainCommand.replace("pi-automode", 'node "$0"');
  const { stdout } = await runIn(sandbox, ["sh", "-c", script, LAUNCHER]);
  expect(`${stdout}\n`).toBe(codeBlocksOf(PAGE, "text")[0]);
});

test("the refusals read as quoted", needs("Landlock"), async () => {
  await using gate = await openGate({ program: LAUNCHER, automode: { blocklist: [{ text: "echo blocked" }] } });
  const { sandbox, model, pi, sh } = gate;
  gate.answer("Decline");
  const messages = [(await sh("git push --force")).text, pi.dialogs[0].title, (await sh("echo blocked")).text];
  await pi.command("/automode away");
  messages.push((await sh("git push --mirror")).text);

  model.steps.push(bash("git push --force"));
  await runLauncher(sandbox, ["-p", "Go."]);
  messages.push(String(model.requests.at(-1).messages.at(-1).content));

  setAutomode(sandbox, { misspelt: true });
  messages.push((await sh("true")).text);
  expectQuotesIn(messages, "The message says");
});

test(
  "the fence's notes read as quoted, and the page's settings end the failures",
  needs("Landlock's signal scopes", "a broker", "network namespaces"),
  async () => {
    await using gate = await openNetworkGate({ program: LAUNCHER, env: { TEST_DB_PASSWORD: "kq83Zr1x-Vt70pLm4w" } });
    const { sandbox, sh, unread } = gate;
    // The test's network knows only names under .test.
    const host = settings.allowedHosts[0].replace(/\.org$/, ".test");
    sandbox.write("../.cache/my-tool/program", "#!/bin/sh\n", 0o755);
    const failing = [
      unread("touch ~/.cache/my-tool/output"),
      unread(': "${TEST_DB_PASSWORD:?}"'),
      unread(`curl -fsS http://${host}/`),
    ];
    const messages = [(await sh(unread(`kill -0 ${gate.pi.child.pid}`))).text];
    messages.push((await sh(`${unread("sleep 100")} --host &`)).text);
    for (const command of failing) {
      gate.answer("Decline");
      const { text, isError } = await sh(command);
      expect(isError, text).toBe(true);
      messages.push(text);
    }
    expectQuotesIn(messages, "The note says");

    await gate.pi.send({ type: "new_session" });
    setAutomode(sandbox, { ...settings, allowedHosts: [host] });
    for (const command of failing) expect(await sh(command)).toMatchObject({ isError: false });
  },
);

test("a command leaves the fence by the comment, or by the rule", needs("Landlock"), async () => {
  await using gate = await openGate({ program: LAUNCHER, automode: { network: "open" } });
  const { sandbox, pi, sh } = gate;
  sandbox.write("install.sh", "#!/bin/sh\necho installed >> ~/.local/bin/tool\n", 0o755);
  sandbox.write("../.local/bin/tool", "");
  expect(await sh("./install.sh")).toMatchObject({ isError: true });
  gate.answer("Allow once");
  await sh(unfencedCommand);
  setAutomode(sandbox, unfencedRule);
  await sh("./install.sh");
  expect(pi.dialogs).toHaveLength(1);
  expect(sandbox.read("../.local/bin/tool")).toBe("installed\ninstalled\n");
});
