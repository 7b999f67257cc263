import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { recover } from "../../../protect/recover.ts";
import { askWhoseChange } from "../../rails/enforcer.ts";
import { endedDuring } from "../../rails/recover.ts";
import { namesOf, type Report } from "../../rails/report.ts";
import { TrustRoots } from "../../rails/trust-roots.ts";
import { reportsOf } from "./guard.ts";
import { EVIDENCE_KIND, GuardedEvidence } from "./guarded-evidence.ts";

/** A recovery lists only the files that were there before, and a forgery may be a new segment. */
class AbandonedEvidence extends GuardedEvidence {
  async changedElsewhere(): Promise<string[]> {
    return this.selection.paths.map((path) => this.rules.nameOf(path));
  }
}

/** Judges what has changed in the evidence since a Pi with no active ticket was killed in the middle of a command. */
export async function recoverEvidence(root: string, ctx: ExtensionContext): Promise<Report[]> {
  const trustRoots = new TrustRoots(root);
  trustRoots.stopObserving();
  const found = await recover(root, EVIDENCE_KIND, (command) => ({
    // The killed command may have made any commit, so none vouches for an entry.
    paths: new AbandonedEvidence(root, trustRoots, undefined),
    label: command,
    askToKeep: (breaches) => askWhoseChange(ctx, `since ${endedDuring(command)}`, namesOf(breaches)),
  }));
  return found.flatMap(({ label, outcome }) =>
    reportsOf(`${endedDuring(label)}, and since then something has changed`, outcome),
  );
}
