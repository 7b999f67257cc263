// Gives the model a read-only orientation packet, and adds /society-context. See docs/startup-context.md.
import { createRequire } from "node:module";

const { requireBundle } = createRequire(import.meta.url)("../bin/start-up.js");

export default requireBundle("extensions").context;
