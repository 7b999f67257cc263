import { activitiesOfSubcommand } from "../git/activities.ts";
import { runFile } from "./code/run.ts";
import type { WalkContext, WalkResult } from "./context.ts";
import { parseGit } from "./git-arguments.ts";
import { alternativesOf, isKnown, originsOf, show } from "./holes.ts";
import { isPortableBuiltin } from "./portable-builtins.ts";
import { builtins } from "./programs/builtins.ts";
import { describerOf } from "./programs/table.ts";
import { runWithAssignments } from "./programs/wrappers.ts";
import { InvocationRecorder } from "./recorder.ts";
import type { Scope } from "./scope.ts";
import { isInertHelper } from "./summary.ts";
import { byProgram, isAmong } from "./tables.ts";

const builtinOf = byProgram(builtins);

export const isProgram = (name: string): boolean => describerOf(name) !== undefined;

const SYSTEM_PROGRAM = /^(?:(?:\/usr(?:\/local)?)?\/s?bin\/)?[^/]+$/;
// With one of these set, a known name no longer says what code runs.
const INJECTING_VARIABLE =
  /^(?:PATH|LD_\w+|BASH_ENV|ENV|ZDOTDIR|\w*ASKPASS|\w*BROWSER|LESSOPEN|RIPGREP_CONFIG_PATH|TAR_OPTIONS|RSYNC_RSH|GIT_(?:SSH\w*|EXEC_PATH|EXTERNAL_DIFF|PROXY_COMMAND|TEMPLATE_DIR|CONFIG(?!_NOSYSTEM)\w*))$/;
/** To these, `git` names a page or a repository of their own. */
const HAS_GIT_SUBCOMMAND = "jj sl pass gopass chezmoi yadm tldr cheat man info";
const HELPER_VARIABLE = /(?:PAGER|EDITOR|^VISUAL)$/;

/** Records one program with its arguments, and lets its table say what it does. */
export function invoke(
  context: WalkContext,
  scope: Scope,
  argv: readonly string[],
  env: ReadonlyMap<string, string>,
  text: string,
): WalkResult {
  const recorder = new InvocationRecorder(context, scope, argv, env, text);
  const { invocation } = recorder;
  const name = argv[0] as string;
  if (!isKnown(invocation.program)) runUnknownProgram(recorder, name);
  else {
    const describe = describerOf(invocation.program);
    if (!describe || !SYSTEM_PROGRAM.test(name)) runFile(recorder, name, recorder.args);
    for (const [variable, value] of env) {
      if (INJECTING_VARIABLE.test(variable) || (HELPER_VARIABLE.test(variable) && !isInertHelper(value)))
        recorder.markUnread();
    }
    checkBuiltin(context, recorder);
    (describe ?? describeAsWrapperOfGit)(recorder);
  }
  return { scope: recorder.scope, output: recorder.output ?? recorder.unknownOutput() };
}

/** An installed program that no table knows, given a git command, as in `rtk git push`. It still counts as unread. */
function describeAsWrapperOfGit(recorder: InvocationRecorder): void {
  const { program, argv } = recorder.invocation;
  if (argv[1] !== "git" || argv[0] !== program || isAmong(program, HAS_GIT_SUBCOMMAND)) return;
  const { subcommand } = parseGit(recorder.args);
  if (activitiesOfSubcommand(subcommand).length > 0) runWithAssignments(recorder, recorder.args);
}

function checkBuiltin(
  { dialect, forked = false }: WalkContext,
  { invocation, scope, reader }: InvocationRecorder,
): void {
  if (dialect === "bash" || !builtinOf(invocation.argv[0] ?? "")) return;
  // After some builtins, dash keeps the variables that were set in front of them.
  const hasOwnVariables = invocation.env !== scope.exported;
  if (hasOwnVariables || !isPortableBuiltin(invocation.argv, dialect, forked)) reader.noteUnportable(invocation.text);
}

function runUnknownProgram(recorder: InvocationRecorder, name: string): void {
  const { reading } = recorder.reader;
  recorder.markUnread();
  const fed = show(reading, name).includes("SHELL") ? (recorder.input?.from ?? []) : [];
  reading.executions.push({ stream: { from: [...originsOf(reading, [name]), ...fed] }, by: recorder.invocation });
  const spellings = alternativesOf(reading, name);
  for (const spelling of spellings.filter(isKnown)) recorder.run([...spelling.split(/\s+/), ...recorder.args]);
  if (spellings.every(isKnown)) return;
  const detail = `the program ${show(reading, name)} is not known until it runs`;
  reading.unknowns.push({ kind: "command", text: recorder.invocation.text, detail });
}
