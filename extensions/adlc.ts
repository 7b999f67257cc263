// Holds the agent to the active ticket: frozen rails, scope and evidence. See docs/adlc-enforcement.md.
import * as piModule from "@earendil-works/pi-coding-agent";
import { adlc } from "../dist/adlc.js";
import { firstCopyOnly } from "../dist/host.js";

export default (pi: piModule.ExtensionAPI): void => adlc(firstCopyOnly(pi, "adlc"), piModule);
