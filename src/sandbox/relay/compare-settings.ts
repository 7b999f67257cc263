import type { Activity } from "../../git/activities.ts";
import { runsForeignProgram } from "../../git/foreign-code.ts";
import { innerRepositories } from "../../git/other-repositories.ts";
import { addressesOf } from "../../git/remotes.ts";
import type { Setting } from "../../git/settings.ts";
import type { SettingsWatch } from "../../git/settings-watch.ts";
import { type GitPlace, type GitSetup, gitSetup } from "../../git/setup.ts";
import type { RelayedProgram } from "../plan.ts";
import { Refusal } from "./stand-ins.ts";

const MOST_REPOSITORIES = 1000;

/** They name no program, but say what is sent, which way it goes, or as whom. */
const STEERING =
  /^(?:(?:url|http|credential|push|gpg|alias|remotes)\.|remote\..*\.(?:push|mirror|proxy|gh-resolved)$|user\.signingkey$|core\.sshcommand$)/s;

export const CHANGED = "git's settings have changed since the command was judged";

/** Git's setup as it is now, under watch from before it was read. Refuses unless that is as good as what was judged. */
export async function compareSettings(
  judged: RelayedProgram,
  place: GitPlace,
  watch: SettingsWatch,
): Promise<GitSetup> {
  const { git } = judged;
  // A clone takes nothing from the repository that it is started in.
  const setup = await watchedSetup(git?.subcommand === "clone" ? { cwd: "/", home: place.home } : place, watch);
  const wasJudged = ({ key, value }: Setting): boolean =>
    judged.settings.some((setting) => setting.key === key && setting.value === value);
  const steering = setup.settings.find(
    (setting) => !setting.isUsers && STEERING.test(setting.key) && !wasJudged(setting),
  );
  if (steering) throw new Refusal(`${CHANGED} (${steering.key}). Run it in a call of its own`);

  const connects = !git || git.activities.includes("connect");
  const isNew = (address: string): boolean => address !== "." && !judged.addresses.includes(address);
  if (connects && addressesOf(setup.settings, git?.remote).some(isNew)) {
    throw new Refusal(`${CHANGED} (a remote's address). Run it in a call of its own`);
  }
  if (!git) return setup;
  refuseForeignProgram(setup, git.activities, place.home);
  if (git.inSubmodules.length > 0) await checkSubmodules(setup, git.inSubmodules, place.home, watch);
  return setup;
}

async function watchedSetup(place: GitPlace, watch: SettingsWatch): Promise<GitSetup> {
  // The first answer says which files to watch, and only the second was read under that watch.
  watch.add((await gitSetup(place))?.files ?? []);
  const setup = await gitSetup(place);
  if (!setup) throw new Refusal("git cannot read the repository's settings");
  if (!watch.covers(setup.files)) throw new Refusal(CHANGED);
  return setup;
}

function refuseForeignProgram(setup: GitSetup, activities: readonly Activity[], home: string): void {
  if (runsForeignProgram(setup, activities, home)) throw new Refusal(`${CHANGED}, and now name a program`);
}

async function checkSubmodules(
  top: GitSetup,
  activities: readonly Activity[],
  home: string,
  watch: SettingsWatch,
): Promise<void> {
  const found = new Map([[top.repository?.gitDir, top]]);
  for (const outer of found.values()) {
    const folders = await innerRepositories(outer, home);
    if (!folders || found.size > MOST_REPOSITORIES) throw new Refusal("git cannot list the submodules");
    for (const cwd of folders) {
      const setup = await watchedSetup({ cwd, home }, watch);
      refuseForeignProgram(setup, activities, home);
      found.getOrInsert(setup.repository?.gitDir, setup);
    }
  }
}
