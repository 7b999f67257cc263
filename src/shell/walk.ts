import {
  type AndOr,
  type ArithmeticFor,
  type For,
  type If,
  type ParsedScript,
  type Pipeline,
  parse,
  type Select,
  type Statement,
} from "unbash";
import type { CommandNode, WalkContext, WalkResult } from "./context.ts";
import { defineFunction } from "./functions.ts";
import { oneOf } from "./holes.ts";
import { findUnportable } from "./portable-syntax.ts";
import { redirect } from "./redirects.ts";
import { assign, lookUp, merge, type Scope, someNumber } from "./scope.ts";
import { walkSimpleCommand } from "./simple-command.ts";
import { joinStreams, SILENCE } from "./streams.ts";
import type { Stream } from "./types.ts";
import { expandWithin, expandWord } from "./words.ts";

const LOOP_COUNTER = /\(\(\s*(\w+)\s*=/;

export function walkText(context: WalkContext, scope: Scope, source: string): WalkResult {
  context.reader.countText(source.length * 4);
  const script = parse(source);
  const { dialect } = context;
  const unportable = dialect === "bash" ? undefined : findUnportable(script, { source, dialect });
  if (unportable) context.reader.noteUnportable(source.slice(unportable.pos, unportable.end));
  return walkScript({ ...context, source }, scope, script);
}

export function walkScript(outer: WalkContext, scope: Scope, script: ParsedScript): WalkResult {
  const context = script.source === undefined ? outer : { ...outer, source: script.source };
  const error = script.errors?.[0];
  if (error) {
    const text = context.source.slice(Math.max(0, error.pos - 40), error.pos + 40);
    context.reader.reading.unknowns.push({ kind: "syntax", text, detail: error.message });
  }
  return walkStatements(context, scope, script.commands);
}

function walkStatements(context: WalkContext, start: Scope, statements: readonly Statement[]): WalkResult {
  return context.reader.nested(() => {
    let scope = start;
    const outputs = statements.map(({ command, background }) => {
      const result = walk(background ? { ...context, forked: true } : context, scope, command);
      if (!background) scope = result.scope;
      return result.output;
    });
    return { scope, output: joinStreams(outputs) };
  });
}

export function walk(context: WalkContext, scope: Scope, node: CommandNode): WalkResult {
  switch (node.type) {
    case "Command":
      return walkSimpleCommand(context, scope, node);
    case "AndOr":
      return walkChain(context, scope, node);
    case "Pipeline":
      return walkPipeline(context, scope, node);
    case "CompoundList":
      return walkStatements(context, scope, node.commands);
    case "BraceGroup":
      return walk(context, scope, node.body);
    case "Subshell":
    case "Coproc":
      return { scope, output: walk(context, scope, node.body).output };
    case "Redirected": {
      const text = context.source.slice(node.pos, node.end);
      return redirect(context, scope, node.redirects, text, (inner) => walk(inner, scope, node.command));
    }
    case "If":
      return walkIf(context, scope, node);
    case "Case": {
      for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)]) expandWithin(context, scope, word);
      return anyOf(context, [{ scope, output: SILENCE }, ...node.items.map((item) => walk(context, scope, item.body))]);
    }
    case "For":
    case "Select":
      return walkFor(context, scope, node);
    case "While":
      return repeat(context, scope, (entry) => walk(context, walk(context, entry, node.clause).scope, node.body));
    case "ArithmeticFor":
      return walkCountingLoop(context, scope, node);
    case "Function":
      defineFunction(context, node);
      return { scope, output: SILENCE };
    case "TestCommand":
    case "ArithmeticCommand":
      expandWithin(context, scope, node);
      return { scope, output: SILENCE };
  }
}

function anyOf({ reader }: WalkContext, results: readonly WalkResult[]): WalkResult {
  const scopes = results.map(({ scope }) => scope);
  const outputs = results.map(({ output }) => output);
  return { scope: merge(reader, scopes), output: joinStreams(outputs, false) };
}

