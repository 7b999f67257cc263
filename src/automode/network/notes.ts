import { visibleLine } from "../../common/text.ts";
import { describeDestination, subjectOf } from "../../sandbox/network/destination.ts";
import type { Destination } from "../../supervisor/network/types.ts";
import { listOf } from "./state.ts";

const REASONS: Record<string, string> = {
  "open-host": "It is a public registry or download host.",
  registry: "The user's settings name it as a registry.",
  program: "This program needs it for what the command says.",
  telemetry: "It serves only telemetry or updates.",
  settings: "The user's settings allow it.",
  "approval-once": "The user allowed it for this command.",
  "approval-session": "The user allowed it for this Pi session.",
  "approval-project": "The user allowed it for this project.",
  "nobody-to-ask": "It needs the user's approval, and there is nobody to ask.",
  unanswered: "The user was asked and did not answer.",
  away: "It needs approval, and the user is away.",
  decline: "The user declined it.",
  cancelled: "The command ended before the user answered.",
  link_local: "It leads to a link-local address, where a cloud keeps a machine's credentials.",
  closed_port: "It leads to a port of this machine that is closed to fenced commands.",
  other_name: "The request named another server than the one that was allowed.",
};

/** A sentence for each `source` of a connection. */
export const reasonFor = (source: string): string => REASONS[source] ?? source;

/** For the report: the grant that would admit a refused connection. The gateway's own refusals have none. */
export function remedyFor(destination: Destination, source: string): string {
  if (source === "link_local" || source === "other_name") return "No grant for that name admits it.";
  return `Add to "${listOf(destination.kind)}": ${JSON.stringify(subjectOf(destination))}`;
}

/** Programs hide why a connection failed, or blame file permissions. */
export function refusalNote(destination: Destination, source: string): string {
  const entry = visibleLine(JSON.stringify(subjectOf(destination)), 300);
  const remedies: Record<string, string> = {
    "nobody-to-ask": `, who can add ${entry} to "${listOf(destination.kind)}" in automode.json`,
    away: ", who will be asked when they are back",
    unanswered: ", who can take that back with /automode network",
  };
  return [
    `[Automode refused this command's connection to ${visibleLine(describeDestination(destination), 300)}.`,
    reasonFor(source),
    "Do not work around this with another program, host or proxy.",
    `Go on without it, and tell the user${remedies[source] ?? ""}.]`,
  ].join(" ");
}

/** The ways in which a command line asks its server to listen on every address. */
const ASKS_FOR_EVERY_ADDRESS = /\b0\.0\.0\.0\b|\[::\]|^--(?:host|lan)$/;

/** Such a server prints an address for other machines all the same, which the model would pass on. */
export function closedServerNote(words: readonly string[], openPorts: readonly number[] = []): string | undefined {
  if (!words.some((word) => ASKS_FOR_EVERY_ADDRESS.test(word))) return undefined;
  const except = openPorts.length > 0 ? `, unless its port is ${openPorts.join(" or ")}` : "";
  return [
    `[Automode keeps other machines and containers from a server in its fence${except}. Use localhost.`,
    'The user can add its port to "openPorts" in automode.json, after which the server must be restarted.]',
  ].join(" ");
}
