import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "../common/process-wide.ts";

type On = (event: string, handler: (event: object, ctx: ExtensionContext) => unknown) => () => void;

/** Keyed on the `session_start` event, so that no claim outlasts its load and leaves a session with no copy at all. */
const claims = processWide("feature-claims", () => new WeakMap<object, Set<string>>());

/**
 * Pi loads this package twice when a project and its user install it from different sources. Given
 * this API, only the copy that starts first acts, so that nobody is asked twice.
 */
export function firstCopyOnly(pi: ExtensionAPI, feature: string): ExtensionAPI {
  let role: "undecided" | "first" | "spare" = "undecided";
  const commands: Parameters<ExtensionAPI["registerCommand"]>[] = [];
  pi.on("session_start", (event) => {
    const claimed = claims.getOrInsertComputed(event, () => new Set());
    role = claimed.has(feature) ? "spare" : "first";
    claimed.add(feature);
    if (role === "first") for (const command of commands.splice(0)) pi.registerCommand(...command);
  });
  const on: On = (event, handler) =>
    (pi.on as On)(event, (...args) => (role === "spare" ? undefined : handler(...args)));
  return {
    ...pi,
    on: on as ExtensionAPI["on"],
    // Pi renames two commands of one name, to /automode:1 and /automode:2.
    registerCommand: (...command) => (role === "first" ? pi.registerCommand(...command) : void commands.push(command)),
  };
}
