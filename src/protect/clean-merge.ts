import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gitBytes } from "../git/run.ts";

const MOST_TRIES = 12;

type Sides = [ours: Buffer, base: Buffer, theirs: Buffer];

/** Whether `result` is what git makes, with no conflict, of an accepted or trusted version and two trusted ones. */
export async function isCleanMerge(result: Buffer, accepted: Buffer[], trusted: Buffer[]): Promise<boolean> {
  const merges = [...accepted, ...trusted].flatMap((ours) =>
    trusted.flatMap((base) => trusted.map((theirs): Sides => [ours, base, theirs])),
  );
  // Unless both sides made the same edit, a clean merge has exactly this size.
  const misfit = ([ours, base, theirs]: Sides): number =>
    Math.abs(ours.length + theirs.length - base.length - result.length);
  const likeliest = merges
    .filter(([ours, base, theirs]) => !base.equals(ours) && !base.equals(theirs) && !ours.equals(theirs))
    .sort((one, other) => misfit(one) - misfit(other));
  for (const sides of likeliest.slice(0, MOST_TRIES)) {
    if ((await mergeCleanly(sides))?.equals(result)) return true;
  }
  return false;
}

/** Undefined for a conflict. */
export async function mergeCleanly(sides: Sides): Promise<Buffer | undefined> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "pi-tether-merge-"));
  for (const [at, content] of sides.entries()) writeFileSync(join(folder.path, String(at)), content);
  const merged = await gitBytes(["merge-file", "--stdout", "0", "1", "2"], {
    cwd: folder.path,
    maxOutputBytes: Infinity,
  });
  return merged.ok ? merged.stdout : undefined;
}
