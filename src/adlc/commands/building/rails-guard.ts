import type { Definition, Input, Run } from "../../cli/types.ts";
import { AdlcError } from "../../errors.ts";
import { baseOf, type Checkout, changesBetween, listFiles, unwatchedChanges, worktreeChanges } from "../../git.ts";
import { hashFiles } from "../../hash.ts";
import { declaredMarkers } from "../../rails/markers.ts";
import { describeViolation, type Violation, violationsIn } from "../../rails/violations.ts";
import { globBases, globMatcher } from "../../tickets/glob.ts";
import { globMistakes, refuseMistakes } from "../../tickets/mistakes.ts";
import type { Ticket } from "../../tickets/ticket.ts";
import { record } from "../shared/evidence.ts";
import { BASE, DIR, RECORD, STORE, TICKET } from "../shared/flags.ts";
import { optionalTicketOf } from "../shared/tickets.ts";

export const definition = {
  details:
    "It compares the worktree, untracked files included, and the index with the base. A rail may be as the operator " +
    "froze or waived it on this branch. A change of a manifest's version alone is allowed.",
  parameters: {
    ...TICKET,
    rails: { type: "list", value: "glob", about: "Rails, instead of the ticket's" },
    ...BASE,
    ...RECORD,
    ...DIR,
    ...STORE,
  },
} as const satisfies Definition;

export const run: Run<typeof definition> = async (flags, context) => {
  const ticket = optionalTicketOf(flags, context);
  const rails = railsToCheck(flags, ticket, context.root);
  // Git is asked all at once, and the search for untracked files need not wait for the base.
  const pendingBase = baseOf(context, flags.base);
  const [base, inWorktree, staged, unwatched] = await Promise.all([
    pendingBase,
    worktreeChanges(context, pendingBase),
    pendingBase.then((commit) => changesBetween(context, "--cached", commit)),
    pendingBase.then((commit) => unwatchedChanges(context, commit, placesOf(rails))),
  ]);
  const changes = [...inWorktree, ...staged, ...unwatched];
  const declared = ticket ? declaredMarkers(ticket) : [];
  const found = await violationsIn(context, changes, { rails, declaredFor: () => declared });
  const violations = ticket ? await withoutApprovedRails(found, context, ticket, base) : found;
  const verdict = {
    base: flags.base ?? base,
    railsDiffEmpty: !violations.some(({ type }) => type === "rail-edit"),
    suppressionsClean: !violations.some(({ type }) => type === "suppression"),
  };
  const passed = violations.length === 0;
  if (passed && flags.record) {
    const railFiles = hashFiles((await listFiles(context)).filter(globMatcher(rails)), context.root);
    await record(flags, context, { type: "rails-check", ticket: ticket?.id, ...verdict, railFiles });
  }
  const isNew = (file: string): boolean => inWorktree.some(({ path, before }) => path === file && !before);
  const hint = violations.some(({ type, file }) => type === "rail-edit" && isNew(file))
    ? ["If these rails were written on this branch, the operator approves them with pi-adlc ticket freeze."]
    : [];
  const text = passed
    ? "The rails are intact, and nothing is suppressed."
    : [...violations.map(describeViolation), ...hint].join("\n");
  const subject = { tool: "rails-guard", ticket: ticket?.id ?? null, railGlobs: rails, railGlobError: null };
  return { status: passed ? 0 : 2, json: { ...subject, ...verdict, passed, violations }, text };
};

async function withoutApprovedRails(
  violations: Violation[],
  checkout: Checkout,
  ticket: Ticket,
  base: string,
): Promise<Violation[]> {
  if (!violations.some(({ type }) => type === "rail-edit")) return violations;
  const { approvedRails } = await import("../../rails/freeze.ts");
  const approved = await approvedRails(checkout, ticket, base);
  return violations.filter(({ type, file }) => type !== "rail-edit" || !approved.has(file));
}

function railsToCheck(flags: Input<typeof definition>, ticket: Ticket | undefined, root: string): string[] {
  if (ticket) refuseMistakes(ticket, root);
  const [mistake] = globMistakes(flags.rails, root);
  if (mistake) throw new AdlcError("USAGE", `--rails ${mistake}`);
  const rails = flags.rails.length > 0 ? flags.rails : (ticket?.rails ?? []);
  if (rails.length === 0) {
    throw new AdlcError("NO_RAILS", ticket ? `${ticket.id} has no rails to guard` : "Give --ticket or --rails");
  }
  const unchecked = flags.record && ticket?.rails?.find((rail) => !rails.includes(rail));
  if (unchecked) throw new AdlcError("USAGE", `A recorded check must include the ticket's rail ${unchecked}`);
  return rails;
}

/** Where the rails lie, as git can be asked: it refuses a path outside, and tells composed accents from others. */
const placesOf = (rails: string[]): string[] =>
  globBases(rails).map((base) => (/^[ -~]+$/.test(base) && !/^\/|\.\./.test(base) ? base : "."));
