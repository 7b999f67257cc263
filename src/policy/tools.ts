import { resolveExisting } from "../common/files.ts";
import type { Places } from "../sandbox/places.ts";
import { braceItems } from "../shell/braces.ts";
import { literalPath, pathSpecOf } from "../shell/path-spec.ts";
import { statOf } from "../shell/paths.ts";
import type { Action } from "../shell/types.ts";
import { asGlob } from "../shell/wildcards.ts";
import { hasOtherLinks } from "../snapshot/originals.ts";
import { checkAccess } from "./access.ts";
import { decisionOf } from "./decision.ts";
import { namesMcpTool } from "./mcp-rules.ts";
import { ask, type Objection } from "./objection.ts";
import { inWorkspace } from "./paths.ts";
import { blockedBy, findRule, namedRule } from "./rules.ts";
import type { Decision, PolicyContext, Rule } from "./types.ts";

const ACTIONS = new Map<string, Action>([
  ["edit", "write"],
  ["write", "write"],
  ["ls", "list"],
  ["find", "list"],
]);

/**
 * Pi's file tools, by the path rules that commands get. `glob` is what `grep` is narrowed to. `isOwn`
 * says that the agent made the file, so that its name does not make it a secret.
 */
export function decideFile(tool: string, path: string, context: PolicyContext, glob?: string, isOwn = false): Decision {
  const { places } = context;
  const action = ACTIONS.get(tool) ?? "read";
  const writes = action === "write";
  const spec = literalPath(path);
  const real = resolveExisting(spec.text);
  const stats = statOf(real);
  const recursive = tool === "grep" && !stats?.isFile();
  let objection = checkAccess({ action, path: spec, recursive }, places);
  if (isOwn && objection?.harm === "secret") objection = undefined;
  if (recursive && glob) objection ??= checkSearch(spec.text, glob, places);
  if (writes && stats?.isFile() && hasOtherLinks(real, stats)) {
    objection ??= ask(
      "unknown-target",
      `${real} has other hard links, so writing to it changes files that cannot be found.`,
    );
  }
  const destroys = writes && inWorkspace(real, places) ? [literalPath(real)] : [];
  return decideByRules(tool, [real, path], objection, context, { canWrite: writes, destroys });
}

/** `mcpNamespace` is given for a tool of an MCP server. */
export function decideOtherTool(tool: string, context: PolicyContext, mcpNamespace?: string): Decision {
  const spellOut = (rule: Rule): Rule =>
    mcpNamespace && rule.tool && namesMcpTool(rule.tool, tool, mcpNamespace) ? { ...rule, tool } : rule;
  const rules = { allowlist: context.allowlist.map(spellOut), blocklist: context.blocklist.map(spellOut) };
  const objection = ask(
    "tool",
    `The tool ${tool} belongs to another extension, so what it does can be neither read nor fenced.`,
  );
  return decideByRules(tool, [tool], objection, rules, { canWrite: true, unread: true });
}

/** The files that a glob picks out of a folder. One that starts with `!` only leaves files out. */
function checkSearch(folder: string, glob: string, places: Places): Objection | undefined {
  const [, before, braces, after] = /^([^{]*)(\{.*\})(.*)$/s.exec(glob) ?? [];
  const filters = braces ? (braceItems(braces) ?? []).map((item) => before + item + after) : [glob];
  for (const filter of filters.filter((one) => !one.startsWith("!"))) {
    const path = pathSpecOf(folder + asGlob(`/**/${filter}`));
    const objection = checkAccess({ action: "read", path, recursive: true }, places);
    if (objection) return objection;
  }
  return undefined;
}

/** A block rule may match any of the subjects, and an allow rule only the first. */
function decideByRules(
  tool: string,
  subjects: [string, ...string[]],
  objection: Objection | undefined,
  context: Pick<PolicyContext, "allowlist" | "blocklist">,
  facts: Partial<Decision>,
): Decision {
  const [part] = subjects;
  const blocking = findRule(context.blocklist, tool, subjects);
  if (blocking) return decisionOf([{ ...blockedBy(blocking), part }], "", { rules: [blocking] });
  if (!objection) return decisionOf([], "Routine work.", facts);
  const allowing = objection.verdict === "ask" && findRule(context.allowlist, tool, [part]);
  if (allowing) return decisionOf([], `${namedRule(allowing)} allows it.`, { ...facts, rules: [allowing] });
  const rule: Rule = objection.harm === "tool" ? { tool, text: "*" } : { tool, text: part, mode: "exact" };
  const proposal = objection.verdict === "ask" && objection.harm !== "secret" ? [rule] : [];
  return decisionOf([{ ...objection, part }], "", { ...facts, proposal });
}
