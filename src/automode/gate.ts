import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { errorCode } from "../common/files.ts";
import { processWide } from "../common/process-wide.ts";
import { messageOf, visibleLine } from "../common/text.ts";
import { type Dialogs, dialogsOf } from "../host/dialogs.ts";
import type { Journal } from "../host/journal/journal.ts";
import type { Notices } from "../host/notices.ts";
import { isBashSupervised, jobsOf, journalOf, noticesOf, pipelineOf } from "../host/session.ts";
import type { NetworkState } from "../policy/types.ts";
import { capabilities } from "../supervisor/capabilities.ts";
import type { DecisionLog, NewEntry } from "./log.ts";
import { networkState } from "./network/state.ts";
import type { GateFolders } from "./places.ts";
import { memoryOf, type SessionMemory } from "./session-memory.ts";
import { type Configuration, SettingsStore } from "./settings/store.ts";
import { showStatus } from "./status.ts";

/** If no gate has taken over by then, none will: /reload has left Automode out. */
const LONGEST_HANDOVER_MS = 30_000;

/** For each gate that /reload or /new has closed, the way to hand it the next. */
const closedGates = processWide("automode-closed-gates", () => new Set<(next: Gate) => void>());

/** Automode's state in one Pi session. */
export class Gate {
  readonly ctx: ExtensionContext;
  readonly folders: GateFolders;
  readonly store: SettingsStore;
  readonly memory: SessionMemory;
  readonly dialogs: Dialogs;
  /** Copied, since a context throws once its session is replaced. */
  readonly hasUI: boolean;
  isClosed = false;
  /** It is closed, and no gate will take its place. */
  hasEnded = false;
  /** Once it is closed, this resolves when another gate has taken its place or it has ended. */
  replaced = Promise.resolve();
  /** As of the last `refresh`. */
  configuration: Configuration | undefined;
  readonly #fence = capabilities().fence;
  readonly notices: Notices;
  readonly journal: Journal | undefined;
  #log: DecisionLog | undefined;
  #next: Gate | undefined;
  readonly #onChange: (now: Configuration) => void;

  constructor(ctx: ExtensionContext, folders: GateFolders, onChange: (now: Configuration) => void) {
    this.ctx = ctx;
    this.folders = folders;
    this.store = new SettingsStore(folders);
    this.memory = memoryOf(ctx);
    this.dialogs = dialogsOf(ctx);
    this.hasUI = ctx.hasUI;
    this.notices = noticesOf(ctx);
    this.journal = journalOf(ctx);
    this.#onChange = onChange;
    for (const handOver of closedGates) handOver(this);
  }

  /** Jobs outlive their gate, and put their questions to the one that follows it. */
  newest(): Gate {
    return this.#next?.newest() ?? this;
  }

  close(isQuitting: boolean): void {
    this.isClosed = true;
    this.hasEnded = isQuitting;
    this.dialogs.cancelAll();
    if (isQuitting) return;
    this.replaced = new Promise((resolve) => {
      const handOver = (next?: Gate): void => {
        clearTimeout(timer);
        closedGates.delete(handOver);
        this.#next = next;
        this.hasEnded = next === undefined;
        resolve();
      };
      const timer = setTimeout(handOver, LONGEST_HANDOVER_MS).unref();
      closedGates.add(handOver);
    });
  }

  /** The settings as they are now. A change takes effect here. */
  refresh({ announcesHalt = true } = {}): Configuration {
    const now = this.store.current();
    if (now === this.configuration) return now;
    this.configuration = now;
    if (now.state === "off") this.dialogs.cancelOwn();
    pipelineOf(this.ctx).setEnforcing("policy", now.state !== "off");
    if (now.state !== "halted") jobsOf(this.ctx)?.setLimits(now.settings.limits);
    this.#onChange(now);
    if (now.state !== "halted") {
      for (const warning of now.warnings) this.warnOnce(warning);
    } else if (announcesHalt) {
      this.notices.tellUser(haltedMessage(now.error), "error");
    }
    this.showStatus(now);
    return now;
  }

  hasFence(): boolean {
    return this.whyUnfenced() === undefined;
  }

  /** Why commands cannot be fenced, if they cannot. */
  whyUnfenced(): string | undefined {
    if (!this.#fence.available) return this.#fence.reason;
    return isBashSupervised(this.ctx) ? undefined : "another extension provides bash";
  }

  network(now = this.store.current()): NetworkState {
    if (now.state === "halted") return "missing";
    return networkState(now, this.hasFence(), this.memory.withoutLimit === "session");
  }

  showStatus(now = this.refresh()): void {
    showStatus(this.ctx, now.state, now.state === "on" ? this.#lack(now) : undefined, this.memory.counts);
  }

  #lack(now: Configuration): "no fence" | "no network limit" | undefined {
    if (!this.hasFence()) return "no fence";
    return this.network(now) === "limited" ? undefined : "no network limit";
  }

  /** Adds to the decision log. It never rejects. */
  async log(entry: NewEntry, now = this.store.current()): Promise<void> {
    if (now.state !== "on") return;
    // Loaded with the first call, to keep Pi's start short.
    const { DecisionLog } = await import("./log.ts");
    this.#log ??= new DecisionLog(this.folders.agentDir);
    const log = this.#log;
    try {
      // A call that is blocked at once has not had the secret files read.
      if (entry.outcome === "blocked") await this.journal?.host?.masking.ofRecord("");
      await log.append(entry, now.settings, this.memory.secrets?.masker);
    } catch (error) {
      this.warnOnce(`${log.path} cannot be written (${errorCode(error) ?? messageOf(error)}).`);
    }
  }

  warnOnce(warning: string): void {
    this.notices.warnUserOnce(`Automode: ${visibleLine(warning)}`);
  }
}

export const haltedMessage = (error: string): string =>
  `Automode is halted, and every call is refused until its settings are mended. ${visibleLine(error)}.`;
