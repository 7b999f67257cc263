import { block, type Objection } from "./objection.ts";
import { compileRegex, type Matcher } from "./regex.ts";
import { textsRequiredByRegex } from "./regex-spelling.ts";
import type { Rule } from "./types.ts";

/** The first enabled rule for this tool that matches one of the subjects. */
export function findRule(rules: readonly Rule[], tool: string, subjects: readonly string[]): Rule | undefined {
  const applies = (rule: Rule) => rule.enabled !== false && (rule.tool ?? "bash") === tool;
  return rules.find((rule) => applies(rule) && subjects.some((subject) => matches(rule, subject)));
}

export const blockedBy = (rule: Rule): Objection => block("rule", `${namedRule(rule)} blocks it.`);

/** The text of a rule for another extension's tool is a bare star, which says nothing. */
export const namedRule = ({ text, tool = "bash" }: Rule): string =>
  `The user's rule ${text === "*" && tool !== "bash" ? `for ${tool}` : `"${text}"`}`;

/** Why a rule cannot be used, if it cannot. */
export function ruleProblem(rule: Rule): string | undefined {
  if (rule.mode !== "regex") return undefined;
  const matcher = compileRegex(rule.text.normalize());
  return typeof matcher === "string" ? matcher : undefined;
}

/** What a rule spells out, once for each of its alternatives, with a star for each part that it leaves open. */
export const requiredTexts = ({ mode, text }: Rule): string[] =>
  mode === "regex" ? textsRequiredByRegex(text.normalize()) : [tidy(text)];

function matches(rule: Rule, subject: string): boolean {
  if (rule.mode === "regex") return matchesRegex(rule, subject.normalize());
  const pattern = tidy(rule.text);
  if (rule.mode === "exact") return pattern === tidy(subject);
  // `git push *` is meant to cover a bare `git push` too.
  return pattern === `${subject} *` || matchesStars(pattern, tidy(subject));
}

const matchers = new WeakMap<Rule, Matcher | string>();

function matchesRegex(rule: Rule, subject: string): boolean {
  const matcher = matchers.getOrInsertComputed(rule, () => compileRegex(rule.text.normalize()));
  return typeof matcher !== "string" && matcher(subject);
}

/** The earliest place for each piece leaves the most room for the next, so no other need be tried. */
export function matchesStars(pattern: string, subject: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return subject === first;
  if (!subject.startsWith(first)) return false;
  let end = first.length;
  for (const piece of middle) {
    const start = subject.indexOf(piece, end);
    if (start < 0) return false;
    end = start + piece.length;
  }
  return subject.slice(end).endsWith(last);
}

/** A stray or no-break space from a paste, or another spelling of an accent, must not make a rule miss. */
const tidy = (text: string): string => text.normalize().replaceAll("\u00a0", " ").trim();
