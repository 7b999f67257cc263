// A review must cover all the work that is then accepted, whichever base the agent would prefer.
import type { Entry } from "../evidence/entry.ts";
import { type Checkout, lookUp, mergeBasesWith, ORIGINS_DEFAULT, TRUNK_REFS, TRUNKS } from "../git.ts";

/** These say which commit the ticket's work began from. */
const STARTS = ["spec-approval", "rails-frozen"];

export const MISSED_FIRST_COMMITS = "left out the branch's first commits";

/** Where HEAD left the team's trunk. The local one counts only if there is no other, since `git branch -f` moves it. */
async function forkFromTrunk(checkout: Checkout): Promise<string | undefined> {
  const listing = await lookUp(checkout, ["for-each-ref", "--format=%(refname) %(upstream)", ...TRUNK_REFS]);
  const refs = listing?.match(/\S+/g) ?? [];
  const forkFrom = async (prefix: string): Promise<string | undefined> => {
    const trunks = refs.filter((ref) => ref.startsWith(prefix));
    return trunks.length > 0 ? lookUp(checkout, ["merge-base", "HEAD", ...trunks]) : undefined;
  };
  return (await forkFrom("refs/remotes/")) ?? forkFrom("refs/heads/");
}

async function isOnTrunk(checkout: Checkout): Promise<boolean> {
  const branch = (await lookUp(checkout, ["branch", "--show-current"])) ?? "";
  const originsDefault = await lookUp(checkout, ["rev-parse", "--abbrev-ref", ORIGINS_DEFAULT]);
  return TRUNKS.includes(branch) || originsDefault === `origin/${branch}`;
}

/** `base`, or an earlier commit if some of the work lies before it. `entries` are the ticket's. */
export async function widenToWork(checkout: Checkout, base: string, entries: Entry[]): Promise<string> {
  const fork = await forkFromTrunk(checkout);
  // On a branch, the fork is the better start: it moves on with the trunk, whose commits need no review.
  const isOnBranch = fork !== undefined && !(await isOnTrunk(checkout));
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
