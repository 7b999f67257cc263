#!/usr/bin/env node
// Tickets, gates and evidence from the shell. See docs/adlc-commands.md.
const { cacheCompiledCode, requireNode } = require("./start-up.js");

requireNode("pi-adlc");
cacheCompiledCode();
const { main } = require("../dist/adlc-cli.cjs");
void main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
