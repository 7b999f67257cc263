#!/usr/bin/env node
// Tickets, gates and evidence from the shell. See docs/adlc-commands.md.
const { cacheCompiledCode, exitIfNodeIsTooOld } = require("./start-up.js");

exitIfNodeIsTooOld("pi-adlc");
cacheCompiledCode();
const { main } = require("../dist/adlc-cli.cjs");
void main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
