// Holds the agent to the active ticket: frozen rails, scope and evidence. See docs/adlc-enforcement.md.
import * as piModule from "@earendil-works/pi-coding-agent";
import { adlc } from "../dist/adlc.js";

export default (pi: piModule.ExtensionAPI): void => adlc(pi, piModule);
