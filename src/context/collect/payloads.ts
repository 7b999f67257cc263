// What `ak --machine` may answer. Nothing is coerced, and one wrong value rejects the whole reply.
import * as z from "zod/mini";

const STATUSES = ["pending", "claimed", "running", "done", "failed", "blocked"] as const;

const count = z.int().check(z.gte(0));
const text = z.string().check(z.regex(/\S/));
const filled = z.string().check(z.minLength(1));
const maybeString = z.nullish(z.string());
const objects = z.array(z.object({}));

export interface Surface<Payload> {
  name: string;
  kind: string;
  payload: z.ZodMiniType<Payload>;
}

const surface = <Payload>(name: string, kind: string, payload: z.ZodMiniType<Payload>): Surface<Payload> => ({
  name,
  kind,
  payload,
});

export const envelope = <Payload>({ name, kind, payload }: Surface<Payload>) =>
  z.object({
    ok: z.literal(true),
    surface: z.literal(name),
    payload_kind: z.literal(kind),
    schema_version: z.literal(1),
    payload,
  });

/** What a rejected reply may still add to its warning. */
export const complaint = z.object({
  error: z.catch(z.optional(z.object({ code: maybeString, message: maybeString, summary: maybeString })), undefined),
  payload: z.catch(z.optional(z.object({ ok: z.boolean() })), undefined),
});

export function resolution(cwd: string) {
  const input = z.literal(cwd);
  const repo = z.object({
    path: z.string(),
    company: maybeString,
    archetype: maybeString,
    layer: maybeString,
    generated_from: maybeString,
  });
  const either = z.discriminatedUnion("registered", [
    z
      .object({ input, registered: z.literal(true), canonical_path: filled, repo })
      .check(z.refine((reply) => reply.repo.path === reply.canonical_path, { path: ["repo", "path"] })),
    z.object({ input, registered: z.literal(false), canonical_path: z.null(), repo: z.null() }),
  ]);
  return surface("repo.resolve", "repo_resolution", either);
}

export const task = z.object({
  id: count,
  title: text,
  priority: count.check(z.lte(4)),
  status: z.optional(z.enum(STATUSES)),
  claimed_by: maybeString,
});

export function snapshot(repository: string) {
  const statusCounts = z
    .partialRecord(z.enum(STATUSES), count)
    .check(z.refine(({ claimed = 0, running = 0 }) => Number.isSafeInteger(claimed + running)));
  const payload = z
    .object({
      repo_scope: z.literal(repository),
      schema_version: count.check(z.gte(1)),
      generated_at: filled,
      ready_task_count: count,
      active_deferral_count: count,
      expired_lease_count: count,
      task_status_counts: statusCounts,
      ready_sample: z.array(task),
      repo_count: z.optional(count),
      evidence_count: z.optional(count),
      decision_count: z.optional(count),
    })
    .check(z.refine((reply) => reply.ready_sample.length <= reply.ready_task_count, { path: ["ready_sample"] }));
  return surface("startup.snapshot", "startup_snapshot", payload);
}

const node = z
  .object({ title: text, state: text, display_id: maybeString, key: z.optional(text) })
  .check(z.refine(({ display_id, key }) => Boolean(display_id?.trim() || key), { path: ["key"] }));

export const directionGraph = surface("direction.export", "direction_graph", z.object({ nodes: z.array(node) }));

export function directionCheck(repository: string) {
  const issue = z.object({
    code: text,
    message: text,
    task_id: z.nullish(count),
    direction_key: maybeString,
    source_path: maybeString,
  });
  const payload = z.object({
    ok: z.boolean(),
    imported_node_count: count,
    parsed_node_count: count,
    issues: z.array(z.union([z.string(), issue])),
    repo_scope: z.optional(z.literal(repository)),
    checked_at: z.optional(text),
    imported_task_link_count: z.optional(count),
    parsed_task_link_count: z.optional(count),
    imported_decision_link_count: z.optional(count),
    parsed_decision_link_count: z.optional(count),
  });
  return surface("direction.check", "direction_check_report", payload);
}

export const decision = z.object({
  id: count,
  title: text,
  state: text,
  repo_scope: maybeString,
  outcome: maybeString,
});

export const decisionList = surface(
  "decision.list",
  "decision_collection",
  z
    .object({ decisions: z.array(decision), count })
    .check(z.refine((reply) => reply.count === reply.decisions.length, { path: ["count"] })),
);

export function passport(id: number) {
  const body = z.object({
    decision: z.extend(decision, { id: z.literal(id) }),
    linked_tasks: objects,
    artifacts: objects,
    artifact_statuses: objects,
    readiness_checks: objects,
  });
  return surface("decision.passport", "decision_passport", z.object({ passport: body }));
}
