// Wires the lifecycle to Pi. Where there is no ticket store, the model is offered none of it and none of it loads.
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveExisting } from "../../common/files.ts";
import { packageRoot } from "../../supervisor/package-root.ts";
import { locateRoot, mayUseTickets } from "../root.ts";
import { offerCommandLine } from "./agent-shell.ts";

export function registerLifecycle(pi: ExtensionAPI): void {
  let hasTools = false;
  async function offerTools(_event: unknown, ctx: ExtensionContext): Promise<void> {
    if (hasTools || !locateRoot(ctx.cwd).hasStore) return;
    hasTools = true;
    (await import("./tools.ts")).registerTools(pi);
  }

  offerCommandLine();
  pi.on("session_start", offerTools);
  // The operator or the agent may run `pi-adlc init` at any time.
  pi.on("before_agent_start", offerTools);
  pi.on("tool_execution_end", (event, ctx) =>
    !hasTools && mayUseTickets(resolveExisting(ctx.cwd)) ? offerTools(event, ctx) : undefined,
  );
  pi.on("resources_discover", ({ cwd }) =>
    locateRoot(cwd).hasStore
      ? { skillPaths: [join(packageRoot, "skills")], promptPaths: [join(packageRoot, "prompts")] }
      : undefined,
  );

  pi.registerCommand("adlc-approve-spec", {
    description: "Approve the active ticket's specification (P1)",
    handler: async (typed, ctx) => (await import("./approve-spec.ts")).approveSpec(typed, pi, ctx),
  });
  pi.registerCommand("adlc-accept", {
    description: "Accept the reviewed work, given its packet (P6)",
    handler: async (typed, ctx) => (await import("./accept.ts")).accept(typed, pi, ctx),
  });
}
