// One command of the agent's can record evidence and then reset it away, before any guard has seen it. So it leaves a
// receipt in git's own folder, which no reset or clean touches, and Pi records again what is missing afterwards.
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { unlessUnwritable } from "../file-errors.ts";
import { checkoutAt, lookUp } from "../git.ts";
import { sha256 } from "../hash.ts";
import { adlcDirectory } from "../root.ts";
import { appendEvidence } from "./append.ts";
import { needsOperator } from "./check-append.ts";
import { draftOf, type Entry, kindOf } from "./entry.ts";
import { manifestKey } from "./key.ts";
import { readChainFile } from "./layout.ts";
import { linesOf } from "./lines.ts";
import { readAllEvidence } from "./read.ts";

/** One repository may hold several roots. */
function receiptsPath(root: string): string | undefined {
  const repository = findRepository(root);
  return repository && join(repository.gitDir, `adlc-receipts-${sha256(relative(repository.root, root)).slice(0, 12)}`);
}

export function leaveReceipts(root: string, entries: readonly Entry[]): void {
  const path = receiptsPath(root);
  const lines = entries.map((entry) => `${JSON.stringify(entry)}\n`);
  if (path) unlessUnwritable(() => appendFileSync(path, lines.join("")));
}

export async function recordLostEvidence(root: string): Promise<void> {
  const path = receiptsPath(root);
  if (!path || !existsSync(path)) return;
  const receipts = takeReceipts(path);
  // A script can write receipts, so they get no more than its own append would: no signature, and no operator's act.
  if (manifestKey() !== undefined) return;
  const dir = adlcDirectory(root);
  const present = new Set(readAllEvidence(dir).entries.map(identityOf));
  for (const entry of receipts) {
    const isLost = !present.has(identityOf(entry)) && !(await isKeptByGit(root, entry));
    if (isLost && !needsOperator(entry)) await appendEvidence(dir, draftOf(entry));
  }
}

function takeReceipts(path: string): Entry[] {
  try {
    return [...linesOf(readChainFile(path))].flatMap(({ entry }) => entry ?? []);
  } finally {
    rmSync(path, { recursive: true, force: true });
  }
}

const identityOf = (entry: Entry): string => `${entry.ts} ${kindOf(entry)}`;

/** On another branch, or in a stash. */
async function isKeptByGit(root: string, entry: Entry): Promise<boolean> {
  const search = ["log", "--all", "--full-history", "-m", "-1", "--format=%H", `-S${JSON.stringify(entry)}`];
  return Boolean(await lookUp(checkoutAt(root), [...search, "--", ".adlc"]));
}
