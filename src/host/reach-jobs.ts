// Landlock lets a command see and signal only what runs in the same build of the fence, and a fence is rebuilt when
// the folders around its paths change. So a command that looks at processes is sent into the build of its job.

import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { ignoring, UNREADABLE } from "../common/files.ts";
import { type ProcessSearch, searchesOf } from "../policy/process-searches.ts";
import { usesProcessTool } from "../policy/process-tools.ts";
import { compileRegex, type Matcher } from "../policy/regex.ts";
import type { Confinement } from "../sandbox/sandbox.ts";
import { wordsOf } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import type { Jobs } from "./jobs.ts";

/** A search, a pid file, a folder in /proc, and a debugger that attaches. */
const MAY_NAME_PROCESS = [
  /\b(?:pgrep|pidof)\b/,
  /\.pid\b/,
  /\/proc\//,
  /\b(?:gdb|lldb|[sl]trace|perf|py-spy|rbspy|dlv)\b.{0,200}\s(?:-p|--pid|attach)\b/,
];
/** Programs that find their process by themselves. */
const CONTROLLERS: { program: RegExp; isItsProcess: Matcher }[] = [
  { program: /\bpg_ctl\b/, isItsProcess: (command) => /\bpost(?:gres|master)\b/.test(command) },
  { program: /\bj(?:ps|stack|cmd|map|stat|info)\b/, isItsProcess: (command) => /\bjava\b/.test(command) },
  { program: /\bnginx\b/, isItsProcess: (command) => command.startsWith("nginx:") },
];
const LARGEST_SCRIPT_BYTES = 64 * 1024;
const MOST_SCRIPTS = 16;
const RECIPE_FILES = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
]);

/** The same confinement, in the build of the job that the command or its scripts seem to be after. */
export function withinReachOfJobs(
  confinement: Confinement,
  reading: Reading,
  searches: readonly ProcessSearch[],
  jobs: Jobs,
): Confinement {
  const { fence, forUnreadCode } = confinement;
  // A command with credentials would lose them in a job's fence.
  if (!fence || forUnreadCode || !jobs.runningForModel().some(({ fenced }) => fenced)) return confinement;
  const scripts = reading.invocations.flatMap(filesRunBy).slice(0, MOST_SCRIPTS).map(readScript).join("\n");
  const text = `${wordsOf(reading).join(" ")}\n${scripts}`;
  const looksAtProcesses = fence.rejoin || usesProcessTool(scripts);
  const controlled = CONTROLLERS.filter(({ program }) => program.test(text));
  if (!looksAtProcesses && controlled.length === 0 && !MAY_NAME_PROCESS.some((sign) => sign.test(text))) {
    return confinement;
  }

  const processes = jobs.ownProcesses();
  const numbers = numbersIn(text, reading);
  const namesOwnProcess = () => processes.some(({ pid }) => numbers.has(pid));
  const matchers = matchersOf(searches, reading);
  if (!namesOwnProcess()) matchers.push(...controlled.map(({ isItsProcess }) => isItsProcess));
  for (const { pid, command } of processes) {
    if (matchers.some((matches) => matches(command))) numbers.add(pid);
  }
  // An old build cannot read what has come to the home since, so a mere sign is not enough.
  if (!looksAtProcesses && !namesOwnProcess()) return confinement;
  return { ...confinement, fence: { ...fence, rejoin: jobs.findFencedProcess(numbers) ?? true } };
}

/** With those in the pid files that it names. */
function numbersIn(text: string, reading: Reading): Set<number> {
  const pidFiles = (text.match(/(?<![\w./-])[\w./-]+\.pid\b/g) ?? []).slice(0, MOST_SCRIPTS);
  const cwd = reading.invocations.at(-1)?.cwd ?? "/";
  const pids = pidFiles.map((name) => readScript(resolve(cwd, name))).join("\n");
  return new Set(`${text}\n${pids}`.match(/\d+/g)?.map(Number));
}

/** For the searches behind its signals, and for those whose results go to any other program. */
function matchersOf(searches: readonly ProcessSearch[], { invocations }: Reading): Matcher[] {
  const listers = invocations.filter(({ program }) => isAmong(program, "pgrep pidof"));
  return [...searches, ...listers.flatMap(searchesOf)]
    .flatMap((search) => ("pattern" in search ? [compileRegex(search.pattern)] : []))
    .filter((matcher) => typeof matcher !== "string");
}

function filesRunBy({ program, argv, cwd, unread }: Invocation): string[] {
  if (!unread) return [];
  const names = RECIPE_FILES.get(program) ?? argv.filter((word) => !word.startsWith("-")).slice(0, 3);
  return names.map((name) => resolve(cwd, name));
}

/** Empty for what is no small file. A word that the reader could not work out may hold a NUL. */
function readScript(path: string): string {
  const text = ignoring([...UNREADABLE, "ERR_INVALID_ARG_VALUE"], () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size > 0 && stats.size <= LARGEST_SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
  });
  return text ?? "";
}
