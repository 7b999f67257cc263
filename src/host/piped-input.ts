import type { ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import type { PiModule } from "./pi.ts";

/**
 * How much of a prompt's start was not typed, where Pi reads its standard input. Pi joins that input, any attached files
 * and the first message with nothing between them, so only the command line tells where the message begins.
 */
export function untypedLength({ text, source }: InputEvent, { mode }: ExtensionContext, piModule: PiModule): number {
  if (source !== "interactive" || process.stdin.isTTY || (mode !== "print" && mode !== "json")) return 0;
  const { messages, unknownFlags } = piModule.parseArgs(process.argv.slice(2));
  // Pi takes a message after the launcher's `--away` for that flag's value.
  const flagValues = unknownFlags.values().filter((value) => typeof value === "string");
  const typed = [...messages, ...flagValues].filter((message) => text.endsWith(message));
  return text.length - Math.max(0, ...typed.map(({ length }) => length));
}
