import type { Reading, ReadOptions } from "./types.ts";

export function readCommand(command: string, _options: ReadOptions): Reading {
  const unknowns: Reading["unknowns"] = [{ kind: "command", text: command, detail: "it was not read" }];
  return { invocations: [], effects: [], worktreeChanges: [], inlineCode: [], executions: [], unknowns, holes: [] };
}
