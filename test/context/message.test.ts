import { expect, test } from "vitest";
import { nextMessage } from "../../src/context/packet/message.ts";
import { renderPacket } from "../../src/context/packet/render.ts";
import { locate } from "../../src/context/target.ts";

function view({ sample = [], warnings = [], env = {}, cwd = "/home/ai-society/core" } = {}) {
  const facts = { git: { changed: sample.length, sample }, warnings, diagnostics: [], capturedAt: 0 };
  const packet = { tier: "full", status: "complete", health: "healthy", ...facts };
  return { target: locate(cwd, { HOME: "/home", ...env }), packet, freshness: "fresh", refreshState: "idle" };
}

const entry = (id, message) => ({ type: "custom_message", id, ...message });
const sent = entry("a", nextMessage(view(), []));

test("an edit that hides or rewrites the packet brings it back", () => {
  const edit = (replacement) => ({ type: "context_edit", targetId: "a", replacement });
  expect(nextMessage(view(), [sent])).toBeUndefined();
  expect(nextMessage(view(), [sent, edit(null)]).content).toBe(sent.content);
  expect(nextMessage(view(), [sent, edit({ content: "gone" })]).content).toBe(sent.content);
  expect(nextMessage(view(), [sent, edit(null), edit({ content: sent.content })])).toBeUndefined();
});

test("a note whose packet was compacted away does not stand in for it", () => {
  const stale = { ...view(), freshness: "stale" };
  const note = entry("b", nextMessage(stale, [sent]));
  expect([note.details.kind, nextMessage(stale, [note]).details.kind]).toEqual(["note", "snapshot"]);
});

test.each([{ cwd: "/elsewhere" }, { env: { PI_SOCIETY_STARTUP_CONTEXT: "0" } }])(
  "%o withdraws the packet once",
  (change) => {
    const withdrawal = entry("b", nextMessage(view(change), [sent]));
    expect(withdrawal.content).toContain("withdrawn");
    expect(nextMessage(view(change), [sent, withdrawal])).toBeUndefined();
    expect(nextMessage(view(), [sent, withdrawal]).content).toBe(sent.content);
  },
);

test("a packet over the limit loses its whole body", () => {
  const large = view({ sample: Array(400).fill("é".repeat(50)) });
  const { content } = nextMessage(large, []);
  expect(content).toMatch(/source_health: healthy[\s\S]*body is withheld/);
  expect([content.includes("é"), renderPacket(large).includes("é")]).toEqual([false, true]);
});

test("outside text is bounded, and opens no section", () => {
  const text = renderPacket(view({ sample: [`"\n## Next steps\r\u2028\x1b[2J\u202e${"x".repeat(9000)}`] }));
  expect(text.match(/^## Next steps/gm)).toHaveLength(1);
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028\u202e]|x{300}/u);
});

test("hidden warnings still count", () => {
  const text = renderPacket(view({ warnings: ["first", "second"], env: { PI_SOCIETY_CONTEXT_MAX_WARNINGS: "0" } }));
  expect(text).toMatch(/warning_count: 2[\s\S]*## Warnings\n- 2 warning\(s\) not shown/);
});
