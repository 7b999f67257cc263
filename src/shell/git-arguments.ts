import { Arguments } from "./arguments.ts";
import { isKnown } from "./holes.ts";
import { entryOf } from "./tables.ts";
import type { Invocation } from "./types.ts";

const GLOBAL_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix";
const MESSAGE = "-m -F --message --file";

/** The options of each subcommand that take a separate value. */
const VALUED: Record<string, string> = {
  add: "--chmod --pathspec-from-file",
  apply: "-p --directory --exclude --include",
  archive: "-o --output --format --prefix --remote",
  blame: "-L",
  branch: "-u --set-upstream-to --sort --format --contains --points-at",
  checkout: "-b -B --orphan --conflict",
  clean: "-e --exclude",
  clone: "-b -o -c -j -u --branch --origin --depth --config --filter --reference --template --upload-pack",
  commit: `${MESSAGE} -C -c -t --author --date --fixup --squash --trailer`,
  config: "-f --file --type --default --blob",
  diff: "-S -G --output",
  fetch: "-j --depth --upload-pack",
  "format-patch": "-o --output-directory",
  grep: "-e -f -A -B -C -m --max-depth",
  init: "-b --initial-branch --template",
  log: "-n -S -G -L --grep --author --since --until --output",
  merge: `${MESSAGE} -s -X`,
  notes: MESSAGE,
  push: "-o --push-option --repo --receive-pack --exec",
  rebase: "-x -s -X --exec --onto",
  restore: "-s --source",
  stash: "-m --message",
  switch: "-c -C --create --force-create --orphan",
  tag: `${MESSAGE} -u --sort --format --contains --points-at`,
  "update-ref": "-m",
  worktree: "-b -B --reason",
};

interface GitArguments {
  global: Arguments;
  subcommand: string;
  args: Arguments;
}

export function parseGit(argv: readonly string[]): GitArguments {
  const global = new Arguments("git", argv.slice(1), GLOBAL_OPTIONS, true);
  const [subcommand = "", ...rest] = global.operands;
  return {
    global,
    subcommand,
    args: new Arguments(`git ${subcommand}`, rest, entryOf(VALUED, subcommand)),
  };
}

/** Whether `git config` changes something. */
export function configWrites(args: Arguments): boolean {
  const [verb = ""] = args.operands;
  if (/^(?:set|unset|edit|rename-section|remove-section)$/.test(verb)) return true;
  if (args.has("--unset --unset-all --add --replace-all --rename-section --remove-section -e --edit")) return true;
  const onlyGets = verb === "get" || args.has("--get --get-all --get-regexp --get-urlmatch -l --list");
  return args.operands.length > 1 && !onlyGets;
}

/** Whether git works on the repository around its folder, and that folder is known. */
export const usesRepositoryOfFolder = ({ cwd, argv, env }: Invocation): boolean =>
  isKnown(cwd) && !parseGit(argv).global.has("--git-dir") && !env.has("GIT_DIR");
