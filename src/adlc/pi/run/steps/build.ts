// P4, and the part of P3 that needs code.
import { worktreeRevision } from "../../../evidence/revision.ts";
import { testCommandOf } from "../../../tickets/test-command.ts";
import { FIX_AND_CALL_AGAIN, GO_ON, type Stop } from "../stops.ts";
import type { TicketRun } from "../ticket-run.ts";

const WRITE_THE_CODE =
  "Now write the code, inside the scope, and call `next` again: it runs the tests. Commit only on a branch, never on the trunk.";
const DEAL_WITH_SURVIVORS =
  "For each survivor, add a test in scope or remove the needless code, and call `next` again. If no test in scope can " +
  `notice one, first say so to the operator: gate-manifest record hollow-test --data '{"survivors": "<why>"}'`;

export async function build(run: TicketRun): Promise<Stop> {
  if (await run.passes("p4")) return GO_ON;
  // Work that was committed on the trunk shows only in its review.
  const isWritten = (await run.hasWork()) || (await run.passes("p5"));
  if (!isWritten) return WRITE_THE_CODE;

  if (!(await isTested(run))) {
    const tests = await run.gate(["p4-build"]);
    if (tests.outcome !== "passed") return FIX_AND_CALL_AGAIN;
  }
  await lookForFlailing(run);
  if (!run.ticket.rails?.length) return GO_ON;
  const rails = await run.gate(["rails-guard", "--record"]);
  return rails.outcome === "passed" ? GO_ON : FIX_AND_CALL_AGAIN;
}

/** Whether the present test command has passed on the worktree as it is. */
async function isTested(run: TicketRun): Promise<boolean> {
  const { context, ticket } = run;
  const last = run.latest("p4-build");
  return last?.revision === (await worktreeRevision(context)) && last.command === testCommandOf(ticket, context.root);
}

/** A session that has flailed stays so, whatever it does next. Acceptance then shows this evidence as missing. */
async function lookForFlailing(run: TicketRun): Promise<void> {
  const session = run.call.ctx.sessionManager.getBranch().map((entry) => JSON.stringify(entry));
  await run.gate(["flail-detector", "-", "--record"], { input: session.join("\n") });
}

/** Where there is nothing to mutate it cannot run, and acceptance shows its evidence as missing. */
export async function runHollowTest(run: TicketRun): Promise<Stop> {
  const [mutated, built] = [run.latest("hollow-test"), run.latest("p4-build")];
  const isCurrent = mutated && built && mutated.ts >= built.ts;
  if (isCurrent) return GO_ON;
  const command = testCommandOf(run.ticket, run.call.root);
  const { outcome } = await run.gate(["hollow-test", `--test-cmd=${command}`, "--record"]);
  return outcome === "failed" ? DEAL_WITH_SURVIVORS : GO_ON;
}
