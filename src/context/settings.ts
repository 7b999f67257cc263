const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LONGEST_BACKOFF_MS = 120_000;

export type Settings = ReturnType<typeof readSettings>;

/** A value that is not understood means the default. */
export function readSettings(env: NodeJS.ProcessEnv) {
  return {
    enabled: readSwitch(env.PI_SOCIETY_STARTUP_CONTEXT, true),
    injectOutside: readSwitch(env.PI_SOCIETY_CONTEXT_INJECT_OUTSIDE, false),
    notifyOutside: readSwitch(env.PI_SOCIETY_CONTEXT_NOTIFY_OUTSIDE, false),
    commandTimeoutMs: readInteger(env.PI_SOCIETY_CONTEXT_COMMAND_TIMEOUT_MS, 45_000),
    refreshTimeoutMs: readInteger(env.PI_SOCIETY_CONTEXT_REFRESH_TIMEOUT_MS, 120_000),
    ttlMs: readInteger(env.PI_SOCIETY_CONTEXT_TTL_MS, 300_000),
    retryBaseMs: readInteger(env.PI_SOCIETY_CONTEXT_RETRY_BASE_MS, 15_000),
    retryCapMs: Math.min(readInteger(env.PI_SOCIETY_CONTEXT_RETRY_CAP_MS, LONGEST_BACKOFF_MS), LONGEST_BACKOFF_MS),
    fullWaitMs: readInteger(env.PI_SOCIETY_CONTEXT_FULL_WAIT_MS, 250),
    maxTasks: readInteger(env.PI_SOCIETY_CONTEXT_MAX_TASKS, 5),
    maxGitLines: readInteger(env.PI_SOCIETY_CONTEXT_MAX_GIT_LINES, 12),
    maxWarnings: readInteger(env.PI_SOCIETY_CONTEXT_MAX_WARNINGS, 10),
    akCommand: env.PI_SOCIETY_CONTEXT_AK?.trim() || env.AGENT_KERNEL?.trim() || "ak",
    gitRoots: env.PI_SOCIETY_CONTEXT_ROOTS ?? "",
    searchPath: env.PATH,
    akDatabase: env.AK_DB,
  };
}

function readSwitch(value = "", fallback: boolean): boolean {
  const word = value.trim().toLowerCase();
  if (["0", "false", "no", "off", "disabled"].includes(word)) return false;
  return ["1", "true", "yes", "on", "enabled"].includes(word) || fallback;
}

function readInteger(value = "", fallback: number): number {
  return value && /^\s*\d+\s*$/.test(value) && Number(value) <= LONGEST_TIMER_MS ? Number(value) : fallback;
}
