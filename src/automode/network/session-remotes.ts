import { existsSync } from "node:fs";
import { join } from "node:path";
import { repositoryNameOf } from "../../git/addresses.ts";
import { gitBytes } from "../../git/run.ts";
import { LIST_SETTINGS, parseSettings, type Setting } from "../../git/settings.ts";
import { gitSetup } from "../../git/setup.ts";
import { ownRemotes, remotesIn, spelledRemotes } from "../../policy/network/remotes.ts";
import type { PolicyContext, SessionRemotes } from "../../policy/types.ts";
import type { Places } from "../../sandbox/places.ts";
import type { Reading } from "../../shell/types.ts";
import { readAddedRemotes } from "./added-remotes.ts";

/** To be asked before the model's first call, after which any script may have changed the answer. */
export async function remotesAtStart({ workspace, home }: Places): Promise<SessionRemotes> {
  const { settings = [], repository } = (await gitSetup({ cwd: workspace, home })) ?? {};
  const submodules = repository ? await submoduleAddresses(repository.root) : [];
  const wasAdded = readAddedRemotes();
  return { own: new Set(remotesIn([...settings, ...submodules], wasAdded)), spelled: new Set(), wasAdded };
}

/** Until a submodule is first fetched, only this file has its address. */
async function submoduleAddresses(root: string): Promise<Setting[]> {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const listing = await gitBytes(["config", "--file", ".gitmodules", ...LIST_SETTINGS], { cwd: root });
  return listing.ok ? parseSettings(listing.stdout).filter(({ key }) => /^submodule\..*\.url$/s.test(key)) : [];
}

/** Notes the remotes of other repositories while their settings are still old, and the addresses that are spelled out. */
export function rememberRemotes(remotes: SessionRemotes, reading: Reading, context: PolicyContext): void {
  for (const setup of new Set(reading.gitRuns.map((run) => run.setup))) {
    for (const address of ownRemotes(setup, context)) remotes.own.add(address);
  }
  for (const address of spelledRemotes(reading)) remotes.spelled.add(repositoryNameOf(address));
}
