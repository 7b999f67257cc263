import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "../common/process-wide.ts";
import { messageOf } from "../common/text.ts";
import { ownWorkOf, setOwnWork } from "../host/own-work.ts";
import { jobsOf, journalOf, noticesOf } from "../host/session.ts";
import type { AddStage, FolderGuard, Watch } from "../host/stage.ts";
import { setStatusPart } from "../host/status-line.ts";
import { consentOf, type ToolCall } from "../host/tool-call.ts";
import type { Places } from "../sandbox/places.ts";
import type { Invocation } from "../shell/types.ts";
import type { Point } from "../snapshot/journal.ts";
import type { OwnWorkInFolders } from "./own-work/folders.ts";
import type { Undo, Unguarded } from "./undo.ts";

/** Long enough for Pi to have drawn its first frame. */
const LOAD_DELAY_MS = 200;
const PROGRESS_INTERVAL_MS = 150;

/** The paths that the user has agreed to go without. The session manager outlasts /reload, and not /new. */
const acceptedBySession = processWide("undo-accepted", () => new WeakMap<object, Set<string>>());

interface UndoOptions {
  /** The session's directory by default. */
  workspace: string | undefined;
  /** Without it, nothing is written before the first call that may write. */
  savesAhead: boolean;
}

/** Wires undo to Pi. Returns the way to say what to save, or with `undefined` to stop. */
export function addUndo(
  pi: ExtensionAPI,
  addStage: AddStage,
  options: UndoOptions,
): (places: Places | undefined) => void {
  let places: Places | undefined;
  let opened: Promise<Undo> | undefined;
  const ofOtherFolders = new Set<Undo>();
  let timer: NodeJS.Timeout | undefined;

  /** Undo's code is loaded on first use, to keep Pi's start short. */
  function open(): Promise<Undo> | undefined {
    const within = places;
    if (within) opened ??= import("./undo.ts").then(({ Undo }) => Undo.open(within));
    return opened;
  }

  function follow(now: Places | undefined): void {
    places = now;
    if (now) {
      // A failure comes up again at the first call.
      if (options.savesAhead) timer ??= setTimeout(() => open()?.catch(() => {}), LOAD_DELAY_MS).unref();
      return;
    }
    clearTimeout(timer);
    opened?.then((undo) => undo.close()).catch(() => {});
    timer = undefined;
    opened = undefined;
  }

  addStage("undo", {
    isActive: () => places !== undefined,
    async catchUp(ctx, moment) {
      const startsSaving = moment === "call" && options.savesAhead;
      // After /reload, the first call is judged by the record, which needs a tracker.
      const undo = await (startsSaving || ownWorkOf(ctx) ? open() : opened);
      if (!undo) return;
      if (startsSaving) undo.startSaving();
      setOwnWork(ctx, undo.attach(ownWorkRecordOf(ctx)));
      if (moment === "prompt") undo.sweepSoon();
      await catchUp(undo, ctx);
    },
    async check(call) {
      const undo = mayDestroy(call) ? await open() : undefined;
      if (undo) await checkGuarded(undo, call);
      return undefined;
    },
    async watch(call) {
      const undo = mayWrite(call) ? await open() : undefined;
      return undo && watch(undo, call);
    },
    async guardFolder(folder, ctx) {
      const first = await open();
      if (!first || !places) throw new Error("undo is not running");
      return guardFolder({ ...places, workspace: folder }, first.root ?? places.workspace, ofOtherFolders, ctx);
    },
  });
  pi.on("session_shutdown", async (_event, ctx) => {
    const undo = await opened?.catch(() => undefined);
    await undo?.saveLastTree();
    if (undo) record(undo, ctx);
    follow(undefined);
  });
  pi.registerCommand("undo", {
    description: "Bring back work that a command destroyed: choose a point, or give its id or `last`",
    async handler(words, ctx) {
      const { runUndoCommand } = await import("./command.ts");
      const undos = [(await opened) ?? [], ...ofOtherFolders].flat();
      await runUndoCommand(words, { workspace: options.workspace ?? ctx.cwd, undos }, ctx);
    },
  });
  return follow;
}

/** Saves one of the workspace's other folders, unless it is saved with the workspace, whose top is `firstRoot`. */
async function guardFolder(
  places: Places,
  firstRoot: string,
  all: Set<Undo>,
  ctx: ExtensionContext,
): Promise<FolderGuard[]> {
  const [{ Undo }, { linkToWorkspace }] = await Promise.all([import("./undo.ts"), import("./other-folders.ts")]);
  const undo = await Undo.open(places);
  const unguarded = await showingProgress(undo, ctx, undo.findUnguarded(new Set()));
  const savesNothing = unguarded?.paths.length === 0;
  if (savesNothing || undo.root === firstRoot) {
    undo.close();
    if (savesNothing) throw new Error(unguarded.cause);
    return [];
  }
  all.add(undo);
  const ownWork = undo.attach(ownWorkRecordOf(ctx));
  setOwnWork(ctx, ownWork);
  undo.isOtherFolder = true;
  let linked: Point["archive"] | undefined;
  const link = (point: Point): void => {
    if (point.archive !== linked) linkToWorkspace(firstRoot, point);
    linked = point.archive;
  };
  const guard: FolderGuard = {
    async catchUp(now, moment) {
      if (moment === "prompt") undo.sweepSoon();
      await catchUp(undo, now);
    },
    check: async (call) => void (mayDestroy(call) && (await checkGuarded(undo, call))),
    watch: (call) => (mayWrite(call) ? watch(undo, call, link) : undefined),
    async close() {
      all.delete(undo);
      await undo.saveLastTree();
      record(undo, ctx);
      if (undo.root !== undefined) ownWork.stopFollowing(undo.root);
      undo.close();
    },
  };
  return [guard];
}

