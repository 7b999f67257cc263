import { homedir } from "node:os";
import { runsProgram } from "../../git/program-settings.ts";
import { gitBytes } from "../../git/run.ts";
import { LIST_SETTINGS, parseSettings, type Setting } from "../../git/settings.ts";
import { gitSetup } from "../../git/setup.ts";

/** The settings in a config file. Undefined if git cannot read it. */
export async function settingsInFile(content: Buffer): Promise<Setting[] | undefined> {
  const args = ["config", "--file", "-", "--no-includes", ...LIST_SETTINGS];
  const result = await gitBytes(args, { cwd: "/", input: content });
  return result.ok ? parseSettings(result.stdout) : undefined;
}

/** Those that make git run a program, as `key=value`. */
export const programSettings = (settings: readonly Setting[]): string[] =>
  settings.filter(({ key }) => runsProgram(key)).map(({ key, value }) => `${key}=${value}`);

/** Where a repository's settings send git for its hooks, and for more settings. */
export async function placesNamedInSettings(root: string): Promise<{ hooks: string[]; included: string[] }> {
  const { repository, settings = [], included = [] } = (await gitSetup({ cwd: root, home: homedir() })) ?? {};
  const isMoved = repository && settings.some(({ key }) => key === "core.hookspath");
  // Husky's hooks, in .husky/_, only call their namesakes in the folder above.
  return { hooks: isMoved ? [repository.hooks.replace(/\/_$/, "")] : [], included: [...included] };
}
