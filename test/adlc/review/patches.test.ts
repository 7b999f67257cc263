import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { widenToWork } from "../../../src/adlc/review/coverage.ts";
import { splitIntoParts } from "../../../src/adlc/review/parts.ts";
import { readPatches, reviewBase } from "../../../src/adlc/review/patches.ts";
import { seededRandom } from "../../support/random.ts";
import { createSandbox } from "../../support/sandbox.ts";

const checkoutOf = ({ workspace, env }) => ({ root: workspace, env });
async function shown(sandbox, ref?) {
  const checkout = checkoutOf(sandbox);
  return splitIntoParts(await readPatches(checkout, await reviewBase(checkout, ref)), Infinity).join("");
}

test("every kind of change is shown, whatever the repository's settings", async () => {
  const names = ["committed", "staged", "é dited", "new\nline", "assumed", "gone"];
  using sandbox = createSandbox({ files: Object.fromEntries(names.map((name) => [name, "old\n"])) });
  const { git, write } = sandbox;
  git("switch", "-qc", "work");
  write("committed", "A\n");
  write(".adlc/manifest.jsonl", "bookkeeping\n");
  git("add", "-A");
  git("commit", "-qm", "Work");
  write("staged", "B\n");
  git("add", "staged");
  git("update-index", "--assume-unchanged", "assumed");
  for (const [name, text] of Object.entries({ "é dited": "C", "new\nline": "D", assumed: "E", "un trackéd\n.js": "F" }))
    write(name, `${text}\n`);
  write("nul.js", `// \0 ${"x".repeat(40)}\nG\n`);
  write("image.png", Buffer.from([0x89, 0, 0xff]));
  write(".env", "Z\n");
  write(".gitattributes", "* -diff\n");
  write(".adlc/notes.txt", "bookkeeping\n");
  symlinkSync("H", sandbox.path("link"));
  rmSync(sandbox.path("gone"));
  git("config", "diff.noprefix", "true");
  const text = await shown(sandbox);
  expect(
    text
      .match(/(?<=^\+)[A-Z]$/gm)
      .sort()
      .join(""),
  ).toBe("ABCDEFGH");
  for (const name of ["b/é dited", "b/new\\nline", "b/un trackéd\\n.js", "deleted file", 'image.png"\n(not shown'])
    expect(text).toContain(name);
  expect(text).not.toContain("bookkeeping");
});

test("with no trunk the base is HEAD, and with no commit it is nothing", async () => {
  using sandbox = createSandbox({ git: false, files: { first: "A\n" } });
  sandbox.git("init", "-qb", "develop");
  sandbox.git("add", "-A");
  expect(await shown(sandbox)).toContain("+A");
  sandbox.git("commit", "-qm", "First");
  sandbox.write("first", "B\n");
  expect(await shown(sandbox)).toContain("-A\n+B");
  for (const ref of ["--output=x", "HEAD~1", "a..b", "a b"])
    await expect(shown(sandbox, ref)).rejects.toThrow("plain branch");
  await expect(shown(sandbox, "nowhere")).rejects.toThrow("not a commit");
});

test("splitting loses nothing, and says where each piece starts", () => {
  const { below } = seededRandom(7);
  let startsChecked = 0;
  for (let run = 0; run < 200; run++) {
    const lines = Array.from(
      { length: 1 + below(60) },
      (_, at) => `+<${at + 1}>${"😀".repeat(below(9) ? below(9) : below(300))}\n`,
    );
    const hunks = `@@ -0,0 +1,${lines.length} @@\n${lines.join("")}`;
    const size = 60 + below(200);
    const parts = splitIntoParts([{ header: "FILE\n", hunks }], size);
    const lead = /FILE\n(?:\(continued (\w+) line (\d+).*\n)?(\+<\d+>)?/g;
    expect(parts.join("").replace(lead, "$3").replaceAll("\n", "")).toBe(hunks.replaceAll("\n", ""));
    expect(
      parts.filter((part) => !part.startsWith("FILE\n") || !part.isWellFormed() || part.length > size + 60),
    ).toEqual([]);
    const starts = [...parts.join("").matchAll(lead)].filter(([, where]) => where === "at");
    for (const [, , line, first] of starts) expect(first).toBe(`+<${line}>`);
    startsChecked += starts.length;
  }
  expect(startsChecked).toBeGreaterThan(200);
});
test.each(["beside main", "alone"])("origin's default branch is the trunk, %s", async (kind) => {
  using sandbox = createSandbox();
  const { git } = sandbox;
  git("update-ref", "refs/remotes/origin/main", "main");
  git("switch", "-qc", "work");
  git("commit", "-q", "--allow-empty", "-m", "A teammate's");
  const fork = git("rev-parse", "HEAD").trim();
  git("update-ref", "refs/remotes/origin/develop", fork);
  git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop");
  git("commit", "-q", "--allow-empty", "-m", "Ours");
  if (kind === "alone") for (const ref of ["heads/main", "remotes/origin/main"]) git("update-ref", "-d", `refs/${ref}`);
  const checkout = checkoutOf(sandbox);
  expect(await reviewBase(checkout, undefined)).toBe(fork);
  expect(await widenToWork(checkout, "HEAD", [])).toBe(fork);
});
