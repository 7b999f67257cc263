import { homedir } from "node:os";
import { resolveExisting } from "../../common/files.ts";
import { visibleLine } from "../../common/text.ts";
import { jobsOf, noticesOf } from "../../host/session.ts";
import type { Refusal, Watch } from "../../host/stage.ts";
import type { ToolCall } from "../../host/tool-call.ts";
import { providerVariables } from "../../sandbox/environment.ts";
import { Masker } from "../../secrets/masker.ts";
import { Watcher } from "../../snapshot/watcher.ts";
import type { Gate } from "../gate.ts";
import { approvedAmong } from "./approved.ts";
import { CommittedText } from "./committed.ts";
import { writtenByModel } from "./model-text.ts";
import { putValuesBack } from "./put-back.ts";
import { refuseMaskOverValue } from "./written-masks.ts";

/** Where the kernel cannot report changes, so many folders from the top are looked at for every output. */
const NEAREST_FOLDERS = 64;
/** The others are looked at after a call that may write, and otherwise this often. */
const FULL_LOOK_EVERY_MS = 1000;
const INSTALLED_PACKAGE = /\/(?:node_modules|site-packages)\//;

/** The steps of the stage that masks secrets, in their order. */
export class SecretsSteps {
  readonly #ctx: Gate["ctx"];
  readonly #workspace: string;
  readonly #otherFolders = new Set<string>();
  readonly #masker: Masker;
  readonly #committed: CommittedText;
  readonly #watcher: Watcher;
  #lastFullLook = Date.now();
  /** Since the last call, while a job is alive. */
  #ofJobs: Watch | undefined;

  constructor({ folders, memory, ctx }: Gate) {
    this.#ctx = ctx;
    this.#workspace = resolveExisting(folders.workspace);
    memory.secrets ??= {
      masker: new Masker(this.#workspace, resolveExisting(homedir())),
      committed: new CommittedText(this.#workspace),
    };
    this.#masker = memory.secrets.masker;
    this.#masker.learnEnvironment(process.env, providerVariables(folders.agentDir));
    this.#committed = memory.secrets.committed;
    this.#watcher = new Watcher(this.#workspace);
    this.#masker.files.follow(this.#watcher);
  }

  /** For a folder that joins the workspace. */
  addFolder(folder: string): void {
    this.#otherFolders.add(folder);
    this.#masker.files.addFolder(folder);
  }

  check(call: ToolCall): Refusal {
    // The call may print a file and then remove it.
    this.#masker.files.refresh(NEAREST_FOLDERS);
    return refuseMaskOverValue(call, this.#masker);
  }

  /** Reading a command is a guess, so a mask that gets past `check` is taken out again. */
  watch(call: ToolCall): Watch | undefined {
    if (!call.reading && !mayWrite(call)) return undefined;
    const watch = this.#watchFiles(call);
    return { end: () => watch.end().finally(() => this.#watchJobs()) };
  }

  /** The same for what jobs have written since the last call. */
  async catchUp(): Promise<void> {
    const watch = this.#ofJobs;
    if (!watch) return;
    await watch.end();
    this.#watchJobs();
  }

  #watchJobs(): void {
    const ctx = this.#ctx;
    this.#ofJobs = jobsOf(ctx)?.runningForModel().length ? this.#watchFiles({ ctx }) : undefined;
  }

  #watchFiles(call: Pick<ToolCall, "ctx">): Watch {
    const before = new Map(this.#masker.files.texts);
    const end = async (): Promise<"failed" | undefined> => {
      const notices = putValuesBack(before, this.#masker, [this.#workspace, ...this.#otherFolders]);
      for (const notice of notices) noticesOf(call.ctx).tell(notice, { kind: "put-back", text: notice, points: [] });
      return notices.length > 0 ? "failed" : undefined;
    };
    return { end };
  }

  async mask<Data>(data: Data, call: ToolCall | undefined): Promise<Data> {
    // What a file tool writes is the model's own text.
    const mayHaveMadeSecrets = call !== undefined && call.path === undefined && mayWrite(call);
    this.#lookAtFiles({ mayHaveChanged: mayHaveMadeSecrets });
    const masked = await this.#masker.mask(data, async (values) => {
      const shown = new Set([...writtenByModel(values, this.#ctx), ...(call ? this.#shownBy(call, values) : [])]);
      return shown.union(await this.#committed.among(values.difference(shown)));
    });
    for (const name of masked.names) call?.masked.add(name);
    return masked.data;
  }

  maskInput(pieces: string[]): Promise<string[]> {
    for (const piece of pieces) this.#masker.learnEnvLines(piece);
    return this.mask(pieces, undefined);
  }

  maskAtOnce<Data>(data: Data): Data {
    this.#lookAtFiles({ mayHaveChanged: false });
    return this.#masker.maskAtOnce(data);
  }

  close(): void {
    this.#watcher.close();
  }

  #shownBy(call: ToolCall, values: ReadonlySet<string>): string[] {
    const approved = approvedAmong(values, call, this.#masker);
    if (!readsInstalledPackage(call)) return approved;
    // The keys in a package's tests and docs are published, and no shape tells them from real ones.
    return [...approved, ...values.values().filter((value) => !this.#masker.isKnown(value))];
  }

  #lookAtFiles({ mayHaveChanged }: { mayHaveChanged: boolean }): void {
    const isFull = mayHaveChanged || Date.now() - this.#lastFullLook > FULL_LOOK_EVERY_MS;
    this.#masker.files.refresh(isFull ? undefined : NEAREST_FOLDERS);
    if (isFull) this.#lastFullLook = Date.now();
    for (const gap of this.#masker.files.gaps) {
      noticesOf(this.#ctx).warnUserOnce(`Automode: ${visibleLine(gap)}, so its values are not masked by name.`);
    }
  }
}

const mayWrite = ({ decision }: ToolCall): boolean => decision?.canWrite ?? true;

function readsInstalledPackage({ tool, path, reading, decision }: ToolCall): boolean {
  if (!decision || decision.unread || decision.secret) return false;
  if (!reading) return tool === "read" && path !== undefined && INSTALLED_PACKAGE.test(resolveExisting(path));
  const isInPackage = ({ path }: (typeof reading.effects)[number]): boolean =>
    path.kind === "literal" && INSTALLED_PACKAGE.test(resolveExisting(path.text));
  const readers = new Set(reading.effects.map(({ by }) => by));
  return reading.effects.every(isInPackage) && reading.invocations.every((by) => readers.has(by) || by.input);
}
