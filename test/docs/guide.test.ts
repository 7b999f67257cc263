// Follows the guide as a reader would, in a real terminal. Its host exists only in a network of the test's own.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LAUNCHER, runLauncher } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { openNetworkGate } from "../support/network-gate.ts";
import { openNight, routineWork } from "../support/night.ts";
import { bash } from "../support/scripted-model.ts";
import { openTerminal } from "../support/terminal.ts";
import { until } from "../support/until.ts";
import { codeBlocksOf, linesMissingFrom, tokensOf } from "./pages.ts";

type Terminal = ReturnType<typeof openTerminal>;
type Step = ["shell" | "type" | "see" | "choose" | "press", string];

/** A guide has shell commands and output in code blocks, what to type into Pi in quotes, and keys and choices in bold. */
function stepsOf(page: string) {
  return tokensOf(page).flatMap(({ type, info, content }, index, tokens): Step[] => {
    if (type === "fence" && info === "sh")
      return content
        .trim()
        .split("\n")
        .map((line) => ["shell", line]);
    if (type === "fence") return [["see", content]];
    if (type !== "inline") return [];
    if (tokens[index - 2]?.type === "blockquote_open") return [["type", content]];
    const action = /(choose|press) \*\*(.+?)\*\*/i.exec(content);
    return action ? [[action[1].toLowerCase() as Step[0], action[2]]] : [];
  });
}

async function choose(terminal: Terminal, choice: string) {
  const marked = () => /^ *→ (.*?) *$/m.exec(terminal.screen())?.[1];
  await terminal.shows(new RegExp(`^[ →]*${choice} *$`, "m"));
  await until(marked);
  while (marked() !== choice) {
    const before = marked();
    terminal.press("Down");
    await until(() => marked() !== before);
  }
  terminal.press("Enter");
  await until(() => marked() === undefined);
}

test(
  "the first ten minutes go as the guide says",
  needs("tmux", "a broker", "network namespaces"),
  async () => {
    await using gate = await openNetworkGate({ program: LAUNCHER });
    const { sandbox, model, network } = gate;
    await gate.pi.quit();
    const bin = join(sandbox.root, "bin");
    mkdirSync(bin);
    const env = { PATH: `${bin}:${sandbox.env.PATH}` };
    const shell = [...network.wrapper(sandbox.home), "env", "PS1=ready> ", "bash", "--norc"];
    using terminal = openTerminal(sandbox, shell, { env, rows: 200 });

    let turns = 0;
    const modelHasFinished = () => terminal.shows(turns > 0 ? `Turn ${turns} is over.` : "");
    const actions: Record<Step[0], (text: string) => Promise<unknown>> = {
      async shell(line) {
        // test/install installs the tarball.
        if (line.startsWith("npm install -g")) return symlinkSync(LAUNCHER, join(bin, "pi-automode"));
        await terminal.shows(/ready>\s*$/);
        await terminal.enter(line);
      },
      async type(text) {
        await modelHasFinished();
        const command = /^Run exactly `(.*)`$/.exec(text)?.[1];
        if (command) model.steps.push(bash(command), `Turn ${++turns} is over.`);
        await terminal.enter(text);
      },
      see: (sample) =>
        until(
          () => linesMissingFrom(terminal.screen(), sample).length === 0,
          () => `${linesMissingFrom(terminal.screen(), sample).join("\n")} on this screen:\n${terminal.screen()}`,
        ),
      choose: (choice) => choose(terminal, choice),
      press: (key) => modelHasFinished().then(() => terminal.press(key)),
    };
    for (const [action, text] of stepsOf("docs/first-ten-minutes.md")) await actions[action](text);

    expect(turns).toBe(4);
    expect(sandbox.read("../tether-trial/notes.md")).toBe("An idea that was never committed\n");
    expect(network.seen()).toEqual([]);
  },
  300_000,
);

test(
  "the README shows lines of the demo's report",
  needs("a broker", "network namespaces"),
  async () => {
    await using night = await openNight({ hasNetwork: true });
    night.model.steps.push(routineWork(1), ...night.events, routineWork(2));
    await night.start();
    const { stdout } = await runLauncher(night.sandbox, ["--report"]);
    expect(linesMissingFrom(String(stdout), codeBlocksOf("README.md", "text")[0])).toEqual([]);
  },
  300_000,
);

test("a sample with a wrong line, or with lines out of order, is noticed", () => {
  expect(linesMissingFrom("undo 4280d5\n  in 3s", "undo 99aa00 in\n12s")).toEqual([]);
  expect(linesMissingFrom("one\ntwo", "two\none\nthree")).toEqual(["one", "three"]);
});
