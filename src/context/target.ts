import { homedir } from "node:os";
import { delimiter, isAbsolute, resolve } from "node:path";
import { commandsOnPath, isWithin, resolveExisting } from "../common/files.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import { readSettings, type Settings } from "./settings.ts";

type Scope =
  | { scope: "society" /** Undefined if it is not on the PATH. */; ak: string | undefined }
  | { scope: "git"; repository: Repository }
  | { scope: "outside" | "disabled" };

/** All that a collection depends on. When any of it changes, what was collected is void. */
export type Target = Scope & { cwd: string; societyRoot: string; settings: Settings };

export const isProbed = ({ scope }: Target): boolean => scope === "society" || scope === "git";

/** Looks at paths only, and starts no process. */
export function locate(directory: string, env: NodeJS.ProcessEnv): Target {
  const settings = readSettings(env);
  const home = env.HOME || homedir();
  const cwd = resolveExisting(resolve(directory));
  const societyRoot = resolveExisting(resolve(home, "ai-society"));
  const common = { cwd, societyRoot, settings };
  if (!settings.enabled) return { ...common, scope: "disabled" };
  if (isWithin(societyRoot, cwd)) return { ...common, scope: "society", ak: findAk(settings, cwd) };
  const repository = gitRoots(settings, home).some((root) => isWithin(root, cwd)) && findRepository(cwd);
  return repository ? { ...common, scope: "git", repository } : { ...common, scope: "outside" };
}

function findAk({ akCommand, searchPath }: Settings, cwd: string): string | undefined {
  return akCommand.includes("/") ? resolve(cwd, akCommand) : commandsOnPath(akCommand, searchPath).next().value;
}

/** A shell leaves `~` as it is inside quotes. An empty or relative entry would match wherever Pi is started. */
function gitRoots(settings: Settings, home: string): string[] {
  return settings.gitRoots
    .split(delimiter)
    .map((entry) => entry.replace(/^~(?=\/|$)/, () => home))
    .filter(isAbsolute)
    .map((entry) => resolveExisting(resolve(entry)));
}
