import { isStockValue, redirectsGit, runsProgram } from "../../git/program-settings.ts";
import { givenSetting, type Setting } from "../../git/settings.ts";
import type { GitPlace, GitSetup } from "../../git/setup.ts";
import type { Arguments } from "../arguments.ts";
import { parseGit } from "../git-arguments.ts";
import { activitiesOf, recordGitRun, settingsStoredBy, setupsOf } from "../git-runs.ts";
import { isKnown } from "../holes.ts";
import type { InvocationRecorder, ProgramTable } from "../recorder.ts";
import { isInertHelper } from "../summary.ts";
import { isAmong, words } from "../tables.ts";
import { recordFileEffects } from "./git-files.ts";
import { recordNames } from "./git-names.ts";
import { recordStaging } from "./git-staging.ts";
import { isChangingSubcommand, onlyLists } from "./git-subcommands.ts";
import { recordWorktreeChange } from "./git-worktree.ts";

/** With one of these set, git reads other settings than those that it was asked about. */
const MOVES_SETTINGS = "HOME XDG_CONFIG_HOME GIT_COMMON_DIR GIT_CEILING_DIRECTORIES GIT_ALLOW_PROTOCOL";
const GIT_FOLDER_AT_END = /(^|\/)\.git\/?$/;

export const git: ProgramTable = { git: describeGit };

function describeGit(recorder: InvocationRecorder): void {
  const { global, subcommand, args } = parseGit(recorder.invocation.argv);
  const place = enterRepository(recorder, global);
  const given = global.values("-c").map(givenSetting);
  if (given.some(namesProgram) || bringsCode(recorder, global, subcommand, args)) recorder.markUnread();
  if (args.has("--help")) {
    recordGitRun(recorder, { activities: ["help"], given, remote: undefined }, place);
    return;
  }
  const mutates = !onlyLists(subcommand, args);
  if (mutates) {
    recordNames(recorder, subcommand, args);
    recordStaging(recorder, subcommand, args);
    if (!isChangingSubcommand(subcommand)) {
      runAlias(recorder, subcommand, global, place);
      return;
    }
    recorder.markMutating();
    recorder.reader.reading.storedGitSettings.push(...settingsStoredBy(subcommand, args));
    recordWorktreeChange(recorder, subcommand, args);
  }
  const run = { activities: activitiesOf(subcommand, args, mutates), given, remote: remoteNamedBy(subcommand, args) };
  // A clone takes nothing from the repository that it is started in.
  recordGitRun(recorder, run, subcommand === "clone" ? { cwd: "/" } : place);
  recordFileEffects(recorder, subcommand, args);
}

/** Follows the options that choose a repository, and says where to ask git about it. */
function enterRepository(recorder: InvocationRecorder, global: Arguments): Partial<GitPlace> {
  for (const folder of global.values("-C")) recorder.enter(folder);
  const { env } = recorder.invocation;
  const gitDir = global.value("--git-dir") ?? env.get("GIT_DIR");
  const workTree = global.value("--work-tree") ?? env.get("GIT_WORK_TREE");
  const place = {
    cwd: recorder.cwd,
    gitDir: gitDir && recorder.folder(gitDir),
    workTree: workTree && recorder.folder(workTree),
  };
  recorder.enter(workTree ?? gitDir?.replace(GIT_FOLDER_AT_END, "$1."));
  recorder.invocation.cwd = recorder.cwd;
  return place;
}

/** Whether a setting may hand git a program that does something. */
function namesProgram({ key, value }: Setting): boolean {
  if (!isKnown(key)) return true;
  if (!runsProgram(key) && !redirectsGit(key)) return false;
  return !isInertHelper(value) && !isStockValue(key, value);
}

/** Whether an option or a variable hands git a program, or settings that were not read. */
function bringsCode(recorder: InvocationRecorder, global: Arguments, subcommand: string, args: Arguments): boolean {
  return (
    global.has("--config-env --exec-path") ||
    args.has("--upload-pack --receive-pack --template") ||
    // The commands of a rebase are read.
    (subcommand !== "rebase" && args.has("--exec")) ||
    recorder.invocation.env.keys().some((name) => isAmong(name, MOVES_SETTINGS))
  );
}

/** Reads an alias as what it stands for. Anything else is some `git-name` program. */
function runAlias(recorder: InvocationRecorder, name: string, global: Arguments, place: Partial<GitPlace>): void {
  const given = global.values("-c");
  const definesAlias = ({ key }: Setting) => key === `alias.${name.toLowerCase()}` || key === `alias.${name}.command`;
  const meaningIn = ({ settings }: GitSetup) => [...settings, ...given.map(givenSetting)].findLast(definesAlias)?.value;
  const meanings = new Set(setupsOf(recorder, place).map(meaningIn));
  if (recorder.reader.reading.storedGitSettings.some(definesAlias)) recorder.markUnread();

  const options = given.flatMap((setting) => ["-c", setting]);
  if (place.gitDir) options.push("--git-dir", place.gitDir);
  const rest = global.operands.slice(1);
  for (const meaning of meanings) {
    if (meaning === undefined) recorder.markUnread();
    else if (meaning.startsWith("!")) {
      recorder.markUnread();
      recorder.runShell(`${meaning.slice(1)} "$@"`, ["git", ...rest]);
    } else recorder.run(["git", ...options, ...words(meaning), ...rest]);
  }
}

function remoteNamedBy(subcommand: string, args: Arguments): string | undefined {
  const takesRemote = isAmong(subcommand, "fetch pull push clone ls-remote") && !args.has("--multiple");
  return takesRemote ? (args.operands[0] ?? args.value("--repo")) : undefined;
}
