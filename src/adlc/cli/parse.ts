import { parseArgs } from "node:util";
import { messageOf } from "../../common/text.ts";
import { AdlcError } from "../errors.ts";
import { labelOf, usageOf } from "./help.ts";
import type { Command, Input, Need, Parameter, Parameters } from "./types.ts";

export interface ParsedCommand {
  command: Command;
  input: Input;
  /** Of the command with these very flags. */
  needs: Set<Need>;
  /** Paths that it may write to, as they were typed. */
  outputs: string[];
}

const RANGES = {
  any: { holds: (value: number) => value >= 0, text: "a number that is not negative" },
  whole: { holds: (value: number) => Number.isInteger(value) && value >= 0, text: "a whole number" },
  positive: { holds: (value: number) => Number.isInteger(value) && value > 0, text: "a whole number above 0" },
  fraction: { holds: (value: number) => value >= 0 && value <= 1, text: "a number from 0 to 1" },
};

/** `args` is what follows the command's name. */
export function parseCommand(command: Command, args: readonly string[]): ParsedCommand {
  try {
    return withValues(command, wordsByParameter(command, args));
  } catch (error) {
    const cause = messageOf(error).replace(/\. To specify a positional.*/s, "");
    throw new AdlcError("USAGE", `${cause}\nUsage: ${usageOf(command)}`);
  }
}

function withValues(command: Command, words: Map<string, string[]>): ParsedCommand {
  const parsed: ParsedCommand = { command, input: {}, needs: needsOf(command, words), outputs: [] };
  for (const [name, parameter] of Object.entries(command.parameters)) {
    const value = convert(labelOf(name, parameter), parameter, words.get(name));
    Object.assign(parsed.input, { [name]: value });
    if (typeof value === "string" && parameter.role === "output") parsed.outputs.push(value);
  }
  return parsed;
}

function needsOf(command: Command, given: Map<string, string[]>): Set<Need> {
  const ofFlags = [...given.keys()].flatMap((name) => command.parameters[name]?.needs ?? []);
  const needs = new Set([...(command.needs ?? []), ...ofFlags]);
  if (given.has("prompt-only")) {
    needs.delete("model");
    if (!given.has("record-verdict") && !given.has("record")) needs.delete("key");
  }
  return needs;
}

function wordsByParameter({ parameters }: Command, args: readonly string[]): Map<string, string[]> {
  const operands = Object.keys(parameters).filter((name) => parameters[name]?.operand);
  const words = new Map<string, string[]>();
  let openList: string | undefined;
  for (const token of tokensOf(parameters, args)) {
    const name = token.kind === "option" ? token.name : (operands.shift() ?? openList);
    if (name === undefined) throw new Error(`Unexpected argument '${token.value}'`);
    // Further words belong to the last list, as in `--rails a b`.
    if (parameters[name]?.type === "list") openList = name;
    else if (openList && !parameters[openList]?.operand) openList = undefined;
    words.getOrInsert(name, []).push(token.value ?? "");
  }
  return words;
}

function tokensOf(parameters: Parameters, args: readonly string[]) {
  const flags = Object.entries(parameters).filter(([, { operand }]) => !operand);
  const options = Object.fromEntries(
    flags.map(([name, { type }]) => [name, { type: type === "boolean" ? type : ("string" as const) }]),
  );
  const { tokens } = parseArgs({
    args: [...args],
    options: { ...options, json: { type: "boolean" } },
    allowPositionals: true,
    tokens: true,
  });
  return tokens.filter((token) => token.kind !== "option-terminator");
}

function convert(label: string, parameter: Parameter, words: string[] | undefined): unknown {
  if (parameter.type === "boolean") return words !== undefined;
  if (words === undefined && parameter.required) throw new Error(`${label} is required`);
  if (parameter.type === "list") return words ?? [];
  const word = words?.at(-1);
  if (word === undefined) return parameter.default;
  if (word.trim() === "") throw new Error(`${label} is empty`);
  if (parameter.type === "number") {
    const range = RANGES[parameter.range ?? "any"];
    if (!Number.isFinite(Number(word)) || !range.holds(Number(word))) throw new Error(`${label} must be ${range.text}`);
    return Number(word);
  }
  if (!parameter.choices) return word;
  if (parameter.choices.includes(word.toLowerCase())) return word.toLowerCase();
  throw new Error(`'${word}' is not one of ${parameter.choices.join(", ")}`);
}
