import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveExisting } from "../../common/files.ts";
import { processWide } from "../../common/process-wide.ts";
import { messageOf, visibleLine } from "../../common/text.ts";
import { putBackUnasked } from "../../host/dialogs/away.ts";
import { dialogsOf } from "../../host/dialogs.ts";
import { agentsJobs } from "../../host/jobs.ts";
import type { Notices } from "../../host/notices.ts";
import { jobsOf, noticesOf } from "../../host/session.ts";
import type { ParsedCall } from "../../host/tool-call.ts";
import { isReadOnly } from "../../shell/summary.ts";
import { statsOf } from "../../snapshot/entry.ts";
import { hasOtherLinks } from "../../snapshot/originals.ts";
import { describeMarkers, HOW_TO_DECLARE } from "./after-shell.ts";
import { checkPath, markersAddedBy } from "./check-files.ts";
import { checkCommand } from "./check-shell.ts";
import { Guard } from "./guard.ts";
import { recoverRails } from "./recover.ts";
import { type AskWhose, listNames, type Report, refusal, uncheckedReport } from "./report.ts";
import { type ActiveTicket, Rules } from "./rules.ts";
import { pathsNamedBy } from "./tool-call.ts";

const KEEP = "It is mine: keep it";
const PUT_BACK = "It is not mine: put it back (a copy is kept)";

/** A guard lasts as long as the jobs that it watches, through /reload and /new. */
const guards = processWide("adlc.guards", () => new WeakMap<object, Guard>());
/** For each set of jobs, the keys of the guards in other folders. */
const otherKeys = processWide("adlc.other-guards", () => new WeakMap<object, Map<string, object>>());
const allRules = new WeakMap<ActiveTicket, Rules>();

export function rulesOf(active: ActiveTicket): Rules {
  return allRules.getOrInsertComputed(active, () => new Rules(active));
}

/** With `isApproved`, no frozen file is put back. */
type JudgeChanges = (how?: { isApproved?: boolean }) => Promise<Report[]>;

/** Judges one session's calls before and after they run. */
export class Enforcer {
  readonly #ctx: ExtensionContext;
  /** Finds this session's guard in `guards`. */
  readonly #key: object;
  readonly #notices: Notices;
  #recovery: Promise<Report[]> | undefined;

  /** `name` sets the enforcer of another folder apart from the session's own. */
  constructor(ctx: ExtensionContext, name?: string) {
    this.#ctx = ctx;
    const owner = jobsOf(ctx) ?? this;
    this.#key = name === undefined ? owner : keyOf(owner, name);
    this.#notices = noticesOf(ctx);
  }