async function catchUp(undo: Undo, ctx: ExtensionContext): Promise<void> {
  const losses = undo.catchUp(hasJobs(ctx));
  tell(undo, ctx, await (undo.watchesJobs ? showingProgress(undo, ctx, losses) : losses));
}

/** Every command counts, since one that is read as harmless may have been misread. */
const mayWrite = ({ tool, decision }: ToolCall): boolean => tool === "bash" || Boolean(decision?.canWrite);

const mayDestroy = ({ decision }: ToolCall): boolean => Boolean(decision?.unread || decision?.destroys.length);

async function checkGuarded(undo: Undo, call: ToolCall): Promise<void> {
  const accepted = acceptedIn(call.ctx);
  if (call.decision?.unread) askOnce(await showingProgress(undo, call.ctx, undo.findUnguarded(accepted)), call);
  askOnce(await undo.findOnlyLinked(call, accepted), call);
}

function askOnce(unguarded: Unguarded | undefined, call: ToolCall): void {
  if (!unguarded) return;
  const accepted = acceptedIn(call.ctx);
  call.unguarded.push(unguarded.reason);
  void call.ended.then(() => {
    if (consentOf(call)?.by === "person") for (const path of unguarded.paths) accepted.add(path);
  });
}

function acceptedIn(ctx: ExtensionContext): Set<string> {
  return acceptedBySession.getOrInsertComputed(ctx.sessionManager, () => new Set());
}

async function watch(undo: Undo, call: ToolCall, onPoint?: (point: Point) => void): Promise<Watch | undefined> {
  const { tool, subject, decision, ctx } = call;
  if (!decision) return undefined;
  try {
    const saved = await showingProgress(undo, ctx, undo.begin({ tool, subject, decision, mayLink: mayLink(call) }));
    onPoint?.(saved.point);
    record(undo, ctx);
    const ownWork = undo.attach(ownWorkRecordOf(ctx));
    setOwnWork(ctx, ownWork);
    const noteOwnWork = undo.root === undefined ? undefined : await ownWork.watch(undo.root, call, saved.mark);
    const noteElsewhere = undo.isOtherFolder ? undefined : ownWork.watchElsewhere(call);
    const findLosses = async (): Promise<string[]> => {
      noteElsewhere?.();
      // What cannot be compared is not the agent's, and `finish` tells of the failure.
      await noteOwnWork?.().catch(() => {});
      return undo.finish(saved, hasJobs(ctx));
    };
    return { end: async () => void tell(undo, ctx, await showingProgress(undo, ctx, findLosses())) };
  } catch (error) {
    // What was read in full, or approved with the lack in view, does not depend on a point.
    const dependsOnPoint = decision.unread && call.unguarded.length === 0 && consentOf(call)?.by !== "person";
    if (!dependsOnPoint) return undefined;
    throw new Error(`Uncommitted work could not be saved for /undo, so the call did not run: ${messageOf(error)}.`);
  }
}

const ownWorkRecordOf = (ctx: ExtensionContext) => ownWorkOf(ctx) as OwnWorkInFolders | undefined;

function mayLink({ reading }: ToolCall): boolean {
  const isLinkFlag = (word: string): boolean => /^-[a-zA-Z]*l|^--l/.test(word);
  const links = ({ program, argv }: Invocation): boolean =>
    program === "ln" || program === "link" || (program === "cp" && argv.some(isLinkFlag));
  return reading?.invocations.some(links) ?? false;
}

/** A save that is over at once shows nothing. */
async function showingProgress<Result>(undo: Undo, ctx: ExtensionContext, save: Promise<Result>): Promise<Result> {
  let isShown = false;
  const timer = setInterval(() => {
    isShown = true;
    setStatusPart(ctx, "undo", `Saving for /undo: ${undo.progress ?? "starting"}`);
  }, PROGRESS_INTERVAL_MS);
  try {
    return await save;
  } finally {
    clearInterval(timer);
    if (isShown) setStatusPart(ctx, "undo", undefined);
  }
}

const hasJobs = (ctx: ExtensionContext): boolean => (jobsOf(ctx)?.running().length ?? 0) > 0;

function tell(undo: Undo, ctx: ExtensionContext, losses: string[]): void {
  record(undo, ctx);
  for (const loss of losses) noticesOf(ctx).tell(loss);
}

function record(undo: Undo, ctx: ExtensionContext): void {
  for (const event of undo.takeEvents()) journalOf(ctx)?.note(event);
}
