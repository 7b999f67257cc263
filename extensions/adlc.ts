// Holds the agent to the active ticket: frozen rails, scope and evidence. See docs/adlc-enforcement.md.
import { createRequire } from "node:module";
import * as piModule from "@earendil-works/pi-coding-agent";

const { requireBundle } = createRequire(import.meta.url)("../bin/start-up.js");

export default (pi: piModule.ExtensionAPI): Promise<void> => requireBundle("extensions").adlc(pi, piModule);
