import { createRequire } from "node:module";
import { ownWords, readCommandLine, runGate } from "./gates/registry/dispatch.ts";
import type { Invocation } from "./gates/registry/parse.ts";
import type { GateResult } from "./gates/registry/types.ts";

/** The `pi-adlc` program. It returns the exit status. */
export async function main(argv: readonly string[]): Promise<number> {
  const parsed = argv[0] === "--version" ? version() : readCommandLine(argv);
  const result = "gate" in parsed ? await runInShell(parsed) : parsed;
  const output = ownWords(argv).includes("--json") ? JSON.stringify(result.json, null, 2) : result.text;
  // Unlike a bare write, the console is silent about a reader that has left, such as `head`.
  if (output) console[result.isError ? "error" : "log"](output);
  return result.status;
}

async function runInShell(invocation: Invocation): Promise<GateResult> {
  const { shellContext } = await import("./gates/registry/shell-context.ts");
  return runGate(invocation, shellContext(invocation));
}

function version(): GateResult {
  const { version } = createRequire(import.meta.url)("pi-tether/package.json");
  return { status: 0, json: { version }, text: version };
}
