import { statSync } from "node:fs";
import { SettingsStore } from "../automode/settings/store.ts";
import { resolveExisting, unlessMissing } from "../common/files.ts";
import { toolPath } from "../host/paths.ts";
import { whyNeverWritable } from "../sandbox/never-writable.ts";

const FLAG = "--add-dir";

/** Takes each `--add-dir <folder>` out of the arguments, and refuses a folder that cannot join the workspace. */
export function takeAddedFolders(
  args: readonly string[],
  agentDir: string,
): { addedFolders: string[]; rest: string[] } {
  const rest = [...args];
  const addedFolders: string[] = [];
  for (let at = 0; at < rest.length && rest[at] !== "--"; at++) {
    const word = rest[at] as string;
    if (word === FLAG) addedFolders.push(checkFolder(rest.splice(at--, 2)[1], agentDir));
    else if (word.startsWith(`${FLAG}=`))
      addedFolders.push(checkFolder(rest.splice(at--, 1)[0]?.slice(FLAG.length + 1), agentDir));
  }
  return { addedFolders, rest };
}

function checkFolder(given: string | undefined, agentDir: string): string {
  if (!given) throw new Error(`${FLAG} needs a folder.`);
  const workspace = process.cwd();
  const folder = resolveExisting(toolPath("write", given, workspace));
  if (!unlessMissing(() => statSync(folder))?.isDirectory()) throw new Error(`${FLAG}: there is no folder ${folder}.`);
  const configuration = new SettingsStore({ agentDir, workspace }).current();
  if (configuration.state === "halted") throw new Error(configuration.error);
  const problem = whyNeverWritable(folder, configuration.places);
  if (problem) throw new Error(`${FLAG} cannot take ${folder}: ${problem}. Name a narrower folder.`);
  return folder;
}
