// Which repositories git may reach. A script can add a remote at any time, so the settings as they are prove nothing.
import { statSync } from "node:fs";
import { ignoring, UNREADABLE } from "../../common/files.ts";
import { repositoryNameOf } from "../../git/addresses.ts";
import { addressesOf, transportOf } from "../../git/remotes.ts";
import { type Setting, valuesOf } from "../../git/settings.ts";
import type { GitSetup } from "../../git/setup.ts";
import { parseGit } from "../../shell/git-arguments.ts";
import { alternativesOf, isKnown } from "../../shell/holes.ts";
import { isAmong } from "../../shell/tables.ts";
import type { GitRun, Reading } from "../../shell/types.ts";
import { spellingOf } from "../../shell/wildcards.ts";
import { settingsOf } from "../git-code.ts";
import type { PolicyContext, SessionRemotes } from "../types.ts";
import { isReadFromFile } from "./plain-reads.ts";

/** The addresses of a repository's remotes and submodules, but for those that the agent added. */
export function remotesIn(all: readonly Setting[], wasAdded?: SessionRemotes["wasAdded"]): string[] {
  const settings = all.filter((setting) => !wasAdded?.(setting));
  const submodules = valuesOf(settings, /^submodule\..*\.url$/s).flatMap((url) => addressesOf(settings, url));
  return [...addressesOf(settings, undefined), ...submodules].filter(leavesThisFolder);
}

export const leavesThisFolder = (address: string): boolean => transportOf(address) !== "local";

/** The addresses that were remotes when the Pi session began: those remembered, and those in settings as old as that. */
export function ownRemotes(setup: GitSetup | undefined, { remotes, sessionStartedAt }: PolicyContext): string[] {
  const remembered = [...(remotes?.own ?? [])];
  if (!setup) return remembered;
  const files = new Set(setup.settings.flatMap(({ file, isUsers }) => (file && !isUsers ? file : [])));
  const isOld = (file: string): boolean =>
    (ignoring(UNREADABLE, () => statSync(file).ctimeMs) ?? Infinity) < (sessionStartedAt ?? Infinity);
  if (!files.values().every(isOld)) return remembered;
  return [...new Set([...remembered, ...remotesIn(setup.settings, remotes?.wasAdded)])];
}

export const isOneOf = (address: string, others: Iterable<string>): boolean =>
  [...others].some((other) => repositoryNameOf(other) === repositoryNameOf(address));

/** The addresses that a command's text spells out in full, as the user's own settings rewrite them. */
export function spelledRemotes(reading: Reading): string[] {
  return reading.gitRuns.flatMap(({ by, setup }) => {
    const { subcommand, args } = parseGit(by.argv);
    const takesAddress = isAmong(subcommand, "clone fetch pull push ls-remote remote submodule archive");
    if (!takesAddress || isReadFromFile(by)) return [];
    const users = setup.settings.filter(({ isUsers }) => isUsers);
    const words = [...args.operands, ...args.values("--repo --remote")].flatMap((word) =>
      alternativesOf(reading, word),
    );
    const addresses = words.filter(isKnown).flatMap((word) => addressesOf(users, spellingOf(word)));
    return addresses.filter(leavesThisFolder);
  });
}

/** The addresses of a remote by its name, or of all. A name that is not known until the command runs may be any. */
export function addressesFor(run: GitRun, remote: string | undefined, reading: Reading): string[] {
  const settings = settingsOf(run, reading);
  if (remote === undefined) return addressesOf(settings, undefined);
  return alternativesOf(reading, remote).flatMap((name) => {
    const mayBeAnyRemote = !isKnown(name) && !leavesThisFolder(name);
    return addressesOf(settings, mayBeAnyRemote ? undefined : spellingOf(name));
  });
}
