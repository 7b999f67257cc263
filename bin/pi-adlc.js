#!/usr/bin/env node
import { requireNode } from "./require-node.js";

requireNode("pi-adlc");
void import("../dist/adlc-cli.js").then(async ({ main }) => {
  process.exitCode = await main(process.argv.slice(2));
});
