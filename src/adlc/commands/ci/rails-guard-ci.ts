import { visibleLine } from "../../../common/text.ts";
import type { Definition, Run } from "../../cli/types.ts";
import { AdlcError } from "../../errors.ts";
import { commitOf, mergeBasesWith, treeOf } from "../../git.ts";
import { Approvals } from "../../rails/ci/approvals.ts";
import type { Branch } from "../../rails/ci/branch.ts";
import { changesOf, pathsIn } from "../../rails/ci/changes.ts";
import {
  CODEOWNERS_FILES,
  CONFIG,
  type Commit,
  isSetUp,
  readBase,
  readCommit,
  settingsOf,
  ticketsOf,
  WORKFLOW,
} from "../../rails/ci/commit.ts";
import { completionProblems, ticketsCompletedBy } from "../../rails/ci/completion.ts";
import { weakenings } from "../../rails/ci/config.ts";
import { entriesOf, evidenceProblems } from "../../rails/ci/evidence.ts";
import { type Freeze, freezeProblems, freezesOf } from "../../rails/ci/freezes.ts";
import { LABEL } from "../../rails/ci/owners.ts";
import { isApprovedEdit, isMigration, ticketProblems } from "../../rails/ci/tickets.ts";
import { railsWithWaivers } from "../../rails/ci/waivers.ts";
import { declaredMarkers } from "../../rails/markers.ts";
import { describeViolation, violationsIn } from "../../rails/violations.ts";
import { globMatcher } from "../../tickets/glob.ts";
import { STORE_MARKER } from "../../tickets/location.ts";
import { mistakesIn } from "../../tickets/mistakes.ts";
import { isCompleted, quoteId, type Ticket } from "../../tickets/ticket.ts";
import { CI_BASE } from "../shared/flags.ts";

export const definition = {
  parameters: { base: CI_BASE, "trust-root": { type: "list", value: "path", about: "More files to freeze" } },
} as const satisfies Definition;

/** What decides how this check itself behaves. */
const GUARD_FILES = [
  CONFIG,
  ".adlc/admin.pub",
  WORKFLOW,
  ...CODEOWNERS_FILES,
  "docs/ci/rails-guard.yml",
  "scripts/rails-guard-ci.mjs",
];

export const run: Run<typeof definition> = async (flags, context) => {
  const { checkout, base } = await readBase(flags.base, context);
  // The rules are the base's as it is now. The change is measured from where the branch left it.
  const forks = await mergeBasesWith(checkout, base.id);
  const [forkId] = forks;
  if (!forkId) throw new AdlcError("INVALID_BASE", "HEAD shares no history with the base: fetch all of it");
  const [fork, head] = await Promise.all([
    readCommit(checkout, forkId),
    readCommit(checkout, await commitOf(checkout, "HEAD")),
  ]);
  checkConfig(fork, head);
  const changes = await changesOf(checkout, base.id, forks);
  const approvals = new Approvals(base, context.env);
  const branch: Branch = { checkout, fork, head, changes, entries: entriesOf(head), approvals };
  const [freezes, waivers] = await Promise.all([freezesOf(branch), railsWithWaivers(branch)]);
  const waived = new Map([...waivers].filter(([path]) => approvals.coverFile(path)));
  const awaitingApproval = [...waivers.keys()].filter((path) => !waived.has(path));
  const open = ticketsOf(base).filter((ticket) => !isCompleted(ticket));
  const isGuarded = base.files.has(CONFIG) || open.some(({ rails }) => rails?.length);
  const marker = isMigration(fork, head) ? [] : [`${base.stores.active.sharded}/${STORE_MARKER}`];
  const roots = [...GUARD_FILES, ...marker, ...flags["trust-root"]];
  const { violations, added } = isGuarded
    ? await checkRails(branch, base, { open, declaring: [...open, ...approvedTickets(branch, freezes)], waived })
    : { violations: [], added: [] };
  const problems = [
    ...ticketProblems(branch),
    ...(await Promise.all(freezes.map((freeze) => freezeProblems(branch, freeze, waived)))).flat(),
    ...(await completionProblems(branch, freezes)),
    ...evidenceProblems(fork, head),
    ...(isGuarded ? unapproved(pathsIn(changes).filter(globMatcher(roots)), approvals) : []),
  ].map((problem) => visibleLine(problem));
  problems.push(...violations.map(describeViolation));
  const passed = problems.length === 0;
  const success = isSetUp(base)
    ? "The rails, tickets and evidence are intact."
    : "The base has no tickets: nothing is frozen.";
  const notes = [
    // The mistake is the base's, so failing here would fail every branch.
    ...open.flatMap((ticket) =>
      mistakesIn(ticket, checkout.root).map((it) => `Warning: ticket ${quoteId(ticket.id)}: ${it}`),
    ),
    ...added.map((path) => `${path} is a new rail, frozen once this is merged`),
    ...[...waived].map(([path, reason]) => `The change to ${path} is waived: ${reason}`),
    ...(passed ? expiryNotes(branch) : awaitingApproval.map(describeUnapprovedWaiver)),
  ].map((note) => visibleLine(note));
  const json = { tool: "rails-guard-ci", base: base.id, passed, problems, violations, addedRails: added, notes };
  return { status: passed ? 0 : 2, json, text: [...notes, ...(passed ? [success] : problems)].join("\n") };
};

