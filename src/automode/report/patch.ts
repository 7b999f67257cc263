import { basename, join } from "node:path";
import { visibleLine } from "../../common/text.ts";
import { isSecretFileName } from "../../secrets/file-names.ts";
import type { Masker } from "../../secrets/masker.ts";
import {
  type Comparison,
  changedFiles,
  compareWithFirstPoints,
  lacksContent,
  readVersions,
  type Version,
} from "./comparison.ts";
import { DiffFolder } from "./diff-folder.ts";
import { maskerFor } from "./masker.ts";
import type { Session } from "./sessions.ts";

/** For a file that only one side has, git names that side twice. */
const ONE_SIDED_HEADER = /^diff --git ("?)[ab]\/(.*) \1[ab]\/\2$/gm;

interface Patch {
  patch: Buffer;
  /** A sentence on each file that it does not give exactly. */
  notes: string[];
}

/** The patch from the session's first point, with secrets masked. */
export async function makePatch(session: Session): Promise<Patch> {
  const [ofWorkspace, ...others] = await compareWithFirstPoints(session);
  if (!ofWorkspace) return { patch: Buffer.alloc(0), notes: [] };
  const masker = await maskerFor(ofWorkspace, others);
  const parts: Patch[] = [];
  for (const comparison of [ofWorkspace, ...others]) parts.push(await patchOfFolder(comparison, masker));
  return { patch: Buffer.concat(parts.map(({ patch }) => patch)), notes: parts.flatMap(({ notes }) => notes) };
}

async function patchOfFolder(comparison: Comparison, masker: Masker): Promise<Patch> {
  const notes: string[] = [];
  using folder = new DiffFolder(comparison.way);
  for await (const file of readVersions(comparison, changedFiles(comparison))) {
    const name = visibleLine(join(comparison.way, file.path));
    const holdsSecrets = isSecretFileName(basename(file.path)) || /(?:^|\/)\.?secrets\/[^/]+$/.test(file.path);
    if (holdsSecrets || lacksContent(file)) {
      notes.push(
        `${name} changed, and is left out: it ${holdsSecrets ? "holds secrets" : "is too large or not saved"}.`,
      );
      continue;
    }
    const [before, after] = [masked(file.before, masker), masked(file.after, masker)];
    if (before !== file.before || after !== file.after) notes.push(`Secrets are masked in ${name}.`);
    folder.add({ path: file.path, before, after });
  }
  // Latin-1 keeps every byte as it is.
  const patch = (await folder.diff([])).toString("latin1").replace(ONE_SIDED_HEADER, "diff --git $1a/$2 $1b/$2");
  return { patch: Buffer.from(patch, "latin1"), notes };
}

/** The whole file is masked, since a hunk may hold only the middle of a key. */
function masked(version: Version | undefined, masker: Masker): Version | undefined {
  if (!version?.content) return version;
  const text = version.content.toString();
  const safe = masker.maskAtOnce(text);
  return safe === text ? version : { ...version, content: Buffer.from(safe) };
}
