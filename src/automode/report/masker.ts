import { homedir } from "node:os";
import { basename } from "node:path";
import { resolveExisting } from "../../common/files.ts";
import { isSecretFileName } from "../../secrets/file-names.ts";
import { Masker } from "../../secrets/masker.ts";
import { type Comparison, readVersions } from "./comparison.ts";

/** Knows the secrets of this shell and of the workspace, with those that its files held at either end of the session. */
export async function maskerFor(ofWorkspace: Comparison, others: readonly Comparison[] = []): Promise<Masker> {
  const masker = new Masker(ofWorkspace.first.root, resolveExisting(homedir()));
  masker.learnEnvironment(process.env, []);
  masker.files.refresh();
  for (const { first } of others) masker.files.addFolder(first.root);
  for (const comparison of [ofWorkspace, ...others]) {
    const secretFiles = comparison.changes.filter(({ path }) => isSecretFileName(basename(path)));
    for await (const { path, before, after } of readVersions(comparison, secretFiles)) {
      for (const version of [before, after]) masker.learnFile(path, new TextDecoder().decode(version?.content));
    }
  }
  return masker;
}
