// Runs every shell command under the supervisor, and adds /jobs. See docs/jobs.md.
import { createRequire } from "node:module";
import * as piModule from "@earendil-works/pi-coding-agent";

const { requireBundle } = createRequire(import.meta.url)("../bin/start-up.js");

export default (pi: piModule.ExtensionAPI): Promise<void> => requireBundle("extensions").supervisor(pi, piModule);
