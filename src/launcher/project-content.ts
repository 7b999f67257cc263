import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Args, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { findRepository } from "../git/repository.ts";
import type { PiModule } from "../host/pi.ts";

/** Pi drops a project's skills, prompts and themes with its settings and code. Where the operator trusts it, they stay. */
export function offerProjectContent(pi: ExtensionAPI, piModule: PiModule, flags: Args): void {
  pi.on("resources_discover", ({ cwd }) => {
    const present = (isOff: boolean | undefined, ...paths: string[]): string[] =>
      isOff ? [] : paths.filter(existsSync);
    const content = {
      skillPaths: present(flags.noSkills, join(cwd, ".pi", "skills"), ...sharedSkillFolders(cwd)),
      promptPaths: present(flags.noPromptTemplates, join(cwd, ".pi", "prompts")),
      themePaths: present(flags.noThemes, join(cwd, ".pi", "themes")),
    };
    if (flags.projectTrustOverride === false || Object.values(content).flat().length === 0) return undefined;
    const saved = new piModule.ProjectTrustStore(piModule.getAgentDir()).get(cwd);
    return (saved ?? pi.getSettings().defaultProjectTrust === "always") ? content : undefined;
  });
}

/** `.agents/skills` here and in each folder above, as far as the top of the repository. */
function sharedSkillFolders(folder: string, top = findRepository(folder)?.root ?? folder): string[] {
  const isLast = folder === top || folder === dirname(folder);
  return [join(folder, ".agents", "skills"), ...(isLast ? [] : sharedSkillFolders(dirname(folder), top))];
}
