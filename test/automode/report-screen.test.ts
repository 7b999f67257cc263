import { expect, test } from "vitest";
import { renderReport } from "../../src/automode/report/screen.ts";
import { seededRandom } from "../support/random.ts";

function someReport(random) {
  const text = () => random.pick(["a", "two\nlines \x1b[2J", "漢字".repeat(60), "long word ".repeat(90)]);
  const some = (make) => Array.from({ length: random.pick([0, 1, 3, 400]) }, (_, n) => make(n));
  const refusal = { tool: "bash", source: "away", count: 2, allowedLater: false };
  return {
    session: "0123456789",
    workspace: `/${text()}`,
    state: "ended",
    lastEventAt: new Date().toISOString(),
    refused: some((n) => ({ ...refusal, subject: text(), reason: text(), remedy: `Add rule${n}.` })),
    incidents: some((n) => ({
      kind: ["loss", "put-back", "unchecked"][n % 3],
      text: text(),
      undo: [`--undo id${n}.`],
    })),
    changes: {
      files: some(() => ({ path: text(), status: "added", added: 1, removed: 0 })),
      tests: some(() => ({ status: "skipped", name: text(), path: text() })),
      commits: some(() => ({ id: "abc", subject: text() })),
      branches: some(() => ({ name: text(), status: "moved" })),
    },
    pushes: some((n) => ({ command: n + text(), failed: false })),
    hosts: { reached: some(text), refused: some(text) },
    masked: some(text),
    jobs: some((number) => ({ number, command: number + text(), state: "exited", exitCode: 1 })),
    limits: some(() => ({ command: text(), message: text() })),
    calls: 9,
    durationMs: 26_000_000,
    peakMemoryBytes: 2 ** 30,
    leftOut: {},
    otherSessions: some(String),
  };
}

const columnsOf = (line) => [...line].length + (line.match(/[漢字]/g)?.length ?? 0);

test("any report fits 80 by 24 as plain text, and says what it leaves out", () => {
  const random = seededRandom(1);
  for (let round = 0; round < 25; round++) {
    const report = someReport(random);
    const screen = renderReport(report, { columns: 80, rows: 23 });
    const lines = screen.split("\n");
    expect(lines.length, screen).toBeLessThanOrEqual(23);
    expect(Math.max(...lines.map(columnsOf))).toBeLessThanOrEqual(80);
    expect(screen).not.toContain("\x1b");
    expect(screen).toContain("9 calls in 7h 13m, peak memory 1.0 GiB");
    const shown = screen.match(/Add rule\d+\./g)?.length ?? 0;
    if (report.refused.length > 0) expect(lines[1]).toMatch(/^Refused/);
    if (shown < report.refused.length) expect(screen).toContain(`and ${report.refused.length - shown} more`);
    if (report.incidents.length > 0) expect(screen).toContain("--undo id0.");
  }
});

test("with no limit on rows, every remedy is there", () => {
  const report = { ...someReport(seededRandom(2)) };
  report.refused = Array.from({ length: 50 }, (_, n) => ({
    subject: "x",
    source: "away",
    remedy: `R${n}.`,
    reason: "",
  }));
  expect(renderReport(report, { columns: 80, rows: Infinity }).match(/R\d+\./g)).toHaveLength(50);
});

test("no rule is suggested for what the user declined", () => {
  const refused = ["away", "decline", "decline-replay"].map((source) => ({
    tool: "network",
    subject: `${source}.test:443`,
    source,
    remedy: `Add ${source}.`,
    reason: "",
  }));
  const screen = renderReport({ ...someReport(seededRandom(2)), refused }, { columns: 80, rows: Infinity });
  expect(screen).toContain("[you declined] connect to decline.test:443");
  expect(screen.match(/Add [\w-]+\./g)).toEqual(["Add away."]);
});
