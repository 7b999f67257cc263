import { join } from "node:path";
import { writeDocument } from "../documents.ts";
import { appendEvidence } from "../evidence/append.ts";
import type { Draft } from "../evidence/entry.ts";
import { readEvidence } from "../evidence/read.ts";
import { sha256 } from "../hash.ts";
import { isRecord } from "../json.ts";
import { adlcDirectory } from "../root.ts";
import type { Store } from "../tickets/store.ts";
import { type Ticket, ticketHash } from "../tickets/ticket.ts";
import { ulid } from "../ulid.ts";
import type { Artefact, Finding, Pass } from "./packet.ts";

export const FEWEST_DRY_LENSES = 3;

export interface Review {
  store: Store;
  ticket: Ticket;
  /** Of the worktree as the reviewers saw it. */
  revision: string;
  target?: string | undefined;
  /** The commit that the reviewers compared it with. */
  base?: string | undefined;
  passes: Pass[];
  provenance: { reviewer: string; session: string; command: string };
  /** Leaves out the entries that only say that a pass began, which no check reads. */
  isBrief?: boolean;
}

export interface ReviewFiles {
  transcript: Artefact;
  prompt: Artefact;
  inputs: Artefact;
  inputPath: string;
}

export interface ReviewOutcome {
  /** `p5-complete` was recorded. Otherwise `problems` says why not. */
  complete: boolean;
  problems: string[];
  consecutiveDry: number;
  dryLenses: string[];
  openFindings: Finding[];
}

/**
 * Keeps the texts of a review that ran in this process, and records its P5 evidence. The transcript has every pass.
 * The chain gets those with findings, and as many of the closing dry ones as prove a complete review.
 */
export function recordReview(review: Review, texts: Record<"prompt" | "inputs", string>): Promise<ReviewOutcome> {
  const dir = adlcDirectory(review.store.root);
  const folder = join(dir, "reviews", ulid());
  const keep = (name: string, text: string): Artefact => {
    writeDocument(join(folder, name), text);
    return { path: join(folder, name), hash: sha256(text) };
  };
  const heading = `ticket: ${review.ticket.id}\nrevision: ${review.revision}\n`;
  const transcript = keep("transcript.txt", `${heading}\n${JSON.stringify(review.passes, null, 2)}\n`);
  const [prompt, inputs] = [keep("prompt.txt", texts.prompt), keep("inputs.txt", texts.inputs)];
  const firstClosing = review.passes.length - FEWEST_DRY_LENSES;
  const passes = review.passes.filter(({ findings }, at) => findings.length > 0 || at >= firstClosing);
  const brief = { ...review, passes, isBrief: true };
  return appendReview(dir, brief, { transcript, prompt, inputs, inputPath: transcript.path }, []);
}

/** `objections` are the caller's own reasons why P5 is not complete. */
export async function appendReview(
  dir: string,
  review: Review,
  { transcript, prompt, inputs, inputPath }: ReviewFiles,
  objections: string[],
): Promise<ReviewOutcome> {
  const { store, ticket, revision, base, passes, target = "worktree" } = review;
  const common = { ticket: ticket.id, target, revision, ...bindingOf(store, ticket) };
  const drafts: Draft[] = [];
  let streak: string[] = [];
  for (const [at, pass] of passes.entries()) {
    streak = pass.findings.length === 0 ? [...streak, pass.lens] : [];
    const entries = [...(review.isBrief ? [] : [{ type: "p5-pass-started" }]), ...passEntries(pass, streak.length)];
    drafts.push(...entries.map((it) => ({ ...it, ...common, pass: at + 1, lens: pass.lens })));
  }
  const dry = { consecutiveDry: streak.length, dryLenses: [...new Set(streak)] };
  const openFindings = openAt([...readEvidence(dir).entries, ...drafts], ticket.id, revision);
  const problems = [...objections, ...openFindings.map(describeOpen)];
  if (dry.dryLenses.length < FEWEST_DRY_LENSES) {
    problems.push(`the last passes must find nothing over ${FEWEST_DRY_LENSES} lenses, not ${dry.dryLenses.length}`);
  }
  if (problems.length === 0) {
    const provenance = { transcript: transcript.path, ...review.provenance };
    const reviewPacket = { prompt, inputs, cleanWorktree: revision };
    const proof = { ...dry, provenance, transcript, reviewPacket, inputPath, ...(base && { base }) };
    drafts.push({ type: "p5-complete", ...common, pass: passes.length, ...proof });
  }
  await appendEvidence(dir, drafts);
  return { complete: problems.length === 0, problems, ...dry, openFindings };
}

export const bindingOf = (store: Store, ticket: Ticket): object => ({
  ticketHash: ticketHash(ticket),
  storeHash: store.hash,
  bindingScope: "ticket",
});

function passEntries({ findings, dry_evidence }: Pass, consecutiveDry: number): (Draft & { type: string })[] {
  const count = (status: Finding["verified_status"]): number =>
    findings.filter((it) => it.verified_status === status).length;
  const dry = findings.length === 0;
  const tally = { dry, verified: count("verified"), killed: count("killed"), needsHuman: count("needs-human") };
  return [
    ...findings.flatMap((finding) =>
      ["raw", finding.verified_status].map((it) => ({ type: `p5-finding-${it}`, finding })),
    ),
    ...(dry ? [{ type: "p5-dry-pass", consecutiveDry, dryEvidence: dry_evidence }] : []),
    { type: "p5-pass-completed", gate: "prosecute", ...tally, consecutiveDry },
  ];
}

export const describeOpen = ({ file, line_start, claim }: Finding): string =>
  `a finding is open at ${file}:${line_start}: ${claim}`;

/** A finding stays open at its revision until the very same one is killed, so reviewing again does not lose it. */
export function openAt(entries: readonly object[], ticket: string, revision: string): Finding[] {
  const open = new Map<string, Finding>();
  for (const entry of entries as Record<string, unknown>[]) {
    if (entry.ticket !== ticket || entry.revision !== revision || !isRecord(entry.finding)) continue;
    const finding = entry.finding as Finding;
    const { id, file, line_start, line_end, category, claim, evidence } = finding;
    const key = JSON.stringify([id, file, line_start, line_end, category, claim, evidence]);
    if (entry.type === "p5-finding-killed") open.delete(key);
    else if (entry.type !== "p5-finding-raw") open.set(key, finding);
  }
  return [...open.values()];
}
