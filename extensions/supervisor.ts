// Runs every shell command under the supervisor, and adds /jobs. See docs/jobs.md.
import { createRequire } from "node:module";
import * as piModule from "@earendil-works/pi-coding-agent";

export default (pi: piModule.ExtensionAPI): Promise<void> =>
  createRequire(import.meta.url)("../dist/extensions.cjs").supervisor(pi, piModule);
