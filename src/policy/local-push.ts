// A push to a repository on this machine writes there. Only the git that the host starts may, and only to a bare one.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { resolveExisting } from "../common/files.ts";
import { foldersAt } from "../git/other-repositories.ts";
import { addressesOf } from "../git/remotes.ts";
import { gitSetup } from "../git/setup.ts";
import { whyNeverWritable } from "../sandbox/never-writable.ts";
import type { Places } from "../sandbox/places.ts";
import { parseGit } from "../shell/git-arguments.ts";
import { isKnown } from "../shell/holes.ts";
import type { GitRun, Invocation, Reading } from "../shell/types.ts";
import { pushedAddresses } from "./network/other-repositories.ts";
import { leavesThisFolder } from "./network/remotes.ts";
import { ask, type Objection, quoteCommand } from "./objection.ts";
import { inWorkspace, isScratch } from "./paths.ts";

/** A repository that the ordinary fence cannot write. */
export interface FarEnd {
  gitDir: string;
  /** Why git may not write there unasked, however it is started. */
  whyClosed: string | undefined;
}

export const pushesOf = (by: Invocation, { gitRuns }: Reading): GitRun[] =>
  gitRuns.filter(
    (run) => run.by === by && run.activities.includes("push") && !parseGit(by.argv).args.isOn("-n --dry-run"),
  );

export async function farEndsOf(pushes: readonly GitRun[], reading: Reading, places: Places): Promise<FarEnd[]> {
  const farEnds: FarEnd[] = [];
  for (const run of pushes) {
    const remotes = foldersOf(addressesOf(run.setup.settings, undefined), run, places.home);
    for (const cwd of foldersOf(pushedAddresses(run, reading), run, places.home)) {
      const repository = (await gitSetup({ cwd, home: places.home }))?.repository;
      const gitDir = repository?.commonDir ?? cwd;
      const isOwn = gitDir === run.setup.repository?.commonDir;
      if (isOwn || inWorkspace(gitDir, places) || isScratch(gitDir, places)) continue;
      const isBare = repository?.root === gitDir && basename(gitDir) !== ".git";
      farEnds.push({ gitDir, whyClosed: whyClosed(gitDir, isBare, remotes.includes(cwd), places) });
    }
  }
  return farEnds;
}

function whyClosed(gitDir: string, isBare: boolean, isRemote: boolean, places: Places): string | undefined {
  if (!isBare) return "it is no bare repository";
  return whyNeverWritable(gitDir, places) ?? (isRemote ? undefined : "it is no remote of the project");
}

export function askAboutFarEnd(by: Invocation, { gitDir, whyClosed }: FarEnd): Objection {
  const why = whyClosed ?? "git could run hooks or programs there that cannot be read";
  return ask("outside-workspace", `${quoteCommand(by, 1)} writes to ${gitDir}, outside the workspace, and ${why}.`);
}

function foldersOf(addresses: readonly string[], run: GitRun, home: string): string[] {
  const isRepository = (folder: string): boolean =>
    existsSync(join(folder, ".git")) || ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));
  return addresses
    .filter((address) => isKnown(address) && !leavesThisFolder(address))
    .flatMap((address) => foldersAt(address, run.setup.repository?.root ?? "/", home).find(isRepository) ?? [])
    .map(resolveExisting);
}
