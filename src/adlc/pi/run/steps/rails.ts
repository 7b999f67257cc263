// P3, as far as it comes before the code.
import { visibleLine } from "../../../../common/text.ts";
import { record } from "../../../commands/shared/evidence.ts";
import { isMeasured } from "../../../evidence/phases/authority.ts";
import { commitOf } from "../../../git.ts";
import { findDueFreeze, findUncommittedRail } from "../../../rails/freeze.ts";
import { FREEZE } from "../../../rails/records.ts";
import { listNames } from "../../../rails/report.ts";
import { reviewBase } from "../../../review/patches.ts";
import type { Proposal } from "../../operator-act.ts";
import { FIX_AND_CALL_AGAIN, FOR_THE_OPERATOR, GO_ON, type Stop } from "../stops.ts";
import type { TicketRun } from "../ticket-run.ts";

const COMMIT_THE_RAILS = `The rails must be committed as they are. ${FIX_AND_CALL_AGAIN}`;

export async function requireCommittedRails({ context, ticket }: TicketRun): Promise<Stop> {
  const uncommitted = await findUncommittedRail(context, ticket);
  return uncommitted ? `${visibleLine(uncommitted)} is not committed. ${COMMIT_THE_RAILS}` : GO_ON;
}

/** The freeze that the operator has yet to approve, if the branch brings its own ticket or rails. */
export async function dueFreeze({ context, ticket }: TicketRun): Promise<Proposal | undefined> {
  const due = await findDueFreeze(context, ticket, await reviewBase(context, undefined));
  if (!due) return undefined;
  const { draft, replacesAnother } = due;
  const brought = listNames(Object.keys(draft.versions)) || "no file of them";
  const lines = [
    `This freezes the ticket and its rails (${listNames(ticket.rails ?? [])}) at ${draft.commit.slice(0, 12)}.`,
    `The branch brings: ${brought}`,
    ...(replacesAnother ? ["They have changed since the last freeze, so CI will want the code owner's approval."] : []),
  ];
  return { lines, draft: { type: FREEZE, ...draft } };
}

/** The operator is asked here only if the approval of the specification did not cover the rails as they are. */
export async function freezeRails(run: TicketRun): Promise<Stop> {
  const freeze = await dueFreeze(run);
  if (!freeze) return GO_ON;
  return run.askOperator("freeze the rails of", async ({ confirm, context }) => {
    const agreed = await confirm(`Freeze the rails of ${visibleLine(run.ticket.id, 80)}?`, freeze.lines);
    if (!agreed) return "Nothing was frozen.";
    await record({}, context, freeze.draft);
    return "The rails are frozen.";
  });
}

/** If the work was done before the run, the rails can no longer be seen red, and acceptance shows that as missing. */
export async function seeRailsFail(run: TicketRun): Promise<Stop> {
  const { context, ticket } = run;
  if (!ticket.rails?.length) return GO_ON;
  if (!run.latest("rails-frozen")) {
    const commit = await commitOf(context, "HEAD");
    const { outcome } = await run.gate(["rails-guard", `--base=${commit}`]);
    if (outcome !== "passed") return COMMIT_THE_RAILS;
    await record({}, context, { gate: "rails-frozen", ticket: ticket.id, data: { commit, measured: true } });
  }

  const lastRun = run.latest("rails-red");
  const wereSeenRed = lastRun !== undefined && isMeasured(lastRun);
  if (wereSeenRed || (await run.hasWork())) return GO_ON;
  const { outcome, text } = await run.gate(["rails-red"]);
  if (outcome !== "passed") return FOR_THE_OPERATOR;
  // The failures tell the model what to build.
  run.log.push(text);
  return GO_ON;
}
