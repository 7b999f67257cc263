#!/usr/bin/env node
// Pi with a gate that is verified. See docs/launcher.md.
const { cacheCompiledCode, exitIfNodeIsTooOld } = require("./start-up.js");

const HELP = `pi-automode: Pi with a permission gate that is verified at start and after every reload

Usage:
  pi-automode [Pi's options] [@files...] [messages...]
  pi-automode --away [Pi's options]         Refuse each question at once, and list them when you are back
  pi-automode --report [<session>]          What the latest session did here (also: --all, --json, --diff)
  pi-automode --add-dir <folder> ...        Let the agent work in another folder too, saved for undo and protected
  pi-automode --check [--json]              Verify the gate, containment and fence, and report
  pi-automode --explain <command> [--json]  Say what the gate decides about a command, without running it
  pi-automode --explain - [--json]          The same for JSON Lines, {"command": "..."}, on standard input
  pi-automode --undo [<id>|last]            List saved work, or bring it back (also: --dry-run, <path>...)
  pi-automode --help | --version

Pi's options work as in \`pi --help\`: --model, --continue, --resume, -p, --mode json|rpc and the rest.
The tools are read, bash, edit, write and job, and ADLC's two where there is a ticket store.
Refused, since the gate could not vouch for them: -e, --approve, a wider --tools, and Pi's subcommands.

In a session, /automode shows the gate and its rules, and /jobs what is running.`;

exitIfNodeIsTooOld("pi-automode");
const args = process.argv.slice(2);
const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;

if (flags.includes("--help") || flags.includes("-h")) console.log(HELP);
else if (flags.includes("--version") || flags.includes("-v")) console.log(require("../package.json").version);
else {
  // These two promise to write no file.
  if (!flags.some((flag) => /^--(check$|explain)/.test(flag))) cacheCompiledCode();
  void require("./require-compiled.js")(require.resolve("../dist/extensions.cjs")).main(args, flags);
}
