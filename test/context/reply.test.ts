import { expect, test } from "vitest";
import * as payloads from "../../src/context/collect/payloads.ts";
import { parseReply } from "../../src/context/collect/reply.ts";
import { quote } from "../../src/context/packet/packet.ts";
import { healthyPlan } from "./society.ts";

const SURFACES = {
  "repo resolve": payloads.resolution("/r"),
  "startup snapshot": payloads.snapshot("/r"),
  "direction export": payloads.directionGraph,
  "direction check": payloads.directionCheck("/r"),
  "decision list": payloads.decisionList,
  "decision passport 12": payloads.passport(12),
};

function accepts(command, path, value) {
  const { stdout } = healthyPlan("/r")[command];
  const keys = path.split(".");
  keys.slice(0, -1).reduce((object, key) => object[key], stdout)[keys.at(-1)] = value;
  return "payload" in parseReply(JSON.stringify(stdout), SURFACES[command]);
}

test.each([
  ["repo resolve", "ok", [true], [false, "true", 1]],
  ["repo resolve", "schema_version", [1], [2, "1", undefined]],
  ["repo resolve", "surface", [], ["repo.list"]],
  ["repo resolve", "payload_kind", [], ["other"]],
  ["repo resolve", "payload", [], [null, []]],
  ["repo resolve", "payload.input", [], ["/r/"]],
  ["repo resolve", "payload.registered", [], [false, "true"]],
  ["repo resolve", "payload.repo.path", [], ["/other"]],
  ["repo resolve", "payload.repo.layer", [null, undefined], [2]],
  ["startup snapshot", "payload.repo_scope", [], ["/other"]],
  ["startup snapshot", "payload.schema_version", [1, 99], [0]],
  ["startup snapshot", "payload.ready_task_count", [2, 2 ** 53 - 1], [1, -1, 2.5, "7", null, 2 ** 53]],
  ["startup snapshot", "payload.repo_count", [0, undefined], [null, "1"]],
  [
    "startup snapshot",
    "payload.task_status_counts",
    [{}],
    [[], { paused: 1 }, { done: -1 }, { claimed: 2 ** 53 - 1, running: 1 }],
  ],
  ["startup snapshot", "payload.ready_sample.0.priority", [0, 4], [5, -1, 1.5, "1"]],
  ["startup snapshot", "payload.ready_sample.0.title", [], [" ", null]],
  ["startup snapshot", "payload.ready_sample.0.status", ["done"], [null, "new"]],
  ["direction export", "payload.nodes.0.display_id", [], [null, " ", 3]],
  ["direction export", "payload.nodes.0.key", ["k"], [null, ""]],
  ["direction check", "payload.ok", [false], ["false", undefined]],
  ["direction check", "payload.repo_scope", ["/r"], ["/other", null]],
  [
    "direction check",
    "payload.issues",
    [["text"]],
    [[1], [{ code: "c" }], [{ code: "c", message: "m", task_id: "1" }]],
  ],
  ["decision list", "payload.count", [], [5]],
  ["decision list", "payload.decisions.0.repo_scope", [null, ""], [1]],
  ["decision passport 12", "payload.passport.decision.id", [12], [13]],
  ["decision passport 12", "payload.passport.artifacts", [[]], [[1], [[]], undefined]],
  ["decision passport 12", "payload.unknown", ["anything"], []],
])("%s: %s", (command, path, good, bad) => {
  expect([...good, ...bad].filter((value) => accepts(command, path, value))).toEqual(good);
});

test.each([
  ['a" b', String.raw`"a\" b"`],
  [String.raw`a\" b`, String.raw`"a\\\" b"`],
  ["a\\", String.raw`"a\\"`],
])("outside text cannot close its quotes: %s", (text, quoted) => {
  expect(quote(text)).toBe(quoted);
});
