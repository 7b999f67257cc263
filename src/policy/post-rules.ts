// A rule such as `gh issue comment --repo team/docs *` is for that repository, however a command names it.
import { isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { postOf } from "./network/forge-posts.ts";
import type { Rule } from "./types.ts";

const repositoriesPostedTo = (by: Invocation): string[] =>
  isAmong(by.program, "gh glab") ? [...new Set(postOf(by)?.repositories)] : [];

/** The words that such a rule starts with, if the command writes in the issues or requests of one named repository. */
export function wordsOfPost(by: Invocation): string[] | undefined {
  const [program = "", group = "", verb = ""] = by.argv;
  if (!isAmong(group, "issue pr mr") || !isAmong(verb, "comment note create edit close reopen")) return undefined;
  const [repository, another] = repositoriesPostedTo(by);
  return repository === undefined || another !== undefined ? undefined : [program, group, verb, "--repo", repository];
}

const ENDS_AS_POST_RULE = / --repo [^\s*]+ \*$/;

/** Its wildcard stands for what is said, and never for a second repository or a secret. */
export function exceedsPostRule({ text, mode = "glob" }: Rule, by: Invocation, { findings }: CommandCheck): boolean {
  if (mode !== "glob" || !ENDS_AS_POST_RULE.test(text)) return false;
  const postsSecret = findings.some((entry) => entry.by === by && entry.finding.harm === "secret");
  return postsSecret || repositoriesPostedTo(by).length > 1;
}
