// A branch may bring its own ticket and rails. From its freeze on, it is held to them.
import { byTime, type Entry } from "../../evidence/entry.ts";
import { askGit, treeOf } from "../../git.ts";
import { globMatcher } from "../../tickets/glob.ts";
import { quoteId, type Ticket } from "../../tickets/ticket.ts";
import { FREEZE, versionOf, versionsIn } from "../records.ts";
import type { Branch } from "./branch.ts";
import { readCommit, ticketsOf } from "./commit.ts";
import { entriesOf, MANIFEST, SEGMENTS } from "./evidence.ts";
import { isVersionOf } from "./tickets.ts";

export interface Freeze {
  /** As it is at the branch's head. Absent if it has since been changed or removed. */
  ticket: Ticket | undefined;
  latest: Entry;
  replacesAnother: boolean;
}

/** Each commit is searched, so that deleting the record lifts nothing. */
export async function freezesOf({ checkout, fork, head }: Branch): Promise<Freeze[]> {
  const search = ["log", "--format=%H", "--full-history", `-S"${FREEZE}"`, `${fork.id}..${head.id}`];
  const ids = String(await askGit(checkout, [...search, "--", MANIFEST, SEGMENTS])).match(/\w+/g) ?? [];
  const commits = [head, ...(await Promise.all(ids.map((id) => readCommit(checkout, id))))];
  const freezesIn = (entries: Entry[]): Map<string, Entry> =>
    new Map(entries.filter(({ type }) => type === FREEZE).map((entry) => [JSON.stringify(entry), entry]));
  const merged = freezesIn(entriesOf(fork));
  const own = [...freezesIn(commits.flatMap(entriesOf))].flatMap(([text, entry]) => (merged.has(text) ? [] : entry));
  own.sort(byTime);
  return [...Map.groupBy(own, ({ ticket }) => ticket).values()].map((entries) => {
    const latest = entries.at(-1) as Entry;
    const ticket = ticketsOf(head).find((each) => isVersionOf(each, latest.ticketHash));
    return { ticket, latest, replacesAnother: entries.length > 1 };
  });
}

export async function freezeProblems(branch: Branch, freeze: Freeze, waived: Map<string, string>): Promise<string[]> {
  const { ticket, latest, replacesAnother } = freeze;
  const name = `ticket ${quoteId(String(latest.ticket))}`;
  if (!ticket) return [`${name} was changed or removed after its rails were frozen: freeze it again`];
  if (replacesAnother && !branch.approvals.coverTicket(ticket.id)) {
    return [`${name} was frozen a second time, which needs its code owner's approval`];
  }
  const [tree, frozen] = [await treeOf(branch.checkout, branch.head.id), versionsIn(latest)];
  const isRail = globMatcher(ticket.rails ?? []);
  const brought = [...frozen].filter(([path, version]) => version !== versionOf(tree.get(path))).map(([path]) => path);
  const inherited = branch.changes.flatMap(({ from, before }) =>
    before && isRail(from) && !frozen.has(from) ? from : [],
  );
  return [...new Set([...brought, ...inherited])]
    .filter((path) => !waived.has(path))
    .map((path) => `${path} has changed since the rails of ${name} were frozen`);
}
