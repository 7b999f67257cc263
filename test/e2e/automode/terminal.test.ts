import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../../support/needs.ts";
import { extensionFlags, PI } from "../../support/pi.ts";
import { createSandbox } from "../../support/sandbox.ts";
import { bash, serveModel } from "../../support/scripted-model.ts";
import { openTerminal } from "../../support/terminal.ts";

test("in a real terminal, Enter declines, a choice allows, and the panel opens", needs("tmux"), async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  using terminal = openTerminal(sandbox, [process.execPath, PI, ...extensionFlags(["automode"])], {
    columns: 80,
    rows: 30,
  });
  await terminal.shows("Automode: On");
  model.steps.push(bash("echo '\x1b[31m' && touch ../first"), bash("touch ../second"), "All done.");
  await terminal.enter("Go.");
  expect(await terminal.shows("→ Decline")).toMatch(/│ echo '\\e\[31m' && touch \.\.\/first[\s\S]*Why: /);
  terminal.press("Enter");
  await terminal.shows("│ touch ../second");
  terminal.press("Down", "Down", "Enter");
  await terminal.shows("All done.");
  expect([existsSync(sandbox.path("../first")), existsSync(sandbox.path("../second"))]).toEqual([false, true]);
  await terminal.enter("/automode");
  expect(await terminal.shows("→ Rules")).toContain("0 allowed, 2 asked, 0 blocked");
  terminal.press("Down", "Enter");
  await terminal.shows("approval-once");
});

test("the parts of the status line are set apart, also after /reload", needs("tmux"), async () => {
  using sandbox = createSandbox();
  await using model = await serveModel(sandbox);
  using terminal = openTerminal(sandbox, [process.execPath, PI, ...extensionFlags(["automode"])]);
  await terminal.shows("Automode: On");
  await terminal.enter("/automode away");
  expect(await terminal.shows(/^Automode: On.*Away/m)).toMatch(/^Automode: On.* · Away *$/m);
  await terminal.enter("/reload");
  expect(await terminal.shows(/Reloaded.*^Automode: On.*Away/ms)).toMatch(/^Automode: On[^A]* · Away *$/m);
  await terminal.enter("/automode back");
  await terminal.shows(/^Automode: On *$/m);
  model.steps.push(bash("sleep 100 &"));
  await terminal.enter("Go.");
  expect(await terminal.shows(/^Automode: On.*1 job/m)).toMatch(/ · 1 job *$/m);
});
