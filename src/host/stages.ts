import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Moment, type Refusal, STAGE_ORDER, type Stage, type StageName } from "./stage.ts";
import type { ToolCall } from "./tool-call.ts";

/** The stages that have joined one pipeline. */
export class Stages {
  readonly #byName = new Map<StageName, Stage>();

  /** With two installed copies, the first stage of each name is the one that acts. */
  add(stages: ReadonlyMap<StageName, Stage>): void {
    for (const [name, stage] of stages) this.#byName.getOrInsert(name, stage);
  }

  named(name: StageName): Stage | undefined {
    return this.#byName.get(name);
  }

  inOrder(): Stage[] {
    return STAGE_ORDER.flatMap((name) => this.#byName.get(name) ?? []);
  }

  active(ctx: ExtensionContext): Stage[] {
    return this.inOrder().filter((stage) => stage.isActive(ctx));
  }

  async catchUp(ctx: ExtensionContext, moment: Moment): Promise<void> {
    for (const stage of this.inOrder()) await stage.catchUp?.(ctx, moment);
  }

  /** Gives these stages their turns until one refuses, and notes on the call which that was. */
  async firstRefusal(
    call: ToolCall,
    stages: Stage[],
    step: (stage: Stage) => Refusal | Promise<Refusal>,
  ): Promise<Refusal> {
    for (const stage of stages) {
      const refusal = await step(stage);
      if (refusal === undefined) continue;
      call.refusedBy = STAGE_ORDER.find((name) => this.#byName.get(name) === stage);
      return refusal;
    }
    return undefined;
  }
}
