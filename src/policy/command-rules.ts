import { shellQuote } from "../common/text.ts";
import { parseGit } from "../shell/git-arguments.ts";
import { isKnown, show } from "../shell/holes.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import { replaceLiteralParts } from "../shell/wildcards.ts";
import type { CommandCheck, CommandFinding } from "./command-check.ts";
import { mayAdmitContainer } from "./container-rules.ts";
import { exceedsPostRule, wordsOfPost } from "./post-rules.ts";
import { mayAdmit } from "./remote-rewrites.ts";
import { blockedBy, findRule } from "./rules.ts";
import type { Finding, Rule } from "./types.ts";

export interface RuleOutcome {
  /** The findings that no rule lifts. */
  standing: CommandFinding[];
  /** The rules that had a say. */
  rules: Rule[];
  admitted: Invocation[];
  unfenced: boolean;
}

export const UNFENCED_DIRECTIVE = "# unfenced:";

export const asksToLeaveFence = ({ harm, part }: Finding): boolean =>
  harm === "directive" && part.startsWith(UNFENCED_DIRECTIVE);

/** Each simple command that an allow rule admits, with that rule. */
type Admitted = ReadonlyMap<Invocation, Rule>;

/** Applies the user's rules to the findings. A block rule wins over every allow rule. */
export function applyRules(check: CommandCheck): RuleOutcome {
  const { reading, context, findings } = check;
  const blocking = applyBlockRules(check);
  if (blocking.length > 0 || context.allowlist.length === 0) {
    return { standing: findings, rules: blocking, admitted: [], unfenced: false };
  }
  const admitted = findAdmitted(check);
  const ruleThatLifts = ({ finding, by }: CommandFinding) =>
    finding.verdict === "ask" && by ? admitted.get(by) : undefined;
  const liftingRules = findings.flatMap((entry) => ruleThatLifts(entry) ?? []);
  const unfenced = mayRunUnfenced(reading, admitted);
  const unfencingRules = unfenced ? [...admitted.values()].filter((rule) => rule.unfenced) : [];
  return {
    standing: findings.filter((entry) => !ruleThatLifts(entry) && !(unfenced && asksToLeaveFence(entry.finding))),
    rules: [...new Set([...liftingRules, ...unfencingRules])],
    admitted: [...admitted.keys()],
    unfenced,
  };
}

function findAdmitted(check: CommandCheck): Admitted {
  const { reading } = check;
  const { allowlist } = check.context;
  const exactRules = allowlist.filter(({ mode }) => mode === "exact");
  const ruleForWhole = findRule(exactRules, "bash", [reading.command.trim()]);
  const admitted = new Map<Invocation, Rule>();
  for (const invocation of reading.invocations) {
    const spellsRewrites = mayAdmit(invocation, reading);
    const spellsOpenings = mayAdmitContainer(invocation, check);
    const isFit = (rule: Rule): boolean =>
      spellsRewrites(rule) && spellsOpenings(rule) && !exceedsPostRule(rule, invocation, check);
    const spellings: string[] = invocation.program === "" ? [] : spellingsOf(reading, invocation.argv);
    const post = wordsOfPost(invocation);
    if (post) spellings.push(...spellingsOf(reading, [...post, ...invocation.argv.slice(3)]));
    const ownRule = findRule(allowlist.filter(isFit), "bash", spellings);
    const rule = ownRule ?? [ruleForWhole, inheritedRule(invocation, admitted)].find((other) => other && isFit(other));
    if (rule) admitted.set(invocation, rule);
  }
  return admitted;
}

/** Whether a rule marked `unfenced` admits a part of the command, and no other part needs the fence. */
function mayRunUnfenced({ invocations, unknowns, effects }: Reading, admitted: Admitted): boolean {
  const isUnfenced = (invocation: Invocation) => admitted.get(invocation)?.unfenced === true;
  return (
    invocations.some(isUnfenced) &&
    unknowns.length === 0 &&
    invocations.every((invocation) => isUnfenced(invocation) || !invocation.unread) &&
    effects.every(({ by, path }) => path.kind !== "unknown" || isUnfenced(by))
  );
}

/** `npm run x` covers its script and `npx vercel *` the program that it names, but `timeout *` covers nothing more. */
function inheritedRule({ parent, program, text }: Invocation, admitted: Admitted): Rule | undefined {
  const rule = parent && admitted.get(parent);
  if (!rule) return undefined;
  const covers =
    parent.text === text ? rule.text.includes(` ${program}`) : isAmong(parent.program, "npm pnpm yarn bun");
  return covers ? rule : undefined;
}

/** A block rule may match the whole text or any simple command, however that is spelled. */
function applyBlockRules(check: CommandCheck): Rule[] {
  const { reading, context } = check;
  if (context.blocklist.length === 0) return [];
  const found = new Set<Rule>();
  const blockIfMatched = (subjects: string[], about: Invocation | string) => {
    const rule = findRule(context.blocklist, "bash", [...new Set(subjects)]);
    if (!rule || found.has(rule)) return;
    check.addFinding(blockedBy(rule), about);
    found.add(rule);
  };
  for (const invocation of reading.invocations) {
    const { program, argv, text } = invocation;
    const bare = [program, ...(program === "git" ? parseGit(argv).global.operands : argv.slice(1))];
    blockIfMatched([...spellingsOf(reading, argv), ...spellingsOf(reading, bare), text], invocation);
  }
  blockIfMatched([reading.command.trim()], reading.command);
  return [...found];
}

const NEVER_PROPOSED = "secret run-download unknown-target unreadable directive credentials other-repository";
const LONGEST_PROPOSAL = 500;

/** Exact rules for what was asked about. There are none where the same words could mean something else next time. */
export function proposeRules({ reading, context }: CommandCheck, standing: readonly CommandFinding[]): Rule[] {
  const texts = new Set<string>();
  for (const { finding, by } of standing) {
    if (!by?.argv.every(isKnown) || finding.verdict === "block" || isAmong(finding.harm, NEVER_PROPOSED)) return [];
    // The words alone do not show a redirect, a `cd` or what came in on standard input.
    const standsAlone = by.program !== "" && by.cwd === context.cwd && by.input?.text === undefined;
    const text = standsAlone ? spellingsOf(reading, by.argv)[0] : reading.command.trim();
    if (!mayAdmit(by, reading)({ text, mode: "exact" })) return [];
    texts.add(text);
  }
  const all = texts.has(reading.command.trim()) ? [reading.command.trim()] : [...texts];
  return all.every((text) => text.length <= LONGEST_PROPOSAL) ? all.map((text) => ({ text, mode: "exact" })) : [];
}

/** A simple command as rules see it: its words after expansion, with no redirects or assignments. */
function spellingsOf(reading: Reading, argv: readonly string[]): [quoted: string, plain: string] {
  return [show(reading, argv.map(quoteWord).join(" ")), show(reading, argv.join(" "))];
}

const NEEDS_NO_QUOTES = /^[\w=@%+:,./\]-]*$/;

/** Wildcards that act stay outside the quotes, so a rule for the file `'a*'` does not admit the pattern `a*`. */
function quoteWord(word: string): string {
  if (!isKnown(word)) return word;
  if (word === "") return shellQuote(word);
  return replaceLiteralParts(word, (part) => (NEEDS_NO_QUOTES.test(part) ? part : shellQuote(part)));
}
