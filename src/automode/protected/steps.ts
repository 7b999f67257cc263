import { existsSync } from "node:fs";
import { isWithin } from "../../common/files.ts";
import { processWide } from "../../common/process-wide.ts";
import { messageOf } from "../../common/text.ts";
import { putBackUnasked } from "../../host/dialogs/away.ts";
import { agentsJobs, type Jobs } from "../../host/jobs.ts";
import { putBackIncident } from "../../host/journal/put-back.ts";
import { jobsOf, noticesOf } from "../../host/session.ts";
import type { FolderGuard, Watch } from "../../host/stage.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import type { Choose } from "../../protect/protector.ts";
import type { AskToKeep, Outcome } from "../../protect/types.ts";
import type { Gate } from "../gate.ts";
import { admittedCall } from "./admitted.ts";
import { describeBreaches, HOW_TO_ASK, KEEP, noticeOf, questionAbout, STOP_JOBS } from "./messages.ts";
import type { HooksRule } from "./rule.ts";
import { ProtectedWorkspace } from "./workspace.ts";

const LOOK_EVERY_MS = 500;

/** Those whose jobs outlive their Pi session, by workspace. */
const inTransit = processWide("automode.protected-workspaces", () => new Map<string, ProtectedWorkspace>());

/**
 * The steps of the "hooks" stage. Landlock cannot protect a path inside a writable folder, so hooks, git settings and
 * `.pi` are compared after every command, whatever its text seemed to say, and for as long as a job is alive.
 */
export class HooksSteps {
  readonly #gate: Gate;
  readonly #jobs: Jobs | undefined;
  /** Set if these are the steps for one of the workspace's other folders. */
  readonly #other: { folder: string; first: ProtectedWorkspace | undefined } | undefined;
  readonly #transitKey: string;
  #workspace: ProtectedWorkspace | undefined;
  #hasBaseline = false;
  #timer: NodeJS.Timeout | undefined;
  #isClosing = false;

  constructor(gate: Gate, other?: { folder: string; first: ProtectedWorkspace | undefined }) {
    this.#other = other;
    this.#transitKey = other ? `${gate.folders.workspace}\0${other.folder}` : gate.folders.workspace;
    this.#gate = gate;
    this.#jobs = jobsOf(gate.ctx);
    this.#workspace = inTransit.get(this.#transitKey);
    inTransit.delete(this.#transitKey);
    this.#lookAgainSoon();
  }

  /** Rejects if the folder's protected paths cannot be saved. */
  async guardFolder(folder: string): Promise<FolderGuard[]> {
    await this.#takeBaseline();
    const steps = new HooksSteps(this.#gate, { folder, first: this.#workspace });
    await steps.#takeBaseline().catch(async (error) => {
      await steps.close(true);
      throw error;
    });
    return [
      {
        catchUp: (_ctx, moment) => (moment === "call" ? steps.catchUp() : undefined),
        check: async (call) => void (await steps.check(call)),
        watch: (call) => steps.watch(call),
        close: (isQuitting) => steps.close(isQuitting),
      },
    ];
  }

