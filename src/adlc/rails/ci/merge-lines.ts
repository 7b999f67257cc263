// Git calls it a conflict when two edits merely touch. This merges them unless they change the same line.
import { askGit, type Blob, type Checkout } from "../../git.ts";

type Version = Blob & { content: Buffer };

/** Replaces the base's lines from `start` up to `end`, counted from 0. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;
const DIFF = ["diff", "--text", "--no-color", "--unified=0", "--inter-hunk-context=0"];

/** Undefined if the edits overlap. */
export async function mergeLines(
  checkout: Checkout,
  [ours, base, theirs]: [Version, Version, Version],
): Promise<Buffer | undefined> {
  const edits = [...(await editsBetween(checkout, base, theirs)), ...(await editsBetween(checkout, base, ours))];
  edits.sort((one, other) => one.start - other.start || one.end - other.end);
  const original = linesOf(base);
  let [merged, position] = ["", 0];
  for (const { start, end, lines } of edits) {
    if (start < position) return undefined;
    merged += original.slice(position, start).join("") + lines.join("");
    position = end;
  }
  return Buffer.from(merged + original.slice(position).join(""), "latin1");
}

async function editsBetween(checkout: Checkout, before: Version, after: Version): Promise<Edit[]> {
  const diff = await askGit(checkout, [...DIFF, before.id, after.id]);
  const lines = linesOf(after);
  return Array.from(diff.toString("latin1").matchAll(HUNK), ([, oldLine, oldCount, newLine, newCount]) => {
    const added = rangeOf(newLine, newCount);
    return { ...rangeOf(oldLine, oldCount), lines: lines.slice(added.start, added.end) };
  });
}

/** A hunk names its first line or, if it has none, the line before it. */
function rangeOf(line = "", count = "1"): Pick<Edit, "start" | "end"> {
  const start = count === "0" ? Number(line) : Number(line) - 1;
  return { start, end: start + Number(count) };
}

/** In Latin-1 each byte is one character, so any content comes back as it was. */
const linesOf = ({ content }: Version): string[] => content.toString("latin1").split(/(?<=\n)/);
