import { homedir } from "node:os";
import { join, resolve } from "node:path";

/**
 * Takes `--agent-dir <dir>` out of the arguments as Pi does, before it parses the rest. Left in, it
 * would make us read other flags than Pi will.
 */
export function takeAgentDir(args: readonly string[]): { agentDir: string; rest: string[] } {
  const rest = [...args];
  for (let at = 0; at < rest.length && rest[at] !== "--"; at++) {
    if (rest[at] !== "--agent-dir") continue;
    const [, folder] = rest.splice(at--, 2);
    if (!folder) throw new Error("--agent-dir needs a directory.");
    process.env.PI_CODING_AGENT_DIR = absolute(folder);
  }
  return { agentDir: absolute(process.env.PI_CODING_AGENT_DIR || join("~", ".pi", "agent")), rest };
}

const absolute = (path: string): string => resolve(path.replace(/^~(?=[/\\]|$)/, homedir));