function checkConfig(before: Commit, after: Commit): void {
  const config = settingsOf(before, CONFIG);
  const problems = config ? weakenings(config, settingsOf(after, CONFIG) ?? {}) : [];
  if (problems.length > 0) throw new AdlcError("INVALID_CONFIG", `${CONFIG}: ${problems.join("; ")}`);
}

const describeUnapprovedWaiver = (path: string): string => `The waiver of ${path} needs its code owner's approval`;

function expiryNotes(branch: Branch): string[] {
  return ticketsCompletedBy(branch)
    .filter(({ rails }) => rails?.length)
    .map(({ id, rails }) => `Merging completes ticket ${quoteId(id)} and unfreezes ${rails?.join(", ")}`);
}

/** The branch's own versions of tickets that somebody has vouched for. The markers that they declare count. */
function approvedTickets(branch: Branch, freezes: Freeze[]): Ticket[] {
  const frozen = freezes.flatMap(({ ticket, latest }) => (ticket && branch.approvals.verify(latest) ? ticket : []));
  const wasOpen = new Set(ticketsOf(branch.fork).flatMap((ticket) => (isCompleted(ticket) ? [] : ticket.id)));
  return [...frozen, ...ticketsOf(branch.head).filter((it) => wasOpen.has(it.id) && isApprovedEdit(branch, it))];
}

function unapproved(touched: string[], approvals: Approvals): string[] {
  return touched
    .filter((path) => !approvals.coverFile(path, LABEL))
    .map((path) => `${path} is a trust root: changing it needs the label ${LABEL} and its code owner's approval`);
}

async function checkRails(
  { checkout, changes }: Branch,
  base: Commit,
  { open, declaring, waived }: { open: Ticket[]; declaring: Ticket[]; waived: Map<string, string> },
) {
  const rails = [...new Set(open.flatMap((ticket) => ticket.rails ?? []))];
  const declarations = declaring.map((ticket) => ({
    markers: declaredMarkers(ticket),
    covers: globMatcher(ticket.scope?.length ? [...ticket.scope, ...(ticket.rails ?? [])] : ["**"]),
  }));
  const declaredFor = (path: string): string[] =>
    declarations.flatMap(({ markers, covers }) => (covers(path) ? markers : []));
  const all = await violationsIn(checkout, changes, { rails, declaredFor });
  const found = all.filter(({ type, file }) => type !== "rail-edit" || !waived.has(file));
  const edited = found.filter(({ type }) => type === "rail-edit");
  const atBase = edited.length > 0 ? await treeOf(checkout, base.id) : new Map();
  const atFork = new Set(changes.flatMap(({ from, before }) => (before ? from : [])));
  const firstAdditions = new Set(edited.filter(({ file }) => !atBase.has(file) && !atFork.has(file)));
  return {
    violations: found.filter((it) => !firstAdditions.has(it)),
    added: [...firstAdditions].map(({ file }) => file),
  };
}