function walkChain(context: WalkContext, start: Scope, { commands, operators }: AndOr): WalkResult {
  // Reaching the next command past `&&` proves that no `cd` of this chain failed.
  const succeeded = (scope: Scope) =>
    scope.cwdsIfCdFailed.length > start.cwdsIfCdFailed.length
      ? { ...scope, cwdsIfCdFailed: start.cwdsIfCdFailed }
      : scope;
  const outputs: Stream[] = [];
  // The states in which a command may have failed, skipping the rest up to the next `||`.
  let stopped: Scope[] = [];
  let scope = start;
  for (const [index, command] of commands.entries()) {
    const recovers = operators[index - 1] === "||";
    if (index > 0) stopped.push(scope);
    const result = walk(context, recovers ? merge(context.reader, stopped) : succeeded(scope), command);
    outputs.push(result.output);
    if (recovers) {
      stopped = [];
      scope = result.scope.exited ? succeeded(scope) : merge(context.reader, [scope, result.scope]);
    } else scope = result.scope;
  }
  return { scope: merge(context.reader, [...stopped, scope]), output: joinStreams(outputs, !operators.includes("||")) };
}

function walkPipeline(context: WalkContext, scope: Scope, { commands }: Pipeline): WalkResult {
  if (commands.length === 1) return walk(context, scope, commands[0] as CommandNode);
  let { input } = context;
  for (const command of commands) {
    input = walk({ ...context, input, forked: true }, scope, command).output;
  }
  return { scope, output: input ?? SILENCE };
}

function walkIf(context: WalkContext, start: Scope, node: If): WalkResult {
  let scope = start;
  const branches = [node, ...node.elif].map((branch) => {
    scope = walk(context, scope, branch.clause).scope;
    return walk(context, { ...scope, cwdsIfCdFailed: start.cwdsIfCdFailed }, branch.then);
  });
  return anyOf(context, [...branches, node.else ? walk(context, scope, node.else) : { scope, output: SILENCE }]);
}

/** A second pass sees what the first one changed. */
function repeat(context: WalkContext, scope: Scope, body: (scope: Scope) => WalkResult): WalkResult {
  context.reader.reading.hasLoop = true;
  const once = anyOf(context, [{ scope, output: SILENCE }, body(scope)]);
  const same = once.scope.cwd === scope.cwd && once.scope.variables === scope.variables;
  return same ? once : anyOf(context, [once, body(once.scope)]);
}

const MOST_TURNS = 8;

function walkFor(context: WalkContext, start: Scope, { name, wordlist, body }: For | Select): WalkResult {
  const { reader } = context;
  const items = wordlist?.flatMap((word) => expandWord(context, start, word)) ?? lookUp(reader, start, "@");
  const spelledOut = items.length > 0 && items.length <= MOST_TURNS;
  if (!spelledOut) reader.reading.hasLoop = true;
  const turns = spelledOut ? items : [anyItem(context, items, `$${name.value}`)];
  let scope = start;
  const outputs = turns.map((item) => {
    const result = walk(context, assign(reader, scope, name.value, [item]), body);
    scope = { ...result.scope, exited: start.exited };
    return result.output;
  });
  return { scope, output: joinStreams(outputs, spelledOut) };
}

/** One word that stands for every turn of a loop. */
function anyItem({ reader }: WalkContext, items: readonly string[], source: string): string {
  const areNumbers = items.every((item) => /^\d+$/.test(item));
  return areNumbers ? someNumber(reader, source) : oneOf(reader.reading, items, source);
}

function walkCountingLoop(context: WalkContext, start: Scope, node: ArithmeticFor): WalkResult {
  const { reader, source } = context;
  for (const part of [node.initialize, node.test, node.update]) {
    if (part) expandWithin(context, start, part);
  }
  const counter = LOOP_COUNTER.exec(source.slice(node.pos, node.body.pos))?.[1];
  const scope = counter ? assign(reader, start, counter, [someNumber(reader, `$${counter}`)]) : start;
  return repeat(context, scope, (entry) => walk(context, entry, node.body));
}
