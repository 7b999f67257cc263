#!/usr/bin/env node
// Tickets, gates and evidence from the shell. See docs/adlc-commands.md.
import { requireNode } from "./require-node.js";

requireNode("pi-adlc");
const { createRequire, enableCompileCache } = process.getBuiltinModule("node:module");
const { HOME, XDG_STATE_HOME = `${HOME}/.local/state` } = process.env;
// Not in Node's default place, the temporary folder: a fenced command could leave code there for the operator to run.
if (XDG_STATE_HOME.startsWith("/")) enableCompileCache(`${XDG_STATE_HOME}/pi-tether/compile-cache`);

const { main } = createRequire(import.meta.url)("../dist/adlc-cli.cjs");
void main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
