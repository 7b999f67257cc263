import { plural } from "../../../common/text.ts";
import { requireOperatorInPerson } from "../../cli/in-person.ts";
import type { Definition, Run } from "../../cli/types.ts";
import { baseOf } from "../../git.ts";
import { draftFreeze } from "../../rails/freeze.ts";
import { FREEZE } from "../../rails/records.ts";
import { requireTicket } from "../../tickets/store.ts";
import { isCompleted } from "../../tickets/ticket.ts";
import { record } from "../shared/evidence.ts";
import { BASE, STORE } from "../shared/flags.ts";
import { storeOf } from "../shared/tickets.ts";

export const definition = {
  details: "Commit the rails first. From then on, rails-guard-ci holds the branch to them and to the ticket.",
  needs: ["key"],
  parameters: { id: { type: "string", operand: true, required: true, about: "The ticket" }, ...BASE, ...STORE },
} as const satisfies Definition;

export const run: Run<typeof definition> = async (flags, context) => {
  requireOperatorInPerson("Freezing a ticket's rails", context);
  const ticket = requireTicket(storeOf(flags, context), flags.id);
  const freeze = await draftFreeze(context, ticket, await baseOf(context, flags.base));
  await record({}, context, { type: FREEZE, ...freeze });
  const brought = plural(Object.keys(freeze.versions).length, "file");
  const what = `the rails of ${ticket.id} at ${freeze.commit.slice(0, 12)}, with ${brought} of this branch's`;
  const next = isCompleted(ticket) ? `It must now be accepted again: /adlc-run ${ticket.id}` : "Commit the evidence.";
  return { status: 0, json: { ok: true, ...freeze }, text: `Froze ${what}. ${next}` };
};
