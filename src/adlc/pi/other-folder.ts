import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { packagesIn } from "../../git/packages.ts";
import { findRepository } from "../../git/repository.ts";
import type { FolderGuard, Refusal, Watch } from "../../host/stage.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { isJobTool } from "../../host/tool-owner.ts";
import type { PathEffect } from "../../shell/types.ts";
import { isGated } from "../handoff/gate.ts";
import { Enforcer } from "../rails/enforcer.ts";
import type { ActiveTicket } from "../rails/rules.ts";
import { adlcDirectory, locateRoot } from "../root.ts";
import { type Activation, type ActivationTracker, trackActivation } from "../tickets/active.ts";
import { closedReason } from "./instructions.ts";
import { Reporter } from "./reporter.ts";

/** Holds one ticket's rails in another folder of the workspace. */
class FolderRails implements FolderGuard {
  readonly #folder: string;
  readonly #ctx: ExtensionContext;
  readonly #activation: () => Activation | undefined;
  readonly #enforcer: Enforcer;
  readonly #reporter: Reporter;

  constructor(
    folder: string,
    ctx: ExtensionContext,
    name: string,
    activation: () => Activation | undefined,
    reporter: Reporter,
  ) {
    this.#folder = folder;
    this.#ctx = ctx;
    this.#activation = activation;
    this.#enforcer = new Enforcer(ctx, `${name} ticket in ${folder}`);
    this.#reporter = reporter;
  }

  async catchUp(ctx: ExtensionContext): Promise<void> {
    if (this.#enforcer.isInDoubt) this.#reporter.tell(ctx, await this.#enforcer.catchUp());
  }

  async check(call: ToolCall): Promise<Refusal> {
    const activation = this.#activationFor(call);
    if (activation?.state === "error") return `In ${this.#folder}: ${closedReason(activation.error)}`;
    if (activation?.state !== "active") return undefined;
    this.#reporter.tell(call.ctx, await this.#enforcer.recover(activation.root));
    const objection = await this.#enforcer.check(this.#withoutRemovalOfFolder(call), activation);
    return objection && this.#reporter.refuse(call.ctx, objection);
  }

  async watch(call: ToolCall): Promise<Watch | undefined> {
    const activation = this.#activationFor(call);
    const checkChanges = activation?.state === "active" && (await this.#enforcer.watch(call, activation));
    if (!checkChanges) return undefined;
    return {
      end: async () => {
        const isLetGo = this.#removesFolder(call) && !existsSync(this.#folder);
        const reports = await checkChanges({ isApproved: isLetGo });
        if (isLetGo) return undefined;
        this.#reporter.tell(call.ctx, reports);
        return reports.some(({ isError }) => isError) ? "failed" : undefined;
      },
    };
  }

  async close(isQuitting: boolean): Promise<void> {
    if (isQuitting && !this.#ctx.hasUI) await this.catchUp(this.#ctx);
    if (isQuitting || !this.#enforcer.isInDoubt) await this.#enforcer.dispose();
    await this.#reporter.flush();
  }

  #activationFor(call: ToolCall): Activation | undefined {
    const answersToTickets = isGated(call.tool) && !call.tool.startsWith("adlc_") && !isJobTool(call);
    const asksToRemoveFolder = this.#removesFolder(call) && call.decision?.verdict === "ask";
    return answersToTickets && !asksToRemoveFolder ? this.#activation() : undefined;
  }

  /** A worktree that has served its purpose may go, rails and all, if the user agrees or the agent made it. */
  #removesFolder({ reading }: ToolCall): boolean {
    return reading?.effects.some(this.#isRemovalOfFolder) ?? false;
  }

  #withoutRemovalOfFolder(call: ToolCall): ToolCall {
    const { reading } = call;
    if (!reading || !this.#removesFolder(call)) return call;
    return {
      ...call,
      reading: { ...reading, effects: reading.effects.filter((one) => !this.#isRemovalOfFolder(one)) },
    };
  }

  readonly #isRemovalOfFolder = ({ action, path }: PathEffect): boolean =>
    action === "remove" && path.text === this.#folder;
}

/** In another worktree the session's ticket holds, and in any folder the ticket that is active there. */
export function guardRails(folder: string, pi: ExtensionAPI, ctx: ExtensionContext): FolderGuard[] {
  const ofSession = trackActivation(ctx.cwd);
  // The variables that name a ticket or a store speak of the session's repository.
  const ofFolder = trackActivation(folder, {});
  const atStart = ofFolder.current();
  if (atStart.state === "error") throw atStart.error;
  const carried = carryOver(ofSession, ctx.cwd, folder);
  const own = (): Activation | undefined => {
    const activation = ofFolder.current();
    const held = [ofSession.current(), carried()].filter((other) => other?.root === activation.root);
    const isHeldAlready = held.some((other) => other?.state === "active" && isSameTicket(other, activation));
    return isHeldAlready ? undefined : activation;
  };
  return [
    new FolderRails(folder, ctx, "the session's", carried, new Reporter(pi, () => ofSession.current())),
    new FolderRails(folder, ctx, "its own", own, new Reporter(pi, () => ofFolder.current())),
  ];
}

/** Around the package that Pi started in, each other package may have tickets of its own. */
export async function guardPackages(folder: string, pi: ExtensionAPI, ctx: ExtensionContext): Promise<FolderGuard[]> {
  const start = resolveExisting(ctx.cwd);
  const packages = findRepository(start)?.root === folder ? await packagesIn(folder) : [];
  const held = locateRoot(start).root;
  return packages
    .filter((root) => root !== held && existsSync(adlcDirectory(root)))
    .flatMap((root) => {
      const tracker = trackActivation(root, {});
      const current = () => tracker.current();
      const atStart = current();
      if (atStart.root !== root) return [];
      if (atStart.state === "error") throw atStart.error;
      return new FolderRails(folder, ctx, `${root}'s`, current, new Reporter(pi, current));
    });
}

const isSameTicket = ({ ticket }: ActiveTicket, other: Activation): boolean =>
  other.state === "active" && JSON.stringify(other.ticket) === JSON.stringify(ticket);

/** The session's ticket as it applies in another worktree of its repository: the same object while that is unchanged. */
function carryOver(ofSession: ActivationTracker, cwd: string, folder: string): () => ActiveTicket | undefined {
  const [here, there] = [findRepository(cwd), findRepository(folder)];
  if (!here || there?.commonDir !== here.commonDir || there.root === here.root) return () => undefined;
  const move = (path: string): string =>
    isWithin(here.root, path) ? join(there.root, relative(here.root, path)) : path;
  const carried = new WeakMap<ActiveTicket, ActiveTicket>();
  return () => {
    const active = ofSession.current();
    if (active.state !== "active" || !isWithin(here.root, active.root)) return undefined;
    const store = { ...active.store, path: move(active.store.path) };
    return carried.getOrInsertComputed(active, () => ({ ...active, root: move(active.root), store }));
  };
}
