import { basename, delimiter, dirname } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { shellQuote } from "../common/text.ts";

const HINT = /(?<=To resume this session:.*\n)pi(?= --)/;

/** At quit Pi prints `pi --session <id>`, which would resume without the gate. */
export function redirectResuming(pi: ExtensionAPI): void {
  pi.on("session_shutdown", ({ reason }, ctx) => {
    if (reason !== "quit" || ctx.mode !== "tui") return;
    const write = process.stdout.write.bind(process.stdout) as (...args: unknown[]) => boolean;
    process.stdout.write = (chunk: unknown, ...rest: unknown[]) =>
      write(typeof chunk === "string" ? chunk.replace(HINT, ownCommand) : chunk, ...rest);
  });
}

/** Our name, if the operator's shell knows it. The folders that npm adds to the PATH go with npm. */
function ownCommand(): string {
  const program = process.argv[1] as string;
  const folder = dirname(program);
  const isOnPath = basename(folder) !== ".bin" && process.env.PATH?.split(delimiter).includes(folder);
  return (isOnPath ? [basename(program)] : [process.execPath, program]).map(shellQuote).join(" ");
}
