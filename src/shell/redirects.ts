import type { Redirection } from "unbash";
import { Call } from "./call.ts";
import { originsOf } from "./holes.ts";
import type { Frame, Outcome, Scope } from "./scope.ts";
import { joinStreams, SILENCE } from "./streams.ts";
import type { Invocation, Stream } from "./types.ts";
import { expandHereDoc, expandWhole, expandWord } from "./words.ts";

/**
 * Runs `body` with its input and output connected. The files that the shell opens are effects of an invocation
 * of their own, with no program, so that trusting a program never extends to where its output is sent.
 */
export function redirect(
  frame: Frame,
  scope: Scope,
  redirections: readonly Redirection[],
  text: string,
  body: (frame: Frame) => Outcome,
): Outcome {
  if (redirections.length === 0) return body(frame);
  let call: Call | undefined;
  const opener = () => (call ??= new Call(frame, scope, [], scope.exported, text));
  const literal = (content: string): Stream => ({ text: content, from: originsOf(frame.reader.reading, [content]) });
  const sinks: { word: string; appends: boolean }[] = [];
  let { input } = frame;
  for (const redirection of redirections) {
    if (redirection.type === "HereDoc") input = literal(expandHereDoc(frame, scope, redirection));
    else if (!redirection.target) continue;
    else if (redirection.type === "HereString") input = literal(`${expandWhole(frame, scope, redirection.target)}\n`);
    else {
      const { operator, descriptor } = redirection;
      for (const word of expandWord(frame, scope, redirection.target)) {
        if (operator.endsWith("&") && /^(?:\d+-?|-)$/.test(word)) continue;
        if (operator[0] === "<") input = opener().read([word]);
        if (operator === "<" || operator === "<&") continue;
        if (word !== "/dev/null") opener().touch("write", [word]);
        const isOutput = !descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1);
        if (isOutput) sinks.push({ word, appends: operator.endsWith(">>") });
      }
    }
  }
  const outcome = body({ ...frame, input });
  if (call) {
    const invocation: Invocation = (call as Call).invocation;
    invocation.input = outcome.output;
    for (const { word, appends } of sinks) {
      (call as Call).store(
        word,
        appends ? joinStreams([opener().stored(word) ?? SILENCE, outcome.output]) : outcome.output,
      );
    }
  }
  return sinks.length > 0 ? { scope: outcome.scope, output: SILENCE } : outcome;
}
