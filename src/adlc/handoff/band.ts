const WARN_PERCENT = 50;
export const HANDOFF_PERCENT = 60;
const HARD_PERCENT = 80;

export type Band = "clear" | "warn" | "handoff" | "hard";

export interface Fill {
  band: Band;
  /** Absent when Pi has no figure, or one that makes no sense. */
  percent?: number;
}

export const isDenying = ({ band }: Fill): boolean => band === "handoff" || band === "hard";

/** No figure is no signal. A figure that cannot be right, or a failure to get one, is taken for the worst. */
export function measureFill(usage: () => { percent?: number | null } | undefined): Fill {
  try {
    const percent = usage()?.percent;
    if (percent === undefined || percent === null) return { band: "clear" };
    if (!Number.isFinite(percent) || percent < 0) return { band: "hard" };
    if (percent >= HANDOFF_PERCENT) return { band: percent >= HARD_PERCENT ? "hard" : "handoff", percent };
    return { band: percent >= WARN_PERCENT ? "warn" : "clear", percent };
  } catch {
    return { band: "hard" };
  }
}

export const describeFill = ({ percent }: Fill): string =>
  percent === undefined
    ? "This session's context fill cannot be measured"
    : `This session's context is ${Math.floor(percent)}% full`;
