import type {
  AgentToolUpdateCallback,
  ExtensionAPI,
  ExtensionToolContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { COMMANDS } from "../commands/all.ts";
import type { ProsecuteInput } from "../review/tool.ts";
import type { GateInput } from "./gate-tool.ts";
import { type AdlcToolCall, projectOf } from "./session.ts";

/** Pi takes plain JSON Schema, which spares loading a schema library. */
function textFields(descriptions: Record<string, string>, required: string[]): ToolDefinition["parameters"] {
  const properties = Object.entries(descriptions).map(([name, description]) => [name, { type: "string", description }]);
  return { type: "object", properties: Object.fromEntries(properties), required };
}

export function registerTools(pi: ExtensionAPI): void {
  const callOf = (
    signal: AbortSignal | undefined,
    onUpdate: AgentToolUpdateCallback<unknown> | undefined,
    ctx: ExtensionToolContext,
  ): AdlcToolCall<ExtensionToolContext> => ({
    ...projectOf(pi, ctx),
    ctx,
    signal,
    onProgress: (text) => onUpdate?.({ content: [{ type: "text", text }], details: undefined }),
  });
  const gates = new Set(COMMANDS.filter(({ isOperatorOnly }) => !isOperatorOnly).map(({ name }) => name.split(" ")[0]));

  pi.registerTool({
    name: "adlc_gate",
    label: "ADLC gate",
    description:
      "Runs a pi-adlc command inside Pi, with this session's model and the key that signs evidence. Use it for whatever " +
      `records evidence or asks a model. Exit 0 is a pass, 1 could not run, 2 failed. Gates: ${[...gates].join(", ")}. ` +
      "The gate `next` runs all that is due for the active ticket, and says what is needed then.",
    promptSnippet: "Run an ADLC gate, or record evidence",
    parameters: textFields(
      {
        gate: "The gate's name",
        args: "The rest of the command line, quoted as in a shell. --help describes the gate",
      },
      ["gate"],
    ),
    executionMode: "sequential",
    execute: async (_id, input, ...rest) =>
      (await import("./gate-tool.ts")).runGateTool(input as GateInput, callOf(...rest)),
  });

  pi.registerTool({
    name: "adlc_prosecute",
    label: "ADLC prosecution",
    description:
      "Has independent reviewers attack all committed, uncommitted and untracked changes (ADLC phase P5). The verdict is CLEAN, " +
      "which records the evidence, FINDINGS, or INCONCLUSIVE, which is no pass. It makes ten or more model calls, so finish the work first.",
    promptSnippet: "Have the finished change reviewed (P5)",
    parameters: textFields(
      {
        base: "An earlier branch, tag or commit id to compare with than where this branch left main",
        ticket: "By default, the active ticket",
      },
      [],
    ),
    executionMode: "sequential",
    execute: async (_id, input, ...rest) =>
      (await import("../review/tool.ts")).runProsecution(input as ProsecuteInput, callOf(...rest)),
  });
}
