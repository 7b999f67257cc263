// A repository under ~/ai-society, and the replies of the stand-in `ak` for it.
import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { pidExists } from "../../src/common/files.ts";
import { createSandbox } from "../support/sandbox.ts";

export const AK = join(import.meta.dirname, "ak.js");

const reply = (surface, payload_kind, payload) => ({
  stdout: { ok: true, surface, payload_kind, schema_version: 1, payload, error: null },
});

export function healthyPlan(repo: string) {
  const decisions = [
    { id: 11, title: "Another team's choice", state: "proposed", repo_scope: `${repo}-old` },
    { id: 12, title: "Store tides in UTC", state: "in_review", repo_scope: repo, outcome: null },
    { id: 13, title: "Settled long ago", state: "unblocked", repo_scope: repo },
    { id: 14, title: "One licence for all", state: "adr_recorded", repo_scope: null, outcome: "accepted" },
    { id: 15, title: "Drop the pager", state: "proposed" },
    { id: 16, title: "A fourth active one", state: "proposed" },
  ];
  const passport = (decision) =>
    reply("decision.passport", "decision_passport", {
      passport: {
        decision,
        linked_tasks: [],
        artifacts: [{}],
        artifact_statuses: [],
        readiness_checks: [],
        legal_next_step: "ak decision advance",
      },
    });
  return structuredClone({
    "repo resolve": reply("repo.resolve", "repo_resolution", {
      input: repo,
      registered: true,
      canonical_path: repo,
      repo: { path: repo, company: "softwareco", layer: "L2", archetype: null },
    }),
    "startup snapshot": reply("startup.snapshot", "startup_snapshot", {
      repo_scope: repo,
      schema_version: 51,
      generated_at: "2027-01-01T08:00:00.000000001+00:00",
      ready_task_count: 9,
      active_deferral_count: 1,
      expired_lease_count: 0,
      task_status_counts: { pending: 9, claimed: 3, running: 1 },
      ready_sample: [
        { id: 201, title: "Parse the harbour feed", priority: 0 },
        { id: 202, title: "Chart spring tides", priority: 3, status: "pending", claimed_by: "night-shift" },
      ],
    }),
    "direction export": reply("direction.export", "direction_graph", {
      nodes: [
        { display_id: "T.1", title: "Accurate forecasts", state: "active" },
        { key: "retired", title: "Paper tables", state: "archived" },
        { display_id: null, key: "alerts", title: "Flood alerts", state: "next" },
      ],
    }),
    "direction check": reply("direction.check", "direction_check_report", {
      ok: true,
      imported_node_count: 3,
      parsed_node_count: 3,
      issues: [],
    }),
    "decision list": reply("decision.list", "decision_collection", { decisions, count: decisions.length }),
    "decision passport 12": passport({ ...decisions[1] }),
    "decision passport 14": passport({ ...decisions[3] }),
  });
}

/** Use with `using`. */
export function createSociety() {
  const sandbox = createSandbox({ files: { "README.md": "Tides\n", "src/feed.ts": "" } });
  const repo = join(sandbox.home, "ai-society/softwareco/owned/tides");
  mkdirSync(dirname(repo), { recursive: true });
  renameSync(sandbox.workspace, repo);
  mkdirSync(sandbox.workspace);
  const planFile = join(sandbox.root, "plan.json");
  const society = {
    ...sandbox,
    repo,
    env: { ...sandbox.env, PI_SOCIETY_CONTEXT_AK: AK, AK_PLAN: planFile },
    /** The healthy replies, after `change` has edited them. Forgets the calls so far. */
    plan(change = (_plan): unknown => undefined) {
      const plan = healthyPlan(repo);
      change(plan);
      sandbox.write(planFile, JSON.stringify(plan));
      sandbox.write(`${planFile}.log`, "");
    },
    calls: () =>
      sandbox
        .read(`${planFile}.log`)
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    survivors: () =>
      society
        .calls()
        .flatMap(({ pids }) => pids)
        .filter(pidExists),
  };
  society.plan();
  return society;
}