  async catchUp(): Promise<void> {
    // What changes while Automode is Off is not ours to judge later.
    if (this.#gate.configuration?.state === "off") return this.#dispose();
    this.#tell(await this.#workspace?.protector.catchUp(this.#askToKeep));
  }

  async check(call: ToolCall): Promise<void> {
    if (!call.reading) return;
    try {
      await this.#takeBaseline();
    } catch (error) {
      this.#hasBaseline = false;
      const problem = `Git's hooks and .pi could not be saved, so a change to them could not be put back: ${messageOf(error)}`;
      if (call.decision?.unread) call.unguarded.push(problem);
      this.#gate.warnOnce(problem);
    }
  }

  async watch(call: ToolCall): Promise<Watch | undefined> {
    const protector = this.#workspace?.protector;
    if (!protector || !call.decision) return undefined;
    // Another tool's change is taken for the user's later, unless a job puts it in doubt.
    const needsWatch = call.reading ? this.#hasBaseline : protector.isInDoubt && call.decision.canWrite;
    if (!needsWatch) return undefined;
    // Undo's check comes after ours, and may have found one.
    if (this.#workspace?.hasUnprotectedRepositories) await this.#takeBaseline();
    const watched = admittedCall(call);
    await protector.begin(watched);
    return {
      end: async () => {
        // A folder that has gone as a whole is for /undo: putting back a part would get in the way.
        if (this.#other && !existsSync(this.#other.folder)) watched.isApproved = true;
        this.#tell(await protector.end(watched, this.#askToKeep));
        this.#lookAgainSoon();
        return undefined;
      },
    };
  }

  /** Nobody can be asked any more, and Pi may be about to load what `.pi` holds. */
  async close(isQuitting: boolean): Promise<void> {
    this.#isClosing = true;
    clearTimeout(this.#timer);
    await this.#catchUpOrWarn();
    const workspace = this.#workspace;
    if (workspace?.protector.isInDoubt && !isQuitting) inTransit.set(this.#transitKey, workspace);
    else await this.#dispose();
  }

  async #takeBaseline(): Promise<void> {
    const choose = this.#chooser();
    if (!choose) return;
    await this.#workspace?.protector.prepare(choose);
    this.#hasBaseline = true;
  }

  /** Undefined where there is nothing to protect. */
  #chooser(): Choose<HooksRule> | undefined {
    const { configuration, ctx } = this.#gate;
    if (configuration?.state !== "on") return undefined;
    const { places } = configuration;
    const folder = this.#other?.folder ?? places.workspace;
    // The fence does not let commands write to such a workspace at all.
    if (isWithin(folder, places.home)) return undefined;
    const workspace = this.#workspace ?? new ProtectedWorkspace(folder, agentsJobs(this.#jobs), this.#other?.first);
    this.#workspace = workspace;
    return (current) => workspace.choose(current, places, ctx.sessionManager.getSessionDir());
  }

  #lookAgainSoon(): void {
    if (this.#timer || this.#isClosing || !this.#workspace?.protector.needsLookingAgain) return;
    this.#timer = setTimeout(async () => {
      if (this.#gate.ctx.isIdle()) await this.#catchUpOrWarn();
      this.#timer = undefined;
      this.#lookAgainSoon();
    }, LOOK_EVERY_MS).unref();
  }

  async #catchUpOrWarn(): Promise<void> {
    try {
      await this.catchUp();
    } catch (error) {
      this.#gate.warnOnce(`hooks and .pi could not be compared: ${messageOf(error)}`);
    }
  }

  async #dispose(): Promise<void> {
    const workspace = this.#workspace;
    this.#workspace = undefined;
    await workspace?.dispose();
  }

  readonly #askToKeep: AskToKeep = async (breaches) => {
    const { ctx, dialogs, configuration } = this.#gate;
    if (!ctx.hasUI || this.#isClosing) return false;
    const jobs = this.#jobs?.runningForModel() ?? [];
    const { title, choices } = questionAbout(breaches, jobs);
    const timeoutMs = configuration?.state === "on" ? configuration.settings.approvalTimeoutMs : undefined;
    const turn = { timeoutMs, signal: ctx.signal, raisedByAgent: putBackUnasked(describeBreaches(breaches)) };
    const answer = await dialogs.inTurn(turn, (dialog) => dialog.select(title, choices));
    if (answer === STOP_JOBS) await Promise.all(jobs.map((job) => job.stop()));
    return answer === KEEP;
  };

  #tell(outcome: Outcome | undefined): void {
    if (!outcome) return;
    const notices = noticesOf(this.#gate.ctx);
    notices.tell(noticeOf(outcome), putBackIncident(describeBreaches(outcome.breaches), outcome.results));
    notices.tellModel(HOW_TO_ASK);
  }
}
