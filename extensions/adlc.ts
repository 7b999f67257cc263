// Holds the agent to the active ticket: frozen rails, scope and evidence. See docs/adlc-enforcement.md.
import { createRequire } from "node:module";
import * as piModule from "@earendil-works/pi-coding-agent";

export default (pi: piModule.ExtensionAPI): Promise<void> =>
  createRequire(import.meta.url)("../dist/extensions.cjs").adlc(pi, piModule);
