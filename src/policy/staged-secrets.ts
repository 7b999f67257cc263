// A plain push runs unasked, so the place to stop a secret file of the user's is on its way into a commit.
import { secretsInFile } from "../secrets/declared.ts";
import { readSmallText } from "../secrets/secret-files.ts";
import { isKnown } from "../shell/holes.ts";
import type { PathSpec } from "../shell/path-spec.ts";
import { nameOf, statOf } from "../shell/paths.ts";
import { earlierThan } from "../shell/summary.ts";
import type { Reading, Staging } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { isThrowawayRepository } from "./disposable.ts";
import { ask } from "./objection.ts";
import { hasSecretName } from "./secret-paths.ts";
import { stagedAmong, withoutOwnWork } from "./work-at-stake.ts";

/** Asks where `git add -A` or the like would take in such a file without naming it. */
export async function checkStagedSecrets(check: CommandCheck): Promise<void> {
  const { reading, context } = check;
  for (const staging of reading.stagings) {
    const { by, directory, paths } = staging;
    const namesEachFile = paths.length > 0 && paths.every(isOneFile);
    if (namesEachFile || check.hasFinding(by) || !isKnown(directory)) continue;
    if (isThrowawayRepository(directory, check)) continue;
    const secrets = stagedAmong((await check.uncommitted(directory)) ?? [], staging).filter(
      ({ path, tracked }) => holdsSecrets(path) && (tracked || !isIgnoredFirst(path, staging, reading)),
    );
    const [secret] = (await withoutOwnWork(secrets, context)) ?? [];
    if (!secret) continue;
    const advice = secret.tracked ? "Name the files to commit." : "Have git ignore it, or name the files to add.";
    check.addFinding(ask("secret", `It puts ${secret.path}, which holds secrets, into the repository. ${advice}`), by);
  }
}

const isOneFile = ({ kind, text }: PathSpec): boolean => kind === "literal" && statOf(text)?.isFile() === true;

function holdsSecrets(path: string): boolean {
  if (!hasSecretName(path) || !statOf(path)?.isFile()) return false;
  // A key store is no text.
  const text = readSmallText(path);
  return text === undefined || secretsInFile(path, text).length > 0;
}

/** As by `echo .env >> .gitignore && git add -A`. */
function isIgnoredFirst(file: string, staging: Staging, reading: Reading): boolean {
  const earlier = earlierThan(staging.by, reading);
  return reading.effects.some(
    ({ action, path, by }) =>
      action === "write" &&
      path.text === `${staging.directory}/.gitignore` &&
      earlier.includes(by) &&
      by.input?.text?.split("\n").includes(nameOf(file)),
  );
}
