import { requireOperatorInPerson } from "../../cli/in-person.ts";
import type { CommandContext, Definition, Run } from "../../cli/types.ts";
import { fromRoot } from "../../documents.ts";
import { AdlcError, unlessAdlcError } from "../../errors.ts";
import { isBeyondTheAgent, isHandoff, isTestRun } from "../../evidence/phases/authority.ts";
import { hashFiles } from "../../hash.ts";
import { isRecord, parseJson } from "../../json.ts";
import { slugOf } from "../../slug.ts";
import { findIgnoringCase, findTicket, requireTicket } from "../../tickets/store.ts";
import { HOW_TO_NAME_TESTS, testCommandOf } from "../../tickets/test-command.ts";
import { record } from "../shared/evidence.ts";
import { DIR, TICKET } from "../shared/flags.ts";
import { storeOf, ticketIdOf } from "../shared/tickets.ts";

export const definition = {
  details:
    "What is recorded by name is a claim. Only the operator can record an approval, an acceptance, a handoff or a part of a " +
    "review. rails-red and p4-build have commands of their own: only the operator can claim them, and only for a " +
    "ticket with no test command.",
  needs: ["key"],
  parameters: {
    gate: { type: "string", operand: true, required: true, about: "Its kind, such as rails-frozen" },
    ...TICKET,
    data: { type: "string", value: "json", about: "A JSON object to keep with it" },
    files: { type: "list", value: "a,b", about: "Files to record the hashes of" },
    ...DIR,
  },
} as const satisfies Definition;

export const run: Run<typeof definition> = async (flags, context) => {
  const { gate } = flags;
  const ticket = spelledAsStored(ticketIdOf(flags, context), context);
  checkClaim(slugOf(gate.normalize("NFKC"), 100), ticket, context);
  const data = flags.data === undefined ? undefined : parseJson(flags.data, "--data", "USAGE");
  if (data !== undefined && !isRecord(data)) throw new AdlcError("USAGE", "--data must be a JSON object");
  if (data && "measured" in data) throw new AdlcError("USAGE", '--data may not say "measured": this records a claim');
  const typed = flags.files.flatMap((list) => list.split(",").map((path) => path.trim())).filter(Boolean);
  const paths = typed.map((path) => (context.cwd === context.root ? path : fromRoot(path, context)));
  const files = hashFiles(paths, context.root);
  const [entry] = await record(flags, context, { gate, ticket, data, files });
  const unread = paths
    .filter((path) => files[path] === null)
    .map((path) => `${path} could not be read: it has no hash`);
  const heading = `Recorded ${gate} for ${ticket ?? "no ticket"} as entry ${entry?.seq}, ${entry?.sig ? "signed" : "unsigned"}`;
  const text = [heading, ...unread].join("\n");
  return { status: 0, json: entry, text };
};

function checkClaim(gate: string, id: string | undefined, context: CommandContext): void {
  if (isTestRun({ gate })) {
    const ticket = id && findTicket(unlessAdlcError(() => storeOf({}, context))?.tickets ?? [], id);
    const hasTests = Boolean(ticket && testCommandOf(ticket, context.root));
    const how = `${gate} cannot be claimed by name: pi-adlc ${gate} runs the test command, and records what it sees`;
    if (hasTests) throw new AdlcError("NOT_MEASURED", how, 2);
    if (context.caller !== "operator") throw new AdlcError("NOT_MEASURED", `${how}. ${HOW_TO_NAME_TESTS}`, 2);
  }
  // Through adlc_gate it would be signed, and a signed handoff is believed.
  if (isBeyondTheAgent({ gate }) || isHandoff({ gate })) requireOperatorInPerson(`Recording ${gate}`, context);
}

/** Any id may be recorded. One that misses a ticket by its letter case would silently count for nothing. */
function spelledAsStored(id: string | undefined, context: CommandContext): string | undefined {
  if (id === undefined) return undefined;
  const store = unlessAdlcError(() => storeOf({}, context));
  return store && findIgnoringCase(store.tickets, id) ? requireTicket(store, id).id : id;
}
