import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../../support/sandbox.ts";
import { bash, CONTEXT_WINDOW } from "../../support/scripted-model.ts";

export const KEY = "a-key-for-the-tests";
export const CLI = join(repository, "bin/pi-adlc.js");
export const STORE = { ".adlc/tickets.json": JSON.stringify({ tickets: [{ id: "T1", title: "Add numbers" }] }) };
export const ACTIVE = { ...STORE, ".adlc/current-ticket.json": '{"id": "T1"}' };

/** A message of the model's, sent when its context is this full. */
export const at = (percent, ...calls) => ({ calls, promptTokens: Math.ceil((CONTEXT_WINDOW * percent) / 100) - 1 });
export const touch = (name) => bash(`touch ${name}`);

export function recordsOf(sandbox) {
  const folder = sandbox.path(".adlc/handoffs/denies");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names.map((name) => JSON.parse(sandbox.read(join(folder, name))));
}

const optionsFor = (sandbox, env, cwd) =>
  ({ cwd, env: { ...sandbox.env, ADLC_MANIFEST_KEY: KEY, ...env }, encoding: "utf8", timeout: 100_000 }) as const;

export const handoff = (sandbox, args, env = {}) =>
  spawnSync(process.execPath, [CLI, "handoff", ...args], optionsFor(sandbox, env, sandbox.workspace));

/** Runs a line of a deny message as an operator would: in a shell, somewhere else, with no Node on PATH. */
export function paste(sandbox, message, word) {
  const line = message.split("\n").find((text) => text.startsWith("    ") && text.includes(word));
  return spawnSync("/bin/sh", ["-c", line], optionsFor(sandbox, { PATH: "/bin" }, sandbox.root));
}
