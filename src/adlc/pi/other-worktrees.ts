import { resolve } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { worktreesOf } from "../../git/listed-worktrees.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import type { FolderGuard, Refusal, Watch } from "../../host/stage.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { changesPath, isReadOnly } from "../../shell/summary.ts";
import { isGated } from "../handoff/gate.ts";
import { targetsOf } from "../rails/targets.ts";
import { pathsNamedBy } from "../rails/tool-call.ts";
import { guardRails } from "./other-folder.ts";

/**
 * Holds a call to the session's ticket, and to the one that is active there, in each other worktree that it reaches
 * into. The rest are left alone, since a person or another Pi may be at work in them.
 */
export class OtherWorktrees {
  readonly #pi: ExtensionAPI;
  readonly #repository: Repository | undefined;
  readonly #guards = new Map<string, FolderGuard[]>();

  constructor(pi: ExtensionAPI, cwd: string) {
    this.#pi = pi;
    this.#repository = findRepository(cwd);
  }

  async check(call: ToolCall): Promise<Refusal> {
    for (const guard of this.#guardsFor(call)) {
      const refusal = await guard.check?.(call);
      if (refusal !== undefined) return refusal;
    }
    return undefined;
  }

  async watch(call: ToolCall): Promise<Watch[]> {
    const watches: Watch[] = [];
    for (const guard of this.#guardsFor(call)) {
      const watch = await guard.watch?.(call);
      if (watch) watches.push(watch);
    }
    return watches;
  }

  /** Judges what jobs have done there. */
  async catchUp(ctx: ExtensionContext): Promise<void> {
    for (const [top, guards] of this.#guards) {
      if (findRepository(top)?.root !== top) this.#guards.delete(top);
      for (const guard of guards) await (this.#guards.has(top) ? guard.catchUp?.(ctx, "call") : guard.close(false));
    }
  }

  async close(isQuitting: boolean): Promise<void> {
    for (const guard of [...this.#guards.values()].flat()) await guard.close(isQuitting);
  }

  #guardsFor(call: ToolCall): FolderGuard[] {
    const mayWrite = isGated(call.tool) && !(call.reading && isReadOnly(call.reading));
    const tops = this.#repository && mayWrite ? worktreesOf(this.#repository) : [];
    if (tops.length < 2) return [];
    const innermostFirst = tops.toSorted((one, other) => other.length - one.length);
    const reached = new Set(placesOf(call).map((path) => innermostFirst.find((top) => isWithin(top, path))));
    return tops
      .filter((top) => reached.has(top) && top !== this.#repository?.root)
      .flatMap((top) => this.#guards.getOrInsertComputed(top, () => guardRails(top, this.#pi, call.ctx)));
  }
}

/** What a call changes, where its programs run, and what it names to a program that was not read. */
function placesOf(call: ToolCall): string[] {
  const { reading } = call;
  if (!reading) return pathsNamedBy(call).map(resolveExisting);
  // `git worktree` adds and removes whole worktrees, which changes no rail.
  const isWork = ({ program, argv }: { program: string; argv: readonly string[] }): boolean =>
    program !== "git" || !argv.includes("worktree");
  const changed = reading.effects
    .filter((effect) => changesPath(effect) && isWork(effect.by))
    .flatMap((effect) => targetsOf(reading, effect).map(({ text }) => text));
  const named = reading.invocations
    .filter(isWork)
    .flatMap(({ cwd, argv, unread }) => [cwd, ...(unread ? argv.map((word) => resolve(cwd, word)) : [])]);
  return [...changed, ...named.filter((path) => !path.includes("\0")).map(resolveExisting)];
}
