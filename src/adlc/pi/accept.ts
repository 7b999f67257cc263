import { existsSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { visibleLine } from "../../common/text.ts";
import { readCommandLine, runCommand } from "../cli/dispatch.ts";
import type { CommandResult } from "../cli/types.ts";
import { fromRoot } from "../documents.ts";
import { AdlcError } from "../errors.ts";
import { requireCurrentReview } from "../evidence/phases/assess.ts";
import { basisOf, describeBasis } from "../evidence/phases/basis.ts";
import { readEvidence } from "../evidence/read.ts";
import { changesBetween, untrackedFiles } from "../git.ts";
import { parseWith, readJson } from "../json.ts";
import { pathsIn } from "../rails/ci/changes.ts";
import { listNames } from "../rails/report.ts";
import { INVALID_PACKET, readArtefact } from "../review/packet.ts";
import { reviewBase } from "../review/patches.ts";
import { adlcDirectory } from "../root.ts";
import { clearPointer } from "../tickets/active.ts";
import { deliverableMatcher } from "../tickets/deliverable.ts";
import { openStore, requireTicket, sameId } from "../tickets/store.ts";
import { isCompleted, type Ticket } from "../tickets/ticket.ts";
import { findFile, type OperatorRequest, operatorAct } from "./operator-act.ts";

const EFFECT_OF_COMPLETING = "Its rails then expire, here and in CI, and it stops being the active ticket.";
const MOST_DIFF_LINES = 20;
/** The packet's form is free. These are the fields that mean something here, when they are text. */
const field = z.catch(z.string().check(z.trim()), "");
const Packet = z.object({ ticket: field, summary: field, before: field, after: field });

export const accept = operatorAct("/adlc-accept <packet.json>", (request) => acceptWork(request, { completes: false }));

/** With `completes`, one question covers accepting the work and completing its ticket. */
export async function acceptWork(request: OperatorRequest, { completes }: { completes: boolean }): Promise<string> {
  const { root, file, context, confirm, record } = request;
  const packet = parseWith(Packet, readJson(file, INVALID_PACKET), file, INVALID_PACKET);
  const ticket = ticketFor(packet.ticket, request);
  const named = [packet.before, packet.after].map((name) => name && findFile(name, [context.cwd, root, dirname(file)]));
  const captures = named.every((path) => existsSync(path)) ? named : [];
  const artefacts = [file, ...captures].map((path) => readArtefact(path, context).path);
  const query = { context, ticket, artefacts, entries: readEvidence(adlcDirectory(root)).entries };
  const review = await requireCurrentReview(query);
  const diff = captures.length > 0 ? await run(["behavior-diff", "compare", ...captures], request) : undefined;
  const lacksCapture = !diff && named.some(Boolean);
  const question = [
    visibleLine(ticket.title, 200),
    `Packet: ${visibleLine(fromRoot(file, context), 300)}`,
    ...(packet.summary ? [`It says: ${visibleLine(packet.summary, 600)}`] : []),
    `Reviewed: ${visibleLine(String(review.target), 100)}`,
    ...(await describeOutOfScope(ticket, request)),
    ...describeBasis(await basisOf(query)),
    ...(diff ? describeBehaviour(diff) : []),
    ...(lacksCapture ? ["Behaviour was not compared: a capture is missing."] : []),
    ...(completes ? [`This also completes the ticket. ${EFFECT_OF_COMPLETING}`] : []),
  ];
  if (!(await confirm(`Accept ${visibleLine(ticket.id, 80)}?`, question, artefacts))) return "Nothing was accepted.";

  const flags = captures.map((path, at) => `--${at === 0 ? "before" : "after"}=${path}`);
  const accepted = await run(["accept", `--ticket=${ticket.id}`, `--packet=${file}`, ...flags], request);
  if (accepted.status !== 0) throw new AdlcError("NOT_ACCEPTED", accepted.text);
  const changed = diff && verdictOf(diff);
  await record(
    "adlc-accept",
    { packet: fromRoot(file, context), revision: review.revision, diff: changed ?? null, ok: true },
    ticket.id,
  );
  const finish = completes ? complete : offerCompletion;
  return `Accepted ${ticket.id}. ${isCompleted(ticket) ? "" : await finish(ticket, request)}`.trim();
}

function ticketFor(named: string, { root, active }: OperatorRequest): Ticket {
  if (active && named && !sameId(named, active.ticket.id)) {
    throw new AdlcError(
      INVALID_PACKET,
      `The packet is for ${visibleLine(named, 80)}, but ${active.ticket.id} is active`,
    );
  }
  if (!active && !named) throw new AdlcError("USAGE", 'No ticket is active, and the packet has no "ticket"');
  return active?.ticket ?? requireTicket(openStore(root), named);
}

async function describeOutOfScope(ticket: Ticket, { context }: OperatorRequest): Promise<string[]> {
  const isInScope = deliverableMatcher([ticket]);
  const changes = await changesBetween(context, await reviewBase(context, undefined));
  const tracked = pathsIn(changes).filter((path) => !isInScope(path));
  const untracked = (await untrackedFiles(context)).filter((path) => !isInScope(path));
  const lines: string[] = [];
  if (tracked.length > 0) {
    lines.push(`Outside its scope: ${listNames(tracked)}`);
    lines.push("Unless that is another completed ticket's work, take it back first, or the CI backstop fails.");
  }
  if (untracked.length > 0) {
    lines.push(`Left out, as untracked and outside its scope: ${listNames(untracked)}`);
    lines.push("Committing that would fail the CI backstop.");
  }
  return lines;
}

function verdictOf({ isError, status }: CommandResult): "unreadable" | "identical" | "changed" {
  if (isError) return "unreadable";
  return status === 0 ? "identical" : "changed";
}

function describeBehaviour({ text, isError }: CommandResult): string[] {
  const lines = text.split("\n").map((line) => `  ${visibleLine(line, 160)}`);
  const more = lines.length > MOST_DIFF_LINES ? [`  and ${lines.length - MOST_DIFF_LINES} more lines`] : [];
  return [isError ? "Behaviour could not be compared:" : "Behaviour:", ...lines.slice(0, MOST_DIFF_LINES), ...more];
}

async function offerCompletion(ticket: Ticket, request: OperatorRequest): Promise<string> {
  const agreed = await request.confirm(`Complete ${visibleLine(ticket.id, 80)} too?`, [EFFECT_OF_COMPLETING]);
  return agreed ? complete(ticket, request) : "It stays open, with its rails frozen.";
}

async function complete({ id }: Ticket, request: OperatorRequest): Promise<string> {
  const completed = await run(["ticket", "complete", "--write", "--authorize", "--", id], request);
  if (completed.status !== 0) return `It could not be completed: ${completed.text}`;
  if (request.active) clearPointer(request.root);
  return process.env.ADLC_TICKET?.trim()
    ? "It is completed, but stays active while ADLC_TICKET names it."
    : "It is completed.";
}

async function run(words: string[], { context }: OperatorRequest): Promise<CommandResult> {
  const parsed = await readCommandLine(words);
  return "command" in parsed ? runCommand(parsed, context) : parsed;
}
