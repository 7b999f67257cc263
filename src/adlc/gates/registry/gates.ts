import { HANDOFF_GATES } from "../../handoff/specs.ts";
import * as building from "../specs/building.ts";
import * as distilling from "../specs/distilling.ts";
import * as evidence from "../specs/evidence.ts";
import * as planning from "../specs/planning.ts";
import * as tickets from "../specs/tickets.ts";
import { defineGate, type Gate } from "./types.ts";

/** In the order of the help. A gate whose name extends another's comes after it. */
export const GATES: readonly Gate[] = [
  defineGate(tickets.INIT, async () => (await import("../init.ts")).init),
  defineGate(evidence.STATUS, async () => (await import("../phases/status.ts")).status),
  defineGate(tickets.LIST, async () => (await import("../tickets.ts")).list),
  defineGate(tickets.SHOW, async () => (await import("../tickets.ts")).show),
  defineGate(tickets.CREATE, async () => (await import("../ticket-changes.ts")).create),
  defineGate(tickets.UPDATE, async () => (await import("../ticket-changes.ts")).update),
  defineGate(tickets.EDIT, async () => (await import("../ticket-changes.ts")).edit),
  defineGate(tickets.COMPLETE, async () => (await import("../ticket-changes.ts")).complete),
  defineGate(tickets.DISCARD, async () => (await import("../ticket-changes.ts")).discard),
  defineGate(tickets.ARCHIVE, async () => (await import("../ticket-changes.ts")).archive),
  defineGate(tickets.RESTORE, async () => (await import("../ticket-changes.ts")).restore),
  defineGate(tickets.STORE_STATUS, async () => (await import("../ticket-changes.ts")).status),
  defineGate(tickets.EXPORT, async () => (await import("../ticket-changes.ts")).exportTickets),
  defineGate(tickets.RECOVER, async () => (await import("../ticket-changes.ts")).recover),
  defineGate(tickets.MIGRATE, async () => (await import("../ticket-changes.ts")).migrate),
  defineGate(tickets.PRUNE, async () => (await import("../ticket-prune.ts")).prune),
  defineGate(evidence.RECORD, async () => (await import("../manifest.ts")).recordEntry),
  defineGate(evidence.VERIFY, async () => (await import("../manifest.ts")).verify),
  defineGate(evidence.SHOW, async () => (await import("../manifest.ts")).show),
  defineGate(evidence.RUN, async () => (await import("../phases/run.ts")).run),
  defineGate(planning.COLDSTART, async () => (await import("../spec/coldstart.ts")).coldstart),
  defineGate(planning.PARALLAX, async () => (await import("../spec/parallax.ts")).parallax),
  defineGate(planning.SPEC_LINT, async () => (await import("../spec/spec-lint.ts")).specLint),
  defineGate(planning.PREMORTEM, async () => (await import("../spec/premortem.ts")).premortem),
  defineGate(planning.MERGE_FORECAST, async () => (await import("../schedule/merge-forecast.ts")).forecast),
  defineGate(planning.MODEL_ROUTER, async () => (await import("../schedule/model-router.ts")).modelRouter),
  defineGate(building.PREFLIGHT, async () => (await import("../building/preflight.ts")).preflight),
  defineGate(building.HOLLOW_TEST, async () => (await import("../mutation/hollow-test.ts")).hollowTest),
  defineGate(building.RAILS_GUARD, async () => (await import("../rails/rails-guard.ts")).railsGuard),
  defineGate(building.BUILD_GATE, async () => (await import("../building/build-gate.ts")).buildGate),
  defineGate(building.FLAIL_DETECTOR, async () => (await import("../building/flail-detector.ts")).detectFlail),
  defineGate(evidence.PROSECUTE, async () => (await import("../review/prosecute.ts")).prosecute),
  defineGate(evidence.CROSS_MODEL, async () => (await import("../review/prosecute.ts")).recordCrossModel),
  defineGate(building.CAPTURE, async () => (await import("../review/behavior-diff.ts")).capture),
  defineGate(building.COMPARE, async () => (await import("../review/behavior-diff.ts")).compare),
  defineGate(evidence.ACCEPT, async () => (await import("../review/accept.ts")).accept),
  defineGate(distilling.LESSON_FOUNDRY, async () => (await import("../distil/lesson-foundry.ts")).foundry),
  defineGate(distilling.REJECTION_MINING, async () => (await import("../distil/rejection-mining.ts")).mine),
  defineGate(distilling.SKILL_ROT, async () => (await import("../distil/skill-rot.ts")).skillRot),
  defineGate(building.RAILS_GUARD_CI, async () => (await import("../ci/rails-guard-ci.ts")).railsGuardCi),
  defineGate(building.BOOTSTRAP, async () => (await import("../ci/bootstrap.ts")).bootstrap),
  ...HANDOFF_GATES,
];
