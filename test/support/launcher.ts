import { join } from "node:path";
import { execa, type Options } from "execa";
import { repository, type Sandbox } from "./sandbox.ts";

export const LAUNCHER = join(repository, "bin/pi-automode.js");

/** Runs a program to its end in the sandbox's workspace. It does not reject. */
export const runIn = (sandbox: Sandbox, [program, ...args]: string[], options: Options = {}) =>
  execa(program, args, {
    cwd: sandbox.workspace,
    input: "",
    extendEnv: false,
    reject: false,
    timeout: 300_000,
    ...options,
    env: { ...sandbox.env, ...options.env },
  });

export const runLauncher = (sandbox: Sandbox, args: string[], options?: Options) =>
  runIn(sandbox, [process.execPath, LAUNCHER, ...args], options);

export const setAutomode = (sandbox: Sandbox, settings: object) =>
  sandbox.write(join(sandbox.agentDir, "automode.json"), JSON.stringify({ version: 1, ...settings }), 0o600);

/** A ticket store whose active ticket freezes test/. */
export const TICKET_FILES = {
  ".adlc/tickets.json": JSON.stringify({
    tickets: [{ id: "T1", title: "Add", scope: ["src/**"], rails: ["test/**"] }],
  }),
  "test/frozen.txt": "frozen\n",
};
