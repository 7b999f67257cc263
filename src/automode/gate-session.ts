import { jobsOf } from "../host/session.ts";
import type { Refusal } from "../host/stage.ts";
import type { FolderSteps } from "./folders/steps.ts";
import { type Gate, haltedMessage } from "./gate.ts";
import type { PolicySteps } from "./policy-steps.ts";
import type { HooksSteps } from "./protected/steps.ts";
import type { SettingsInForce } from "./settings/store.ts";

/** The gate and the steps of its stages, which are loaded with the first call, to keep Pi's start short. */
export class GateSession {
  readonly gate: Gate;
  steps: PolicySteps | undefined;
  hooks: HooksSteps | undefined;
  folders: FolderSteps | undefined;

  constructor(gate: Gate) {
    this.gate = gate;
  }

  async start({ announcesHalt }: { announcesHalt: boolean }): Promise<void> {
    this.gate.refresh({ announcesHalt });
    // Jobs outlive /reload and /new, and must stay watched.
    if (!jobsOf(this.gate.ctx)?.runningForModel().length) return;
    await this.#load();
    await this.folders?.resume();
  }

  /** Takes a step under the settings as they are now, which a dialog or a job may have changed since the last step. */
  async refuseOr(step: (steps: PolicySteps, inForce: SettingsInForce) => Refusal | Promise<Refusal>): Promise<Refusal> {
    const configuration = this.gate.refresh();
    if (configuration.state === "halted") return `${haltedMessage(configuration.error)} Tell the user.`;
    if (configuration.state === "off") return undefined;
    return step(this.steps ?? (await this.#load()), configuration);
  }

  async #load(): Promise<PolicySteps> {
    const [{ PolicySteps }, { HooksSteps }, { FolderSteps }] = await Promise.all([
      import("./policy-steps.ts"),
      import("./protected/steps.ts"),
      import("./folders/steps.ts"),
    ]);
    this.folders ??= new FolderSteps(this.gate);
    this.hooks ??= new HooksSteps(this.gate);
    this.steps ??= new PolicySteps(this.gate);
    return this.steps;
  }
}
