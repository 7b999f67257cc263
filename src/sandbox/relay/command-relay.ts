// The shell of a command has no credentials for git or a forge's client. It finds a stand-in on its PATH, and the host
// starts the invocation that was judged. Any other start of that program runs where it is, with nothing added.
import { delimiter, isAbsolute, join } from "node:path";
import { commandsOnPath } from "../../common/files.ts";
import { shellQuote } from "../../common/text.ts";
import type { RelayRequest } from "../../supervisor/relay.ts";
import type { Supervised } from "../../supervisor/start.ts";
import type { RelayedProgram, SandboxPlan } from "../plan.ts";
import { withoutStartupFiles } from "../shell-startup.ts";
import { runClient } from "./client-run.ts";
import { runGit } from "./git-run.ts";
import { isAsJudged } from "./match.ts";
import { Refusal, StandIns } from "./stand-ins.ts";
import type { CommandRelay, JudgedStart, RelayContext, RelayHost } from "./types.ts";
import { mayLeaveShell, runUnprivilegedGit, withoutHooks } from "./unprivileged-git.ts";

export function commandRelay(plan: SandboxPlan, folder: string, context: RelayContext): CommandRelay {
  const { relayed: programs = [], keepsGitApart, grants, writesRepository } = plan;
  const bin = join(folder, "bin");
  const serve: CommandRelay["serve"] = (startShell, argv, host) => {
    const standIns = new StandIns(folder, context, async (request) => {
      await shell.started;
      const judged = programs.find((program) => isAsJudged(request, program, shell, argv));
      if (!judged && keepsGitApart && mayLeaveShell(request, shell)) {
        const confined = context.confine({ grants, writesRepository }, shellEnvOf(request, bin));
        return runUnprivilegedGit(request, confined, host);
      }
      if (!judged) return request.passBack();
      const start = prepare(request, judged, bin, context, host);
      await (judged.git ? runGit(start) : runClient(start));
    });
    const names = new Set(programs.map(({ program }) => program));
    if (keepsGitApart) names.add("git");
    for (const name of names) {
      const [usual] = commandsOnPath(name, context.inherited.PATH);
      if (!usual) continue;
      const fallback = keepsGitApart && name === "git" ? standIns.write("hookless-git", withoutHooks(usual)) : usual;
      standIns.add(`bin/${name}`, fallback);
    }
    const shell: Supervised = startShell();
    void shell.settled.then(() => standIns[Symbol.dispose]());
    return shell;
  };
  const functions = programs.flatMap(({ path, program }) =>
    path ? `${path}() { ${shellQuote(join(bin, program))} "$@"; }` : [],
  );
  return { prelude: [`PATH=${shellQuote(bin)}:$PATH`, ...functions].join("; "), serve };
}

function shellEnvOf({ env }: RelayRequest, bin: string): NodeJS.ProcessEnv {
  const folders = env.PATH?.split(delimiter).filter((folder) => folder !== bin);
  return { ...env, PATH: folders?.join(delimiter) };
}

/** A script may have set any of the stand-in's variables. So the program gets Pi's, and those that the command spells. */
function prepare(
  request: RelayRequest,
  judged: RelayedProgram,
  bin: string,
  context: RelayContext,
  host: RelayHost,
): JudgedStart {
  const shellEnv = shellEnvOf(request, bin);
  const spelled = judged.variables.map(({ name, value }) => [name, value ?? request.env[name]]);
  const fromStartup = context.trustedOf(shellEnv, host.prefix);
  const env: NodeJS.ProcessEnv = {
    ...host.adjust({ ...context.inherited, ...fromStartup }),
    ...Object.fromEntries(spelled),
  };
  const isInstalled = (folder: string): boolean => isAbsolute(folder) && !context.isWritable(folder);
  env.PATH = context.inherited.PATH?.split(delimiter).filter(isInstalled).join(delimiter);
  const [file] = commandsOnPath(judged.program, env.PATH);
  if (!file) throw new Refusal("it is installed only where commands can write");
  return { request, judged, context, host, file, env: withoutStartupFiles(env), shellEnv };
}
