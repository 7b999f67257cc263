// Gives the model a read-only orientation packet, and adds /society-context. See docs/startup-context.md.
export { startupContext as default } from "../dist/context.js";
