// Tells the invocation that was judged from a script that runs the same program.
import { basename, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { resolveExisting } from "../../common/files.ts";
import type { GitPlace } from "../../git/setup.ts";
import { parseGit } from "../../shell/git-arguments.ts";
import { matchesGlob } from "../../shell/glob.ts";
import { isGlob } from "../../shell/wildcards.ts";
import { describeProgram } from "../../supervisor/network/program.ts";
import type { ConnectingProgram } from "../../supervisor/network/types.ts";
import type { RelayRequest } from "../../supervisor/relay.ts";
import type { Supervised } from "../../supervisor/start.ts";
import { lineageOf } from "../network/lineage.ts";
import type { CommandPattern, RelayedProgram, WordPattern } from "../plan.ts";

/** A computed word must not turn out to be an option, or a refspec that forces or deletes. */
const NO_PLAIN_OPERAND = /^[-+:]/;
const GIT_FOLDER_AT_END = /\/\.git$/;

/** The processes from the stand-in up to a command's keeper, without either. Undefined if it is not in that command. */
export function ancestorsWithin(command: Supervised, { pid }: RelayRequest): ConnectingProgram[] | undefined {
  const lineage = lineageOf(describeProgram(pid));
  const keeperAt = lineage.findIndex((member) => member.pid === command.anchor?.pid);
  return keeperAt < 0 ? undefined : lineage.slice(1, keeperAt);
}

/** Whether it has the judged arguments and folder, and nothing but the shell and the judged wrappers started it. */
export function isAsJudged(
  request: RelayRequest,
  judged: RelayedProgram,
  shell: Supervised,
  shellArgv: readonly string[],
): boolean {
  const ancestors = ancestorsWithin(shell, request);
  if (!ancestors || !matches([basename(request.name), ...request.args], judged)) return false;
  const folder = folderOf(request, judged);
  // A clone takes nothing from the folder that it is started in.
  const isInPlace =
    judged.git?.subcommand === "clone" ||
    judged.folders.some((one) => (isGlob(one) ? matchesGlob(one, folder) : one === folder));
  if (!isInPlace) return false;
  const isJudged = ({ argv }: ConnectingProgram): boolean =>
    isDeepStrictEqual(argv, shellArgv) ||
    // A wrapper may be a script, whose interpreter comes first.
    judged.wrappers.some((wrapper) => matches(argv, wrapper) || matches(argv.slice(1), wrapper));
  // A script's orphan has lost the ancestors that would give it away.
  const isOrphan = (ancestors.at(-1)?.pid ?? request.pid) !== shell.pid;
  return ancestors.every(isJudged) && !(isOrphan && judged.besideUnreadCode);
}

function matches([file = "", ...args]: readonly string[], { program, words }: CommandPattern): boolean {
  let positions = [0];
  for (const word of words) positions = [...new Set(positions.flatMap((at) => positionsAfter(word, args, at)))];
  return basename(file) === program && positions.includes(args.length);
}

/** Where the arguments may go on, once a word has taken its share of them. */
function positionsAfter({ kind, text }: WordPattern, args: readonly string[], at: number): number[] {
  if (kind === "exact") return args[at] === text ? [at + 1] : [];
  if (kind === "value") return args[at]?.startsWith(text) ? [at + 1] : [];
  const fits = (argument: string): boolean =>
    argument.startsWith(text) && (text !== "" || !NO_PLAIN_OPERAND.test(argument));
  const positions = [at];
  for (let next = at; next < args.length && fits(args[next] as string); next++) positions.push(next + 1);
  return positions;
}

/** Where the program will look for its repository. */
export function placeOf({ args, cwd }: RelayRequest, { git, variables }: RelayedProgram): Omit<GitPlace, "home"> {
  if (!git) return { cwd };
  const { global } = parseGit(["git", ...args]);
  const folder = global.values("-C").reduce((from, to) => resolveExisting(resolve(from, to)), cwd);
  const pathOf = (option: string, variable: string): string | undefined => {
    const path = global.value(option) ?? variables.find(({ name }) => name === variable)?.value;
    return path && resolveExisting(resolve(folder, path));
  };
  return { cwd: folder, gitDir: pathOf("--git-dir", "GIT_DIR"), workTree: pathOf("--work-tree", "GIT_WORK_TREE") };
}

/** As the reader reckons an invocation's folder. */
function folderOf(request: RelayRequest, judged: RelayedProgram): string {
  const { cwd, gitDir, workTree } = placeOf(request, judged);
  return workTree ?? gitDir?.replace(GIT_FOLDER_AT_END, "") ?? cwd;
}
