import { shellQuote } from "../../../common/text.ts";
import { HOW_TO_NAME_TESTS } from "../../tickets/test-command.ts";
import type { Assessment, PhaseName } from "./assess.ts";

export interface Step {
  next: string | null;
  /** What the command alone does not say. */
  hint?: string;
}

export function nextStep(assessment: Assessment & { phase: PhaseName }, ticketId: string): Step {
  const { phase, missing, latest } = assessment;
  const id = shellQuote(ticketId);
  const spec = Object.keys(latest.get("spec-lint")?.files ?? {})[0] ?? `.adlc/specs/${ticketId}.md`;
  const kind = missing.toSorted(mutantsLast)[0] ?? kindToRenew(phase, assessment);
  const recording = `--record --ticket ${id}`;
  const byHand = `pi-adlc gate-manifest record ${kind} --ticket ${id}`;
  const without = (what: string): string => `With no ${what}, say so: ${byHand} --data '{"skipped": "no ${what}"}'`;
  const steps: Record<string, [next: string, hint: string]> = {
    coldstart: [
      `pi-adlc coldstart ${id}`,
      "It asks your Pi model. Close any gap that it finds by updating the ticket.",
    ],
    "spec-lint": [
      `pi-adlc spec-lint ${shellQuote(spec)} ${recording}`,
      'Write that file first. Under "Acceptance criteria", give each one the command that checks it.',
    ],
    premortem: [`pi-adlc premortem ${shellQuote(spec)} --ticket ${id}`, "It asks your Pi model."],
    "spec-approval": [
      `/adlc-approve-spec ${spec} (in Pi)`,
      `This is the operator's act, after /adlc-ticket ${ticketId}.`,
    ],
    "merge-forecast": [
      `pi-adlc merge-forecast ${recording}`,
      "If it fails, order the tickets that it names with edges.",
    ],
    "rails-red": [
      `pi-adlc rails-red --ticket ${id}`,
      `First write the rails. It runs the test command. ${HOW_TO_NAME_TESTS}.`,
    ],
    "rails-frozen": [byHand, "First commit the rails."],
    "hollow-test": [
      `pi-adlc hollow-test --test-cmd <command> ${recording}`,
      `First write the code, on a branch, until the rails pass. ${without("code to mutate")}`,
    ],
    "p4-build": [`pi-adlc p4-build --ticket ${id}`, "It runs the test command, which must pass."],
    "rails-check": [
      `pi-adlc rails-guard ${recording}`,
      `If this branch brings the rails, the operator first runs pi-adlc ticket freeze ${id}.`,
    ],
    "flail-check": [
      `pi-adlc flail-detector .adlc/build.log ${recording}`,
      "First save the output of the build there. A Pi session will do too.",
    ],
    "p5-complete": [
      "/adlc-prosecute (in Pi)",
      "To record a review that was done elsewhere, see pi-adlc prosecute --help.",
    ],
    "p6-acceptance-packet": [
      `pi-adlc accept --ticket ${id} --packet .adlc/acceptance.json`,
      'This is the operator\'s act, and in Pi it is /adlc-accept. The file says what is accepted: {"summary": "…"}',
    ],
    "lesson-foundry": [
      `pi-adlc lesson-foundry --gate ${recording}`,
      "With --write it makes the defences that are missing.",
    ],
    "rejection-mining": [`pi-adlc rejection-mining ${recording}`, `It needs gh. ${without("pull requests")}`],
    "skill-rot": [`pi-adlc skill-rot ${recording}`, without("skills")],
  };
  const [next = byHand, hint] = steps[kind] ?? [];
  return { next, hint };
}

/** The rails are frozen before there is any code to mutate. */
const mutantsLast = (a: string, b: string): number => Number(a === "hollow-test") - Number(b === "hollow-test");

/** A problem names the evidence that it is about. In P1 the earliest step is redone first. */
function kindToRenew(phase: PhaseName, { required, problems }: Assessment): string {
  const audit = required.find((kind) => problems.some((it) => it.endsWith(`since ${kind}`) || it.startsWith(kind)));
  if (phase === "p4") return audit ?? "rails-check";
  return audit ?? (required.at(-1) as string);
}
