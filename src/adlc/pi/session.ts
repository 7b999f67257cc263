// What the tools and the commands share.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CommandContext } from "../cli/types.ts";
import { AdlcError } from "../errors.ts";
import { noteGateEvent, recordGateEvent } from "../evidence/events.ts";
import type { ActiveTicket } from "../rails/rules.ts";
import { resolveActivation } from "../tickets/active.ts";

export interface Project {
  root: string;
  active: ActiveTicket | undefined;
  /** Logs an event in the session and in the evidence. */
  record(type: string, detail: Record<string, unknown>, ticketId?: string): Promise<void>;
  /** Logs an event in the session alone. */
  noteInSession(type: string, detail: Record<string, unknown>, ticketId?: string): void;
}

export interface AdlcToolCall<Context = ExtensionContext> extends Project {
  ctx: Context;
  signal: AbortSignal | undefined;
  onProgress(text: string): void;
}

/** Throws while the active ticket is in error. */
export function projectOf(pi: ExtensionAPI, ctx: ExtensionContext): Project {
  const activation = resolveActivation(ctx.cwd);
  if (activation.state === "error") throw activation.error;
  const { root } = activation;
  const active = activation.state === "active" ? activation : undefined;
  return {
    root,
    active,
    record: (type, detail, ticketId = active?.ticket.id) => recordGateEvent(pi, ctx, { root, type, ticketId, detail }),
    noteInSession: (type, detail, ticketId = active?.ticket.id) => noteGateEvent(pi, { type, ticketId, detail }),
  };
}

const lacks = (what: string) => (): Promise<never> => Promise.reject(new AdlcError("USAGE", what));

/** For a gate that the operator runs from inside Pi. None of those asks a model or starts a program. */
export const operatorContext = (root: string, cwd: string): CommandContext => ({
  root,
  cwd,
  env: process.env,
  caller: "operator",
  signal: undefined,
  readInput: lacks("There is no standard input inside Pi: put the text in a file under .adlc/, and name that"),
  model: { name: lacks("There is no model here"), ask: lacks("There is no model here") },
  run: lacks("No program can be run from here"),
});
