// Another extension that owns `bash`, and runs it as Pi itself would.
import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";

export default (pi) => pi.registerTool(createBashToolDefinition(process.cwd()));
