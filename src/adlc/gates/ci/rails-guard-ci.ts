import { visibleLine } from "../../../common/text.ts";
import { declaredMarkers } from "../../checks/markers.ts";
import { AdlcError } from "../../core/errors.ts";
import { globMatcher } from "../../core/glob.ts";
import { isCompleted, type Ticket } from "../../tickets/ticket.ts";
import { describeViolation, violationsIn } from "../rails/violations.ts";
import type { GateFunction } from "../registry/types.ts";
import type { RAILS_GUARD_CI } from "../specs/building.ts";
import { type Change, type Checkout, changesBetween, commitOf, mergeBaseWith, treeOf } from "../support/git.ts";
import {
  CODEOWNERS_FILES,
  CONFIG,
  type Commit,
  isSetUp,
  readBase,
  readCommit,
  STORE_MARKER_PATH,
  settingsOf,
  ticketsOf,
  WORKFLOW,
} from "./commit.ts";
import { weakenings } from "./config.ts";
import { evidenceProblems } from "./evidence.ts";
import { approversOf, LABEL, ownersOf } from "./owners.ts";
import { isMigration, ticketProblems } from "./tickets.ts";

const TRUST_ROOTS = [
  CONFIG,
  ".adlc/admin.pub",
  STORE_MARKER_PATH,
  WORKFLOW,
  ...CODEOWNERS_FILES,
  "docs/ci/rails-guard.yml",
  "scripts/rails-guard-ci.mjs",
];

export const railsGuardCi: GateFunction<typeof RAILS_GUARD_CI> = async (flags, context) => {
  const { checkout, base } = await readBase(flags.base, context);
  // The rules are the base's as it is now. The change is measured from where the branch left it.
  const forkId = await mergeBaseWith(checkout, base.id);
  if (!forkId) throw new AdlcError("INVALID_BASE", "HEAD shares no history with the base: fetch all of it");
  const [fork, head] = await Promise.all([
    readCommit(checkout, forkId),
    readCommit(checkout, await commitOf(checkout, "HEAD")),
  ]);
  checkConfig(fork, head);
  const sides = [[forkId, head.id], [forkId], ["--cached", forkId]];
  const changes = (await Promise.all(sides.map((side) => changesBetween(checkout, ...side)))).flat();
  const paths = [...new Set(changes.flatMap(({ from, path }) => [from, path]))];
  const open = ticketsOf(base).filter((ticket) => !isCompleted(ticket));
  const isGuarded = base.files.has(CONFIG) || open.some(({ rails }) => rails?.length);
  const roots = [...TRUST_ROOTS, ...flags["trust-root"]].filter(
    (it) => it !== STORE_MARKER_PATH || !isMigration(fork, head),
  );
  const { violations, added } = isGuarded
    ? await checkRails(checkout, base, open, changes)
    : { violations: [], added: [] };
  const problems = [
    ...ticketProblems(fork, head, paths),
    ...evidenceProblems(fork, head),
    ...(isGuarded ? unapproved(paths.filter(globMatcher(roots)), base, context.env) : []),
  ].map((problem) => visibleLine(problem));
  problems.push(...violations.map(describeViolation));
  const passed = problems.length === 0;
  const success = isSetUp(base)
    ? "The rails, tickets and evidence are intact."
    : "The base has no tickets: nothing is frozen.";
  const notes = added.map((path) => `${visibleLine(path)} is a new rail, frozen once this is merged`);
  const json = { tool: "rails-guard-ci", base: base.id, passed, problems, violations, addedRails: added };
  return { status: passed ? 0 : 2, json, text: [...notes, ...(passed ? [success] : problems)].join("\n") };
};

function checkConfig(before: Commit, after: Commit): void {
  const config = settingsOf(before, CONFIG);
  const problems = config ? weakenings(config, settingsOf(after, CONFIG) ?? {}) : [];
  if (problems.length > 0) throw new AdlcError("INVALID_CONFIG", `${CONFIG}: ${problems.join("; ")}`);
}

function unapproved(touched: string[], base: Commit, env: NodeJS.ProcessEnv): string[] {
  const approvers = touched.length > 0 ? approversOf(env) : [];
  return touched
    .filter((path) => !ownersOf(base, path).some((owner) => approvers.includes(owner)))
    .map((path) => `${path} is a trust root: changing it needs the label ${LABEL} and its code owner's approval`);
}

async function checkRails(checkout: Checkout, base: Commit, tickets: Ticket[], changes: Change[]) {
  const rails = [...new Set(tickets.flatMap((ticket) => ticket.rails ?? []))];
  const declarations = tickets.map((ticket) => ({
    markers: declaredMarkers(ticket),
    covers: globMatcher(ticket.scope?.length ? [...ticket.scope, ...(ticket.rails ?? [])] : ["**"]),
  }));
  const declaredFor = (path: string): string[] =>
    declarations.flatMap(({ markers, covers }) => (covers(path) ? markers : []));
  const found = await violationsIn(checkout, changes, { rails, declaredFor });
  const edited = found.filter(({ type }) => type === "rail-edit");
  const atBase = edited.length > 0 ? await treeOf(checkout, base.id) : new Map();
  const atFork = new Set(changes.flatMap(({ from, before }) => (before ? from : [])));
  const firstAdditions = new Set(edited.filter(({ file }) => !atBase.has(file) && !atFork.has(file)));
  return {
    violations: found.filter((it) => !firstAdditions.has(it)),
    added: [...firstAdditions].map(({ file }) => file),
  };
}
