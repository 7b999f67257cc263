// Gives the model a read-only orientation packet, and adds /society-context. See docs/startup-context.md.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { startupContext } from "../dist/context.js";
import { firstCopyOnly } from "../dist/host.js";

export default (pi: ExtensionAPI): void => startupContext(firstCopyOnly(pi, "context"));
