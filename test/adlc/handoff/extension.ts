// The handoff gate as an extension of its own.
import { registerHandoff } from "../../../src/adlc/handoff/session.ts";

export default (pi) => pi.on("tool_call", registerHandoff(pi).gate);
