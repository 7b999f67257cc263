// Whether `git stash drop` or `clear` would lose nothing but the agent's changes.
import { parseGit, usesRepositoryOfFolder } from "../shell/git-arguments.ts";
import { stashPlaceOf } from "../shell/stash-place.ts";
import { earlierThan, mayRepeat } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { isSurelyOutput } from "./disposable.ts";
import { exists, workspaceOf } from "./paths.ts";
import { addsWorkFirst, withoutOwnWork } from "./work-at-stake.ts";

export async function dropsOwnStash(by: Invocation, check: CommandCheck): Promise<boolean> {
  const { reading } = check;
  const { ownWork } = check.context;
  if (by.program !== "git" || !ownWork || !usesRepositoryOfFolder(by) || !exists(by.cwd)) return false;
  const { subcommand, args } = parseGit(by.argv);
  if (subcommand !== "stash") return false;
  const repeats = mayRepeat(by, reading);
  const others = repeats ? reading.invocations.filter((other) => other !== by) : earlierThan(by, reading);
  const adding = others.filter(mayAddToStash);
  if (adding.length > 0 && (repeats || !(await addOnlyOwnWork(adding, by, check)))) return false;
  // Once an entry has gone, the next one has its place. And `git stash` may fail, or find nothing to save.
  const mayShift =
    repeats || adding.length > 0 || others.some((other) => isAmong(stashVerbOf(other), "drop pop branch"));
  const [verb, entry] = args.operands;
  // With no place, every entry must be the agent's.
  const place = verb === "drop" && !mayShift ? stashPlaceOf(entry) : undefined;
  return ownWork.ownsStash(place, by.cwd);
}

/** Whether they can stash only the work that is uncommitted now, and all of that work is the agent's. */
async function addOnlyOwnWork(adding: Invocation[], drop: Invocation, check: CommandCheck): Promise<boolean> {
  const { reading, context } = check;
  const pushes = adding.filter(({ program }) => program === "git");
  const lastPush = pushes.at(-1);
  if (!lastPush || !pushes.every((push) => stashesWorkIn(drop.cwd, push))) return false;
  const stagesIgnored = reading.stagings.some(({ takes }) => takes === "all");
  if (stagesIgnored || addsWorkFirst(check, lastPush, () => true)) return false;
  const work = (await check.uncommitted(drop.cwd))?.filter(
    ({ path, tracked, ignored }) => tracked || !(ignored || isSurelyOutput(path, workspaceOf(path, context.places))),
  );
  return (await withoutOwnWork(work, context))?.length === 0;
}

/** Whether it is a `git stash` of this folder's worktree, which leaves ignored files alone. */
function stashesWorkIn(folder: string, git: Invocation): boolean {
  const { global, subcommand, args } = parseGit(git.argv);
  const isPush = subcommand === "stash" && isAmong(args.operands[0] ?? "push", "push save");
  const hasOtherFiles = global.has("--work-tree") || git.env.has("GIT_WORK_TREE") || git.env.has("GIT_INDEX_FILE");
  return isPush && git.cwd === folder && usesRepositoryOfFolder(git) && !hasOtherFiles && !args.has("-a --all");
}

function stashVerbOf({ program, argv }: Invocation): string | undefined {
  const git = program === "git" ? parseGit(argv) : undefined;
  return git?.subcommand === "stash" ? git.args.operands[0] : undefined;
}

function mayAddToStash(invocation: Invocation): boolean {
  const { program, argv, unread, mutates } = invocation;
  if (program !== "git") return unread;
  if (!mutates || isAmong(stashVerbOf(invocation), "apply drop pop branch clear")) return false;
  return !isAmong(parseGit(argv).subcommand, "add branch checkout commit fetch reset restore switch");
}
