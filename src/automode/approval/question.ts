import { withTilde } from "../../common/files.ts";
import { plural, shellQuote, visibleLine, visibleText } from "../../common/text.ts";
import type { FolderOffer, ParsedCall, ToolCall } from "../../host/tool-call.ts";
import { asksToLeaveFence } from "../../policy/command-rules.ts";
import type { Decision, Harm, Rule } from "../../policy/types.ts";
import type { RuleOffer } from "./rule-offer.ts";

const SHOWN_LINES = 10;
const SHOWN_CHARACTERS = 700;
const SHOWN_FINDINGS = 4;
const PAGE_LINES = 16;
const PAGE_COLUMNS = 76;

const NO_RULE = "No rule can lift this question.";
const NO_SAFE_RULE = "No rule is offered, since one could admit more than you see here.";

/** What the fence itself would stop, so that a fenced rule for it would be of no use. */
const PAST_THE_FENCE: readonly Harm[] = [
  "outside-workspace",
  "privilege",
  "system",
  "startup-file",
  "kill",
  "credentials",
];

export interface Question {
  call: ParsedCall & Pick<ToolCall, "folderOffer">;
  subject: string;
  decision: Decision;
  /** Whether a command that is not approved would be fenced. */
  fenced: boolean;
  rules: RuleOffer;
}

export type Choice =
  | { kind: "decline" | "explain" | "once" | "session" | "inspect" | "edit" }
  | { kind: "always"; rules: Rule[]; fenced: boolean }
  | { kind: "folder"; offer: FolderOffer; span: "session" | "project" };

/** The dialog's text, and its choices by their labels. The first is preselected. */
export function presentQuestion(question: Question): { title: string; choices: Map<string, Choice> } {
  const { call, subject, decision, fenced } = question;
  const shown = subject.slice(0, SHOWN_CHARACTERS).split("\n").slice(0, SHOWN_LINES).join("\n");
  const cut = subject.length - shown.length;
  const unlisted = decision.findings.length - SHOWN_FINDINGS;
  const lines = [
    `Automode: ${visibleLine(call.tool, 80)} in ${visibleLine(withTilde(call.cwd), 200)}`,
    "",
    indent(visibleText(shown)),
  ];
  if (cut > 0) lines.push(`  … and ${plural(cut, "more character")}`);
  lines.push("");
  for (const { part, reason } of decision.findings.slice(0, SHOWN_FINDINGS)) {
    lines.push(`Why: ${visibleLine(reason, 300)}`);
    if (part !== subject.trim()) lines.push(`  in: ${visibleLine(part, 200)}`);
  }
  // These are indented, since each page of a dialog repeats the last two lines that are not: a reason and the question.
  if (unlisted > 0) lines.push(`  … and ${plural(unlisted, "more reason")}`);
  if (question.rules.usual.length === 0) lines.push(`  ${question.rules.isLiftable ? NO_SAFE_RULE : NO_RULE}`);
  lines.push("", call.tool === "bash" && fenced ? "Allow it to run with your full rights?" : "Allow it?");

  const choices = new Map<string, Choice>([
    ["Decline", { kind: "decline" }],
    ["Decline and tell the model why", { kind: "explain" }],
    ["Allow once", { kind: "once" }],
    ["Allow for this Pi session", { kind: "session" }],
    ...folderChoices(call.folderOffer),
    ...lastingChoices(question),
  ]);
  if (question.rules.usual.length > 0) choices.set("Edit the rule first", { kind: "edit" });
  if (cut > 0 || unlisted > 0 || call.tool === "write" || call.tool === "edit") {
    choices.set("Show all of it", { kind: "inspect" });
  }
  return { title: lines.join("\n"), choices };
}

function folderChoices(offer: FolderOffer | undefined): [string, Choice][] {
  if (!offer) return [];
  const folder = visibleLine(offer.folder, 300);
  return [
    [`Add the folder for this Pi session: ${folder}`, { kind: "folder", offer, span: "session" }],
    [`Add the folder for this project: ${folder}`, { kind: "folder", offer, span: "project" }],
  ];
}

function lastingChoices({ call, decision, fenced, rules: { usual, withTarget } }: Question): [string, Choice][] {
  const choice = (how: string, rules: Rule[], fenced: boolean): [string, Choice][] => {
    const label = `Always allow${how}: ${rules.map(describeRule).join("  and  ")}`;
    return rules.length > 0 ? [[label, { kind: "always", rules, fenced }]] : [];
  };
  if (call.tool !== "bash" || !fenced) return choice("", usual, false);
  const unfenced = withTarget.map((rule) => ({ ...rule, unfenced: true }));
  const outside = choice(", outside the fence", unfenced, false);
  if (decision.findings.some(({ harm }) => PAST_THE_FENCE.includes(harm))) return outside;
  return [...choice(", inside the fence", usual, true), ...outside];
}

/** The rules that would admit the call next time with the fewest rights. */
export function rulesToSuggest(question: Question): Rule[] {
  const [, narrowest] = lastingChoices(question)[0] ?? [];
  return narrowest?.kind === "always" ? narrowest.rules : [];
}

/** For the report: what would admit the call next time. */
export function remedyFor(question: Question): string {
  const folder = question.call.folderOffer?.folder;
  if (folder) return `Start with --add-dir ${shellQuote(folder)}`;
  const rules = rulesToSuggest(question);
  const { findings } = question.decision;
  const onlyLeavesFence = findings.length > 0 && findings.every(asksToLeaveFence);
  if (onlyLeavesFence) return 'Allow it when asked, or give the command a rule with "unfenced": true.';
  if (rules.length === 0) return "No rule can admit it. Allow it when asked, or do it yourself.";
  return `Add to "allowlist": ${rules.map((rule) => JSON.stringify(rule)).join(", ")}`;
}

/** Everything about the call, in pages that fit a small terminal. */
export function detailPages({ call, subject, decision }: Question): string[] {
  const { content, edits } = call.input;
  const body = typeof content === "string" ? content : edits && JSON.stringify(edits, null, 2);
  const reasons = decision.findings.map(
    ({ part, reason }) => `${visibleLine(reason)}\n  in: ${visibleLine(part, 200)}`,
  );
  const text = visibleText([subject, ...(body ? [body] : []), ...reasons].join("\n\n"));
  const lines = text.split("\n").flatMap((line) => line.match(new RegExp(`.{1,${PAGE_COLUMNS}}`, "gu")) ?? [""]);
  return Array.from({ length: Math.ceil(lines.length / PAGE_LINES) }, (_, page) =>
    indent(lines.slice(page * PAGE_LINES, (page + 1) * PAGE_LINES).join("\n")),
  );
}

export function describeRule({ tool = "bash", mode = "glob", text }: Rule): string {
  const prefix = tool === "bash" ? "" : `${tool} `;
  const suffix = mode === "glob" ? "" : ` (${mode})`;
  return visibleLine(prefix + text + suffix, 300);
}

export const indent = (text: string): string => text.replace(/^/gm, "  │ ");
