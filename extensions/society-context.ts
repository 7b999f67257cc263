// Gives the model a read-only orientation packet, and adds /society-context. See docs/startup-context.md.
import { createRequire } from "node:module";

export default createRequire(import.meta.url)("../dist/extensions.cjs").context;
