// A review must cover all the work that is then accepted, whichever base the agent would prefer.
import type { Entry } from "../evidence/entry.ts";
import { type Checkout, lookUp, mergeBasesWith, TRUNKS } from "../git.ts";

/** The trunk as the team has it, if there is one. The local one comes last, since a commit or `git branch -f` moves it. */
const SHARED_TRUNKS = ["main@{upstream}", "master@{upstream}", "origin/main", "origin/master", "origin/HEAD"];
/** These say which commit the ticket's work began from. */
const STARTS = ["spec-approval", "rails-frozen"];

export const LEFT_OUT = "left out the branch's first commits";

async function forkFromTrunk(checkout: Checkout): Promise<string | undefined> {
  const refs = [...SHARED_TRUNKS, ...TRUNKS.filter((name) => !SHARED_TRUNKS.includes(name))];
  for (const ref of refs) {
    const [fork] = await mergeBasesWith(checkout, ref);
    if (fork) return fork;
  }
  return undefined;
}

/** `base`, or an earlier commit if some of the work lies before it. `entries` are the ticket's. */
export async function widenToWork(checkout: Checkout, base: string, entries: Entry[]): Promise<string> {
  const fork = await forkFromTrunk(checkout);
  const branch = await lookUp(checkout, ["branch", "--show-current"]);
  // On a branch, the fork is the better start: it moves on with the trunk, whose commits need no review.
  const isOnBranch = fork !== undefined && !TRUNKS.includes(branch ?? "");
  const recorded = isOnBranch ? [] : entries.flatMap(startIn);
  const starts = await Promise.all([...new Set(recorded)].map((commit) => mergeBasesWith(checkout, commit)));
  const limits = [fork ?? [], ...starts].flat();
  return (await lookUp(checkout, ["merge-base", "--octopus", base, ...limits])) ?? base;
}

const startIn = ({ gate, data }: Entry): string[] =>
  STARTS.includes(gate ?? "") && typeof data?.commit === "string" ? [data.commit] : [];

/**
 * Whether a `p5-complete` began no later than `fork`, which is by default where the branch left the trunk.
 * A review that the operator brought, or one of a repository with no commit, names no base.
 */
export async function coversBranch(checkout: Checkout, { base }: Entry, fork?: string): Promise<boolean> {
  if (typeof base !== "string") return true;
  const start = fork ?? (await forkFromTrunk(checkout));
  if (start === undefined) return true;
  return (await lookUp(checkout, ["merge-base", "--is-ancestor", "--end-of-options", base, start])) !== undefined;
}
