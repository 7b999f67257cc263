import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import { wordsOfPost } from "./post-rules.ts";
import type { Finding, Harm, Rule } from "./types.ts";

/** Verbs that start, make or show something. An unknown verb may delete, so it keeps its target. */
const VERBS = `up run exec build create pull logs attach cp tag load save inspect status wait watch
  port-forward debug new new-session new-window send-keys split-window`;
/** They change whether a service runs, and leave its data. */
const SWITCHING_VERBS = "start stop restart reload pause unpause scale";
const DELETING_WORD =
  /\b(?:rm[dir]*|remove|delete|del|drop\w*|prune|purge|destroy|truncate|flush\w*|reset|kill|push)\b/i;
/** Their first argument is what runs. */
const INTERPRETER = /^(?:python[\d.]*|node|deno|tsx|ruby|perl|php|java|[a-z]{0,2}sh)$/;
const PLAIN_WORD = /^[\w=@%+:,./-]+$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/;

/**
 * Rules by program and verb, such as `docker compose up *`, for all that was asked about. There are none if any of it
 * deletes, discards, deploys or needs the user's full rights: a rule for that keeps its target.
 */
export function proposeVerbRules({ invocations }: Reading, findings: readonly Finding[]): Rule[] {
  const texts = new Set<string>();
  for (const { harm, part } of findings) {
    // A wrapper has the same text as what it runs, and comes first.
    const by = invocations.findLast(({ text, program, wrapper }) => text === part && program !== "" && !wrapper);
    const text = by && ruleTextFor(by, harm);
    if (text === undefined) return [];
    texts.add(text);
  }
  return [...texts].map((text) => ({ text }));
}

function ruleTextFor(by: Invocation, harm: Harm): string | undefined {
  if (harm === "git-config") return skipsHooksOfCommit(by) ? "git commit *--no-verify*" : undefined;
  const words = harm === "publish" ? wordsOfPost(by) : wordsToVerb(by, harm);
  return words?.length && words.every((word) => PLAIN_WORD.test(word)) ? `${words.join(" ")} *` : undefined;
}

/** The rule spells the flag, so that it does not admit the other ways of skipping them. */
const skipsHooksOfCommit = ({ argv }: Invocation): boolean =>
  argv[0] === "git" && argv[1] === "commit" && argv.includes("--no-verify");

function wordsToVerb(by: Invocation, harm: Harm): string[] | undefined {
  // A shell reads the words of ssh again, so a wildcard among them would stand for any further command.
  if (by.program === "ssh" || DELETING_WORD.test(withoutOptions(by))) return undefined;
  if (harm === "unread-code") return by.argv.slice(0, lengthToTask(by));
  if (harm === "destroy-service") return by.argv.slice(0, lengthToVerb(by, SWITCHING_VERBS));
  return harm === "daemon" ? by.argv.slice(0, lengthToVerb(by, `${VERBS} ${SWITCHING_VERBS}`)) : undefined;
}

/** `docker run --rm` deletes nothing of the user's. */
const withoutOptions = ({ argv }: Invocation): string => argv.filter((word) => !word.startsWith("-")).join(" ");

/** The options before the verb stay, since they choose the daemon, the cluster or the project. */
function lengthToVerb({ argv }: Invocation, verbs: string): number {
  const isVerb = (word: string, at: number): boolean => at > 0 && isAmong(word, verbs) && !isAmong(argv[at + 1], verbs);
  return argv.findIndex(isVerb) + 1;
}

/** Unread code is named by its script, as in `python3 build.py`, or by its task, as in `npm run lint`. */
function lengthToTask({ program, argv }: Invocation): number {
  const [, first = "", second = ""] = argv;
  if (INTERPRETER.test(program)) {
    if (first === "-m") return 3;
    return first === "" || first.startsWith("-") ? 0 : 2;
  }
  if (!SUBCOMMAND.test(first)) return 1;
  return SUBCOMMAND.test(second) ? 3 : 2;
}
