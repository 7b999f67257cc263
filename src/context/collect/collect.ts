import { resolveExisting } from "../../common/files.ts";
import type { Packet } from "../packet/packet.ts";
import { describePlace, guessPlace } from "../place.ts";
import type { Collector } from "../scheduler.ts";
import type { Target } from "../target.ts";
import { AkReader } from "./ak.ts";
import { GitReader } from "./git.ts";
import { Reads } from "./reads.ts";

/** Reads the full packet. A read that fails costs its own facts and nothing else. */
export const collect: Collector = async (target, signal, hold) => {
  const startedAt = performance.now();
  using reads = new Reads(target.settings.refreshTimeoutMs, signal, hold);
  const facts = await gather(target, reads);
  const { warnings, diagnostics } = reads;
  const isHealthy = warnings.length === 0;
  return {
    tier: "full",
    status: reads.signal.aborted && !isHealthy ? "failed" : "complete",
    health: isHealthy ? "healthy" : "degraded",
    capturedAt: Date.now(),
    elapsedMs: performance.now() - startedAt,
    ...facts,
    // Git and ak run side by side, and which of them failed first is no fact.
    warnings: warnings.toSorted((one, other) => Number(other.startsWith("git ")) - Number(one.startsWith("git "))),
    diagnostics,
  };
};

async function gather(target: Target, reads: Reads): Promise<Pick<Packet, "place" | "git" | "ak">> {
  const { cwd, settings } = target;
  const env = { ...process.env, PATH: settings.searchPath, AK_DB: settings.akDatabase };
  const gitReader = new GitReader(reads, env, settings.maxGitLines);
  if (target.scope === "git")
    return { place: guessPlace(target), git: await gitReader.changesAndHistory(target.repository) };
  const top = await gitReader.topLevel(cwd);
  const root = top ?? cwd;
  const akReader = new AkReader(reads, {
    executable: target.scope === "society" ? target.ak : undefined,
    cwd: root,
    env,
    settings,
  });
  const [git, ak] = await Promise.all([top === undefined ? undefined : gitReader.changes(top), akReader.facts(cwd)]);
  return { place: describePlace(target, root, resolveExisting(ak.repository?.path ?? root)), git, ak };
}
