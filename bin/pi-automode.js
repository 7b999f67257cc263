#!/usr/bin/env node
// Pi with a gate that is verified. See docs/launcher.md.
import { requireNode } from "./require-node.js";

requireNode("pi-automode");
void import("../dist/launcher-cli.js").then(({ main }) => main(process.argv.slice(2)));
