// Runs every shell command under the supervisor, and adds /jobs. See docs/jobs.md.
import * as piModule from "@earendil-works/pi-coding-agent";
import { superviseBash } from "../dist/host.js";

export default (pi: piModule.ExtensionAPI): void => superviseBash(pi, piModule);
