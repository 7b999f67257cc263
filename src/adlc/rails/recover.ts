import { visibleLine } from "../../common/text.ts";
import { type Abandoned, recover } from "../../protect/recover.ts";
import { FrozenPaths, RAILS_KIND, readNote } from "./frozen-paths.ts";
import { type AskWhose, frozenReport, namesOf, type Report } from "./report.ts";
import { TrustRoots } from "./trust-roots.ts";

/** Judges what has changed since a Pi was killed in the middle of a command, under the ticket that it ran under. */
export async function recoverRails(root: string, askWhose: AskWhose): Promise<Report[]> {
  const trustRoots = new TrustRoots(root);
  trustRoots.stopObserving();
  const found = await recover(root, RAILS_KIND, (note): Abandoned => {
    const { command, rules } = readNote(root, note);
    return {
      paths: new FrozenPaths(rules, trustRoots, async () => []),
      label: command,
      askToKeep: (breaches) => askWhose(`since ${endedDuring(command)}`, namesOf(breaches)),
    };
  });
  return found.map(({ label, outcome }) =>
    frozenReport(`${endedDuring(label)}, and since then something has changed`, outcome),
  );
}

export const endedDuring = (command: string): string => `an earlier Pi ended during \`${visibleLine(command, 120)}\``;
