import { existsSync } from "node:fs";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { gitStatus } from "../../git/status.ts";
import { matchesGlob } from "../../shell/glob.ts";
import { isKnown } from "../../shell/holes.ts";
import type { WorktreeChange } from "../../shell/types.ts";
import { pointerPath } from "../tickets/active.ts";
import { differing } from "./commits.ts";
import type { Rules } from "./rules.ts";

/** A frozen file whose content this git command would change. What git cannot foretell is caught afterwards. */
export async function frozenFileMovedBy(change: WorktreeChange, rules: Rules): Promise<string | undefined> {
  const repository = isKnown(change.directory) ? findRepository(change.directory) : undefined;
  if (!repository || !(isWithin(repository.root, rules.root) || isWithin(rules.root, repository.root)))
    return undefined;
  const specs = change.paths.filter(isKnown).map(resolveExisting);
  const isNamed = (path: string): boolean =>
    change.paths.length === 0 || specs.some((spec) => isWithin(spec, path) || matchesGlob(spec, path));
  return (await pathsMovedBy(change, repository, rules)).find((path) => rules.isFrozen(path) && isNamed(path));
}

async function pathsMovedBy(change: WorktreeChange, repository: Repository, rules: Rules): Promise<string[]> {
  const { subcommand, discards, by } = change;
  const source = change.source === "-" ? "@{-1}" : change.source;
  if (source !== undefined && (!isKnown(source) || source.startsWith("-"))) return [];
  const uncommitted = async (wanted: (code: string) => boolean): Promise<string[]> => {
    const { entries } = await gitStatus({ cwd: repository.root, untracked: "all" });
    return entries.filter(({ code }) => wanted(code)).map(({ path }) => `${repository.root}/${path}`);
  };
  // The pointer is the trust root that git ignores.
  const pointer = [pointerPath(rules.root)].filter(existsSync);

  if (subcommand === "clean") {
    const untracked = discards === "ignored" ? [] : await uncommitted((code) => code === "??");
    return discards === "untracked" ? untracked : [...untracked, ...pointer];
  }
  if (subcommand === "stash") {
    const stash = by.argv.find((word) => /^stash@\{\d+\}$/.test(word)) ?? "stash";
    if (by.argv.some((word) => /^(?:pop|apply|branch)$/.test(word))) return differing(repository, `${stash}^1`, stash);
    const takes = (flag: RegExp): boolean => by.argv.some((word) => flag.test(word));
    const all = takes(/^(?:--all|-[a-z]*a[a-z]*)$/);
    const untracked = all || takes(/^(?:--include-untracked|-[a-z]*u[a-z]*)$/);
    return [...(await uncommitted((code) => untracked || code !== "??")), ...(all ? pointer : [])];
  }
  if (subcommand === "pull") return differing(repository, "HEAD...@{upstream}");
  if (discards) return differing(repository, ...(source ? [source] : change.paths.length > 0 ? [] : ["HEAD"]));
  if (source === undefined) return [];
  if (subcommand === "merge" || subcommand === "rebase") return differing(repository, `HEAD...${source}`);
  if (subcommand === "cherry-pick" || subcommand === "revert") return differing(repository, `${source}^`, source);
  return differing(repository, "HEAD", source);
}
