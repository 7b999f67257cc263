import { setImmediate as turn } from "node:timers/promises";
import { expect, test } from "vitest";
import { passesOf } from "../../../src/adlc/review/evidence.ts";
import { prosecute } from "../../../src/adlc/review/rounds.ts";

const BUG = { severity: "low", file: "a.js", line_start: 3, line_end: 3, title: "Off by one" };
const crash = () => Promise.reject(new Error("crashed"));

async function hold(answer, vote = (): unknown => '{"real": true}') {
  const asked = { lenses: 0, verifiers: 0, now: 0, most: 0 };
  const ask = async (question) => {
    const lens = /one lens: (\w+)/.exec(question)?.[1];
    const round = Math.floor(asked[lens ? "lenses" : "verifiers"]++ / 5) + 1;
    asked.most = Math.max(asked.most, ++asked.now);
    await turn();
    asked.now--;
    const reply = await (lens ? answer(lens, round) : vote());
    return typeof reply === "string" ? reply : JSON.stringify(reply);
  };
  const materials = [{ purpose: "", diff: "+x", part: 1, parts: 1 }];
  return { ...(await prosecute({ materials, ask, onProgress() {} })), asked };
}

test.each(["[]", '{"findings": []}', "```json\n[]\n```", "I found nothing.\n\n[]"])(
  "%j is dry, and two dry rounds are clean",
  async (answer) => {
    expect(await hold(() => answer)).toMatchObject({
      verdict: "CLEAN",
      rounds: 2,
      dryPasses: 2,
      asked: { lenses: 10, most: 4 },
    });
  },
);

test.each([
  "Looks fine",
  "",
  "{}",
  "null",
  "true",
  '{"error": "quota"}',
  '{"findings": null}',
  "[1]",
  "[[]]",
  '[{"title": "no file"}]',
  "It takes a string[] and I gave up",
  '[{"file": "a.js", "ti',
])("%j is no review", async (answer) => {
  const result = await hold(() => answer);
  expect([result.verdict, result.rounds, result.degradedLenses.length, passesOf(result)]).toEqual([
    "INCONCLUSIVE",
    1,
    5,
    [],
  ]);
});

test("one lens that never answers makes the whole review inconclusive", async () => {
  const result = await hold((lens) => (lens === "security" ? crash() : []));
  expect(result).toMatchObject({
    verdict: "INCONCLUSIVE",
    rounds: 2,
    degradedLenses: [{ lens: "security", round: 1 }, { round: 2 }],
  });
});

test("a lens that fails once is made up for by a third round, and is recorded as no pass", async () => {
  const result = await hold((lens, round) => (lens === "tests" && round === 2 ? crash() : []));
  expect([result.verdict, result.rounds, passesOf(result).length]).toEqual(["CLEAN", 3, 14]);
});

test("equal findings are verified once, at their gravest", async () => {
  const result = await hold((lens) => (lens === "diff" ? { ...BUG, title: " off  BY one", severity: "High" } : [BUG]));
  expect(result).toMatchObject({
    verdict: "FINDINGS",
    rounds: 3,
    findings: [{ severity: "high", verified: true }],
    asked: { verifiers: 1 },
  });
  expect(passesOf(result).map(({ lens }) => lens)).toEqual(["diff"]);
});

test("a refuted finding is dropped, and not heard again", async () => {
  const result = await hold(
    () => [BUG],
    () => ({ real: false, reason: "It is checked above" }),
  );
  expect(result).toMatchObject({ verdict: "CLEAN", refuted: 1, asked: { verifiers: 1 } });
});

test.each([crash, () => "Hard to say", () => ({ real: "false" })])(
  "with no valid vote a finding stands (%#)",
  async (vote) => {
    expect(await hold(() => [BUG], vote)).toMatchObject({ verdict: "FINDINGS", findings: [{ verified: false }] });
  },
);

test("three rounds are the most", async () => {
  const result = await hold((_lens, round) => [{ ...BUG, title: `Bug ${round}` }]);
  expect([result.rounds, result.findings.length]).toEqual([3, 3]);
});
