// The one extension of a reviewer's Pi, which loads it from dist. Automode does not watch that Pi, and what it reads
// reaches the model and the session. A fence cannot do this: the process itself needs the provider's credentials.
import { basename } from "node:path";
import type { ExtensionAPI, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { isWithin, resolveExisting } from "../../../common/files.ts";
import { isFileTool, toolPath } from "../../../host/paths.ts";
import { isSecretFileName } from "../../../secrets/file-names.ts";
import type { Masker } from "../../../secrets/masker.ts";
import { reviewerMasker } from "./masker.ts";

type Part = ToolResultEvent["content"][number];

const REFUSAL = { block: true, reason: "Reviewers read only inside the repository, and no secrets." };

export default function guardReads(pi: ExtensionAPI): void {
  pi.on("tool_call", ({ toolName, input }, { cwd }) => {
    if (!isFileTool(toolName)) return REFUSAL;
    const path = resolveExisting(toolPath(toolName, (input as { path?: string }).path, cwd));
    return isWithin(resolveExisting(cwd), path) && !isSecret(path) ? undefined : REFUSAL;
  });

  let masker: Masker | undefined;
  pi.on("tool_result", ({ toolName, content }, { cwd }) => {
    try {
      masker ??= reviewerMasker(cwd, process.env);
      return { content: masker.maskAtOnce(toolName === "grep" ? content.map(withoutSecretFiles) : content) };
    } catch {
      // Whatever went wrong, Pi would pass the result on as it is.
      return { content: [{ type: "text", text: "This result could not be masked, and is withheld." }], isError: true };
    }
  });
}

/** A search of a folder takes in hidden files, and with a glob ignored ones too. Each line starts with its file. */
function withoutSecretFiles(part: Part): Part {
  if (part.type !== "text") return part;
  const isShown = (line: string): boolean => !isSecret(/^(.*?)[:-]\d+[:-] /.exec(line)?.[1] ?? "");
  return { ...part, text: part.text.split("\n").filter(isShown).join("\n") };
}

/** A remote's address in git's settings may hold a token. */
const isSecret = (path: string): boolean => isSecretFileName(basename(path)) || /(?:^|\/)\.git(?:\/|$)/.test(path);
