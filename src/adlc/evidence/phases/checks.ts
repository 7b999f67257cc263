import { resolve } from "node:path";
import * as z from "zod/mini";
import { ignoring } from "../../../common/files.ts";
import { plural } from "../../../common/text.ts";
import { hashFile } from "../../hash.ts";
import { isRecord } from "../../json.ts";
import { FREEZE } from "../../rails/records.ts";
import { coversBranch, MISSED_FIRST_COMMITS } from "../../review/coverage.ts";
import { parseAnswer } from "../../review/model/answer.ts";
import { describeOpen, FEWEST_DRY_LENSES, openAt } from "../../review/record.ts";
import { testCommandOf } from "../../tickets/test-command.ts";
import { isCompleted, type Ticket, ticketHash } from "../../tickets/ticket.ts";
import type { Entry } from "../entry.ts";
import { isCurrentRevision } from "../revision.ts";
import type { PhaseQuery } from "./assess.ts";
import { isMeasured, type TestRunKind } from "./authority.ts";

export interface Facts extends PhaseQuery {
  ticket: Ticket;
  /** By kind. Every kind that the phase requires is there. */
  latest: Map<string, Entry>;
}

const Triage = z.object({ gaps: z.array(z.unknown()), ticketHash: z.optional(z.string()) });
const Artefact = z.object({ path: z.string(), hash: z.string() });
const Review = z.object({
  revision: z.string(),
  consecutiveDry: z.number(),
  transcript: Artefact,
  reviewPacket: z.object({ prompt: Artefact, inputs: Artefact }),
  inputPath: z.string(),
});
const Acceptance = z.object({
  revision: z.string(),
  packet: z.string(),
  packetHash: z.string(),
  artifactHashes: z.array(Artefact),
});
const Approval = z.object({
  verdict: z.literal("approved"),
  approver: z.string(),
  rounds: z.number().check(z.gte(1)),
  questions: z.number().check(z.gte(1)),
  unresolved: z.literal(0),
});

const unless = (holds: unknown, problem: string): string[] => (holds ? [] : [problem]);

/** Completing a ticket changes its hash, and nothing that was judged. */
function ticketProblems(ticket: Ticket, hash: unknown, since: string): string[] {
  const { completed: _, ...open } = ticket;
  const forms = isCompleted(ticket) ? [ticket, open, { ...open, completed: false }] : [ticket];
  return unless(
    forms.some((form) => ticketHash(form) === hash),
    `the ticket has changed since ${since}`,
  );
}

function fileProblems({ context }: Facts, files: { path: string; hash: unknown }[], since: string): string[] {
  const changed = files.filter(({ path, hash }) => hash === null || hashFile(resolve(context.root, path)) !== hash);
  return changed.map(({ path }) => `${path} has changed since ${since}`);
}

const listed = (files: unknown) => Object.entries(isRecord(files) ? files : {}).map(([path, hash]) => ({ path, hash }));

export function checkColdstart({ ticket, latest }: Facts): string[] {
  const data = latest.get("coldstart")?.data ?? {};
  const triage =
    Triage.safeParse(data.cache).data ?? ignoring(["INVALID_ANSWER"], () => parseAnswer(Triage, String(data.verdict)));
  if (!triage) return ['the coldstart evidence holds no list of "gaps"'];
  return [
    ...unless(triage.gaps.length === 0, `coldstart found ${plural(triage.gaps.length, "gap")}`),
    ...ticketProblems(ticket, triage.ticketHash ?? data.ticketHash, "coldstart"),
  ];
}

export function checkApproval(facts: Facts): string[] {
  const { latest, entries, context } = facts;
  const kinds = ["spec-lint", "premortem", "spec-approval"];
  const [lint, premortem, approval] = kinds.map((kind) => latest.get(kind)) as [Entry, Entry, Entry];
  const bound = kinds.map((kind) => listed(latest.get(kind)?.files));
  const paths = new Set(bound.flat().map(({ path }) => resolve(context.root, path)));
  const isLast = [lint, premortem].every((audit) => entries.indexOf(audit) < entries.indexOf(approval));
  return [
    ...unless(lint.data?.verified === true, "spec-lint did not pass"),
    ...unless(
      paths.size === 1 && bound.every((files) => files.length === 1),
      "spec-lint, premortem and the approval must each name the same one file",
    ),
    ...kinds.flatMap((kind, at) => fileProblems(facts, bound[at] ?? [], kind)),
    ...unless(Approval.safeParse(approval.data).success, "the approval is incomplete"),
    ...unless(isLast, "the approval must come after spec-lint and premortem"),
  ];
}

