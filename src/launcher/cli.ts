// Each job is imported when it is asked for, so that --help costs little more than Node itself.
import { createRequire, enableCompileCache } from "node:module";
import { messageOf, visibleText } from "../common/text.ts";

const HELP = `pi-automode: Pi with a permission gate that is verified at start and after every reload

Usage:
  pi-automode [Pi's options] [@files...] [messages...]
  pi-automode --check [--json]              Verify the gate, containment and fence, and report
  pi-automode --explain <command> [--json]  Say what the gate decides about a command, without running it
  pi-automode --explain - [--json]          The same for JSON Lines, {"command": "..."}, on standard input
  pi-automode --undo [<id>|last]            List saved work, or bring it back (also: --dry-run, <path>...)
  pi-automode --help | --version

Pi's options work as in \`pi --help\`: --model, --continue, --resume, -p, --mode json|rpc and the rest.
The tools are read, bash, edit and write, and ADLC's two where there is a ticket store.
Refused, since the gate could not vouch for them: -e, --approve, a wider --tools, and Pi's subcommands.

In a session, /automode shows the gate and its rules, and /jobs what is running.`;

type Job = (args: string[]) => unknown;

/** The first whose flag is given wins. */
const JOBS: [flag: RegExp, job: Job][] = [
  [/^(--help|-h)$/, () => console.log(HELP)],
  [/^(--version|-v)$/, () => console.log(createRequire(import.meta.url)("pi-tether/package.json").version)],
  [/^--explain(=|$)/, async (args) => (await importCached(() => import("./explain.ts"))).explain(args)],
  [/^--check$/, async (args) => (await import("./check/command.ts")).check(args)],
  [/^--undo$/, undo],
];

export async function main(args: string[]): Promise<void> {
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const job = JOBS.find(([flag]) => flags.some((given) => flag.test(given)))?.[1];
  try {
    await (job ?? startPi)(args);
  } catch (error) {
    console.error(`pi-automode: ${visibleText(messageOf(error))}`);
    process.exitCode = 1;
  }
}

async function startPi(args: string[]): Promise<void> {
  const { launch } = await importCached(() => import("./launch.ts"));
  await launch(args);
}

async function undo(args: string[]): Promise<void> {
  const { undoFromShell } = await import("../automode/undo/shell.ts");
  process.exitCode = await undoFromShell(args.toSpliced(args.indexOf("--undo"), 1), process.cwd());
}

/** Pi's own program turns on the same cache. It is kept in files, so --check goes without. */
function importCached<Module>(load: () => Promise<Module>): Promise<Module> {
  enableCompileCache();
  return load();
}
