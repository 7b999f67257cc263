import type { Arguments } from "../arguments.ts";
import { pathSpecOf } from "../path-spec.ts";
import type { InvocationRecorder } from "../recorder.ts";
import { isAmong } from "../tables.ts";
import type { Staging } from "../types.ts";
import { pathsExcludedBy, pathsOfPathspecs } from "./git-pathspecs.ts";

/** Records which of the worktree's files `git add` or `git commit` takes in. */
export function recordStaging(recorder: InvocationRecorder, subcommand: string, args: Arguments): void {
  const takes = kindsStagedBy(subcommand, args);
  if (!takes) return;
  recorder.reader.reading.stagings.push({
    directory: recorder.cwd,
    paths: pathsOfPathspecs(recorder, args.operands).map(pathSpecOf),
    excluded: pathsExcludedBy(recorder, args.operands).map(pathSpecOf),
    takes,
    by: recorder.invocation,
  });
}

function kindsStagedBy(subcommand: string, args: Arguments): Staging["takes"] | undefined {
  if (subcommand === "commit") return args.has("-a --all") || args.operands.length > 0 ? "tracked" : undefined;
  if (!isAmong(subcommand, "add stage") || args.isOn("-n --dry-run")) return undefined;
  if (args.has("-u --update --renormalize")) return "tracked";
  return args.has("-f --force") ? "all" : "unignored";
}