  /** While a call runs, the pointer and the store may be showing what it did to them. */
  get isInCall(): boolean {
    return guards.get(this.#key)?.isInCall ?? false;
  }

  get isInDoubt(): boolean {
    return guards.get(this.#key)?.isInDoubt ?? false;
  }

  async catchUp(): Promise<Report[]> {
    return (await guards.get(this.#key)?.catchUp(this.#askWhose)) ?? [];
  }

  /** Once a session, looks for what a killed Pi left. Every caller waits for that, and the first gets the reports. */
  async recover(root: string): Promise<Report[]> {
    this.#recovery ??= recoverRails(root, this.#askWhose);
    return (await this.#recovery).splice(0);
  }

  /** Takes the baseline ahead of the first call that needs it. That call tries again after a failure. */
  prepare(active: ActiveTicket): void {
    this.#guardOf(active).frozenFiles(rulesOf(active)).catch(this.#warn);
  }

  /** The refusal of a call that can write, if there is one. */
  async check(call: ParsedCall, active: ActiveTicket): Promise<Report | undefined> {
    const rules = rulesOf(active);
    const { tool, reading } = call;
    const frozenFiles = (): Promise<ReadonlySet<string>> => this.#guardOf(active).frozenFiles(rules);
    if (!reading) return objectToTool(call, rules, frozenFiles);
    if (isReadOnly(reading)) return undefined;
    const arrivingFrom = (source: string): Promise<Set<string>> => this.#guardOf(active).arrivingFrom(source);
    const reason = await checkCommand(reading, rules, await frozenFiles(), arrivingFrom);
    return reason ? refusal("shell-deny", reason, { tool }) : undefined;
  }

  /**
   * Takes the "before" of a call, and returns the way to judge what has changed since. A command that only seems to
   * read is watched too, since it may have been misread.
   */
  async watch(call: ParsedCall, active: ActiveTicket): Promise<JudgeChanges | undefined> {
    const { tool, subject, reading } = call;
    // These write one known file, which only a hard link can make a rail.
    const writesOneFile = (tool === "write" || tool === "edit") && !isHardLinked(subject);
    if (writesOneFile) return undefined;
    const guard = this.#guardOf(active);
    const guarded = await guard.begin(rulesOf(active), reading ? subject.slice(0, 1000) : tool, reading);
    return ({ isApproved = false } = {}) =>
      guard.end(Object.assign(guarded, { isApproved })).catch((error) => [uncheckedReport(error)]);
  }

  async dispose(): Promise<void> {
    const guard = guards.get(this.#key);
    guards.delete(this.#key);
    await guard?.dispose().catch(this.#warn);
  }

  #guardOf({ root }: ActiveTicket): Guard {
    const existing = guards.get(this.#key);
    if (existing?.root === root) return existing;
    existing?.dispose().catch(this.#warn);
    const guard = new Guard(root, agentsJobs(jobsOf(this.#ctx)));
    guards.set(this.#key, guard);
    return guard;
  }

  readonly #warn = (error: unknown): void => {
    this.#notices.warnUserOnce(`ADLC could not look at the rails: ${visibleLine(messageOf(error), 400)}`);
  };

  readonly #askWhose: AskWhose = (circumstance, names) => askWhoseChange(this.#ctx, circumstance, names);
}

/** Resolves to true if the operator says that the change is theirs. */
export async function askWhoseChange(ctx: ExtensionContext, circumstance: string, names: string[]): Promise<boolean> {
  const question = `Frozen files have changed ${circumstance}: ${listNames(names)}. Whose change is it?`;
  if (!ctx.hasUI) return false;
  const turn = { raisedByAgent: putBackUnasked(listNames(names)) };
  const answer = await dialogsOf(ctx).inTurn(turn, (dialog) => dialog.select(question, [PUT_BACK, KEEP]));
  return answer === KEEP;
}

function keyOf(owner: object, name: string): object {
  const keys = otherKeys.getOrInsertComputed(owner, () => new Map());
  return keys.getOrInsert(name, {});
}

async function objectToTool(
  call: ParsedCall,
  rules: Rules,
  frozenFiles: () => Promise<ReadonlySet<string>>,
): Promise<Report | undefined> {
  const { tool } = call;
  const isBuiltIn = tool === "write" || tool === "edit";
  const paths = pathsNamedBy(call);
  if (isBuiltIn && paths.length === 0) return refusal("rail-deny", "It names no path.", { tool });
  for (const path of paths) {
    const name = rules.nameOf(resolveExisting(path));
    const reason = await checkPath(path, rules, frozenFiles);
    if (reason && !isBuiltIn) return refusal("custom-tool-deny", reason, { tool });
    if (reason) return refusal("rail-deny", reason, { tool, path: name });
    const hits = isBuiltIn ? markersAddedBy(call, path, rules) : [];
    if (hits.length > 0) return refuseMarkers(tool, name, hits);
  }
  return undefined;
}

function refuseMarkers(tool: string, name: string, hits: ReturnType<typeof markersAddedBy>): Report {
  const added = listNames(describeMarkers(name, hits));
  const reason = `It adds undeclared suppression markers: ${added}. The file is as it was. ${HOW_TO_DECLARE}`;
  const markers = [...new Set(hits.map(({ marker }) => marker))];
  return refusal("suppression-revert", reason, { tool, path: name, markers, restored: true });
}

function isHardLinked(file: string): boolean {
  const stats = statsOf(file);
  return stats !== undefined && hasOtherLinks(file, stats);
}
