import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processWide } from "../../../common/process-wide.ts";
import { findRepository } from "../../../git/repository.ts";
import { agentsJobs } from "../../../host/jobs.ts";
import { putBackIncident } from "../../../host/journal/put-back.ts";
import { jobsOf } from "../../../host/session.ts";
import type { ParsedCall } from "../../../host/tool-call.ts";
import { CommitOrigins } from "../../../protect/commit-origins.ts";
import { Protector } from "../../../protect/protector.ts";
import type { Outcome } from "../../../protect/types.ts";
import { runsUnreadCode } from "../../../shell/summary.ts";
import { askWhoseChange } from "../../rails/enforcer.ts";
import { isEvidenceKeptFromGit, takeEvidenceOutOfStash } from "../../rails/git/kept-evidence.ts";
import { frozenReport, listNames, namesOf, type Report, uncheckedReport } from "../../rails/report.ts";
import { TrustRoots } from "../../rails/trust-roots.ts";
import { GuardedEvidence } from "./guarded-evidence.ts";

/** A guard lasts as long as the jobs that it watches, through /reload and /new. */
const guards = processWide("adlc.evidence-guards", () => new WeakMap<object, EvidenceGuard>());
const keyOf = (ctx: ExtensionContext): object => jobsOf(ctx) ?? ctx.sessionManager;

export const evidenceGuardOf = (ctx: ExtensionContext): EvidenceGuard | undefined => guards.get(keyOf(ctx));

/** Keeps the agent from forging or cutting the evidence while no ticket is active. Under a ticket the rails' guard does. */
export class EvidenceGuard {
  readonly #key: object;
  readonly #root: string;
  readonly #protector: Protector<GuardedEvidence>;
  readonly #trustRoots: TrustRoots;
  #origins: CommitOrigins | undefined;

  constructor(ctx: ExtensionContext, root: string) {
    this.#key = keyOf(ctx);
    this.#root = root;
    this.#protector = new Protector(agentsJobs(jobsOf(ctx)));
    this.#trustRoots = new TrustRoots(root);
    guards.set(this.#key, this);
  }

  get isInCall(): boolean {
    return this.#protector.isInCall;
  }

  /** Takes the "before" of a call, and returns the way to judge what has changed since. */
  async watch({ tool, subject, reading }: ParsedCall): Promise<() => Promise<Report[]>> {
    const { rules } = await this.#protector.prepare((current) => current ?? this.#takeEvidence());
    const repository = findRepository(this.#root);
    if (repository) this.#origins?.noteFetches(repository);
    const call = {
      label: reading ? subject.slice(0, 1000) : tool,
      runsUnreadCode: !reading || runsUnreadCode(reading),
    };
    await this.#protector.begin(call);
    const judge = async (): Promise<Report[]> => {
      const outcome = await this.#protector.end(call, async () => false);
      if (!outcome || !isEvidenceKeptFromGit(outcome, rules, reading)) return reportsOf("this call changed", outcome);
      await takeEvidenceOutOfStash(rules, reading);
      return [];
    };
    return () => judge().catch((error) => [uncheckedReport(error)]);
  }

  /** Judges what has changed since the last comparison, if a job could have done it. */
  async catchUp(ctx: ExtensionContext): Promise<Report[]> {
    const outcome = await this.#protector.catchUp((breaches) =>
      askWhoseChange(ctx, "while the agent's code could run", namesOf(breaches)),
    );
    return reportsOf("since your last call, something changed", outcome);
  }

  async dispose(): Promise<void> {
    guards.delete(this.#key);
    this.#trustRoots.stopObserving();
    await this.#protector.dispose();
  }

  async #takeEvidence(): Promise<GuardedEvidence> {
    const root = this.#root;
    this.#origins = await CommitOrigins.begin(findRepository(root), this.#protector.agentTime);
    return new GuardedEvidence(root, this.#trustRoots, this.#origins);
  }
}

export function reportsOf(cause: string, outcome: Outcome | undefined): Report[] {
  if (!outcome) return [];
  const incident = putBackIncident(`${listNames(namesOf(outcome.breaches))} (ADLC's evidence)`, outcome.results);
  return [{ ...frozenReport(cause, outcome), incident }];
}
