import { resolve } from "node:path";
import { readText } from "../../common/files.ts";
import { formatBytes, messageOf, plural } from "../../common/text.ts";
import { readEvidence } from "../evidence/read.ts";
import { worktreeRevision } from "../evidence/revision.ts";
import { unlessUnreadable } from "../file-errors.ts";
import { type Checkout, mergeBasesWith } from "../git.ts";
import { adlcDirectory } from "../root.ts";
import type { Store } from "../tickets/store.ts";
import { type Ticket, ticketBody } from "../tickets/ticket.ts";
import { widenToWork } from "./coverage.ts";
import { enterInLedger, openFindings, passesOf } from "./evidence.ts";
import { splitIntoParts } from "./parts.ts";
import { type Patch, readPatches, reviewBase } from "./patches.ts";
import { lensInstructions } from "./questions.ts";
import { recordReview } from "./record.ts";
import { LENS_NAMES, type Prosecution, prosecute, type ReviewSetup } from "./rounds.ts";

const LARGEST_CHANGE = 32 * 2 ** 20;
const LARGEST_PART = 256 * 1024;
const SMALLEST_PART = 4096;

export interface ReviewRequest extends Pick<ReviewSetup, "ask" | "onProgress"> {
  checkout: Checkout;
  base: string | undefined;
  /** Without it, the review runs and no P5 evidence is recorded. */
  subject: { store: Store; ticket: Ticket } | undefined;
  model: { name: string; contextWindow: number };
  session: string;
}

export interface Review extends Prosecution {
  base: string;
  revision: string;
  files: number;
  parts: number;
  models: string[];
  /** `p5-complete` was recorded. */
  recorded: boolean;
  notes: string[];
}

const NOT_RUN: Prosecution = {
  verdict: "INCONCLUSIVE",
  rounds: 0,
  dryPasses: 0,
  findings: [],
  refuted: 0,
  degradedLenses: [],
};

/** Reviews all that differs from the base, and records what came of it. */
export async function reviewWorktree(request: ReviewRequest): Promise<Review> {
  const { checkout, subject, model } = request;
  const dir = adlcDirectory(checkout.root);
  const asked = await reviewBase(checkout, request.base);
  const entries = subject && readEvidence(dir).entries.filter(({ ticket }) => ticket === subject.ticket.id);
  const base = entries ? await widenToWork(checkout, asked, entries) : asked;
  const isOverruled = request.base !== undefined && base !== asked;
  const revision = await worktreeRevision(checkout);
  const patches = await readPatches(checkout, base);
  const review: Review = {
    ...NOT_RUN,
    base,
    revision,
    files: patches.length,
    parts: 0,
    models: [model.name],
    recorded: false,
    notes: isOverruled ? [`That base would leave out some of the work, so the review began at ${base}.`] : [],
  };
  const obstacle = obstacleTo(patches);
  if (obstacle) return { ...review, notes: [obstacle] };

  const purpose = subject ? purposeOf(subject.ticket, checkout.root) : "";
  // One character for each token of the window leaves more than half of it for reading files and thinking.
  const parts = splitIntoParts(
    patches,
    Math.max(SMALLEST_PART, Math.min(LARGEST_PART, model.contextWindow - purpose.length)),
  );
  const materials = parts.map((diff, at) => ({ purpose, diff, part: at + 1, parts: parts.length }));
  const open = subject ? openFindings(dir, subject.ticket.id, revision) : [];
  Object.assign(review, await prosecute({ ...request, materials, signal: checkout.signal }, open), {
    parts: parts.length,
  });
  if (checkout.signal?.aborted) return inconclusive(review, "It was cancelled.");

  const opaque = patches.filter(({ isOpaque }) => isOpaque).length;
  if (opaque > 0)
    review.notes.push(`Named to the reviewers but not shown, as no text or as a secret: ${plural(opaque, "file")}.`);
  if (review.verdict === "CLEAN" && revision !== (await worktreeRevision(checkout))) {
    return inconclusive(review, "The worktree changed during the review. Review it again.");
  }
  await keep(review, request, { purpose, parts }).catch((error) =>
    review.notes.push(`It could not be recorded: ${messageOf(error)}`),
  );
  return review;
}

const inconclusive = (review: Review, why: string): Review => ({ ...review, verdict: "INCONCLUSIVE", notes: [why] });

function obstacleTo(patches: Patch[]): string | undefined {
  if (patches.length === 0) {
    return "Nothing differs from the base, so nothing was reviewed. If the work is committed on the trunk, give the commit before it as base.";
  }
  if (patches.every(({ isOpaque }) => isOpaque))
    return "Every changed file is binary or named like a secret, so nothing could be reviewed.";
  const size = patches.reduce((sum, { hunks }) => sum + hunks.length, 0);
  if (size <= LARGEST_CHANGE) return undefined;
  return `The change is ${formatBytes(size)}, over the limit of ${formatBytes(LARGEST_CHANGE)}. Have git ignore generated files, or split the ticket.`;
}

/** The ticket, and the specification that was approved for it. */
function purposeOf(ticket: Ticket, root: string): string {
  const approval = readEvidence(adlcDirectory(root)).entries.findLast(
    (it) => it.gate === "spec-approval" && it.ticket === ticket.id,
  );
  const specs = Object.keys(approval?.files ?? {}).map((path) => unlessUnreadable(() => readText(resolve(root, path))));
  return [`${ticket.id}: ${ticket.title}`, ticketBody(ticket), ...specs].filter(Boolean).join("\n\n");
}

async function keep(
  review: Review,
  { checkout, subject, model, session }: ReviewRequest,
  shown: { purpose: string; parts: string[] },
): Promise<void> {
  review.notes.push(...(await enterInLedger(adlcDirectory(checkout.root), review.findings)));
  const passes = passesOf(review);
  if (passes.length === 0) return;
  if (!subject) return void review.notes.push("No ticket is active or named, so no P5 evidence was recorded.");
  const provenance = { reviewer: model.name, session, command: "adlc_prosecute" };
  const prompt = [...LENS_NAMES.map(lensInstructions), shown.purpose].join("\n\n");
  // Before the first commit, the review's base is the empty tree, and none is recorded.
  const [base] = await mergeBasesWith(checkout, review.base);
  const { complete, problems } = await recordReview(
    { ...subject, revision: review.revision, base, target: `changes since ${review.base}`, passes, provenance },
    { prompt, inputs: shown.parts.join("") },
  );
  review.recorded = complete;
  if (review.verdict === "CLEAN") review.notes.push(...problems.map((problem) => `P5 is not complete: ${problem}.`));
}