export const checkRailsRed = (facts: Facts): string[] => testRunProblems(facts, "rails-red");

export async function checkBuild(facts: Facts): Promise<string[]> {
  const { revision } = facts.latest.get("p4-build") as Entry;
  const isStale = typeof revision === "string" && !(await isWorktreeAt(revision, facts));
  return [
    ...testRunProblems(facts, "p4-build"),
    ...unless(!isStale, "the worktree has changed since p4-build"),
    ...checkRails(facts),
  ];
}

/** A claim is all that there can be for a ticket with no test command. */
function testRunProblems({ ticket, latest, context }: Facts, kind: TestRunKind): string[] {
  const run = latest.get(kind) as Entry;
  const command = testCommandOf(ticket, context.root);
  if (!isMeasured(run)) return unless(command === undefined, `${kind} was claimed, and the tests were not run`);
  // Once the work is done the rails cannot be seen red again, so that run outlasts an edit of the ticket.
  return unless(kind === "rails-red" || run.command === command, `the test command has changed since ${kind}`);
}

async function isWorktreeAt(revision: string, facts: Facts, artefacts: string[] = []): Promise<boolean> {
  if (facts.revision) return facts.revision === revision;
  return isCurrentRevision(facts.context, revision, [...artefacts, ...(facts.artefacts ?? [])]);
}

function checkRails(facts: Facts): string[] {
  const check = facts.latest.get("rails-check");
  const files = listed(check?.railFiles);
  return [
    ...unless(check?.railsDiffEmpty === true && check.suppressionsClean === true, "rails-guard did not record a pass"),
    ...unless(files.length > 0, "rails-guard found no tracked file under the rails"),
    ...fileProblems(facts, files, "rails-guard"),
  ];
}

export async function checkReview(facts: Facts): Promise<string[]> {
  const { ticket, entries, latest } = facts;
  const entry = latest.get("p5-complete") as Entry;
  const review = Review.safeParse(entry).data;
  if (!review) return ["the p5-complete entry is not that of a review"];
  const { revision, consecutiveDry, transcript, reviewPacket, inputPath } = review;
  const files = [transcript, reviewPacket.prompt, reviewPacket.inputs];
  const accepted = acceptedFiles(Acceptance.safeParse(latest.get("p6-acceptance-packet")).data);
  const isCurrent = await isWorktreeAt(revision, facts, [
    inputPath,
    ...[...files, ...accepted].map(({ path }) => path),
  ]);
  const streak = entries
    .slice(0, entries.indexOf(entry))
    .filter((it) => it.type === "p5-pass-completed" && it.revision === revision)
    .slice(-consecutiveDry);
  const isBacked = streak.length === consecutiveDry && streak.every((it) => it.dry === true);
  return [
    ...unless(isCurrent, "the worktree has changed since the review"),
    ...unless(await coversBranch(facts.context, entry), `the review ${MISSED_FIRST_COMMITS}`),
    ...ticketProblems(ticket, entry.ticketHash, "the review"),
    ...fileProblems(facts, files, "the review"),
    ...unless(
      isBacked && new Set(streak.map((it) => it.lens)).size >= FEWEST_DRY_LENSES,
      "the review's dry passes are not in the evidence",
    ),
    ...openAt(entries, ticket.id, revision).map(describeOpen),
  ];
}

const acceptedFiles = (acceptance: z.infer<typeof Acceptance> | undefined) =>
  acceptance ? [{ path: acceptance.packet, hash: acceptance.packetHash }, ...acceptance.artifactHashes] : [];

export async function checkAcceptance(facts: Facts): Promise<string[]> {
  const entry = facts.latest.get("p6-acceptance-packet");
  const acceptance = Acceptance.safeParse(entry).data;
  if (!acceptance) return ["the p6-acceptance-packet entry is not that of an acceptance"];
  const sinceAcceptance = facts.entries.slice(facts.entries.indexOf(entry as Entry));
  return [
    ...(await checkReview(facts)),
    ...unless(!sinceAcceptance.some(({ type }) => type === FREEZE), "the rails were frozen only after the acceptance"),
    ...unless(acceptance.revision === facts.latest.get("p5-complete")?.revision, "another revision was accepted"),
    ...ticketProblems(facts.ticket, entry?.ticketHash, "the acceptance"),
    ...fileProblems(facts, acceptedFiles(acceptance), "the acceptance"),
  ];
}
