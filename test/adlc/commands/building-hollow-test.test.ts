import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { parse } from "@babel/parser";
import { expect, test } from "vitest";
import { mutantsOf } from "../../../src/adlc/commands/building/support/mutants.ts";
import { until } from "../../support/until.ts";
import { createProject } from "./project.ts";

const ADULT = "export function isAdult(age: number): boolean {\n  return age >= 18;\n}\n";
const check = (body: string, from = "../src/adult.ts") =>
  `import { equal } from "node:assert/strict";\nimport { isAdult } from "${from}";\n${body}\n`;
const THOROUGH = "equal(isAdult(18), true); equal(isAdult(17), false);";
const HOLLOW = ["hollow-test", "--test-cmd", "node test/adult.mjs"];

test("each kind of mutant is made, none in a type, string or comment, and all of them parse", () => {
  const source = `\ufefftype On = true | 1;\r\nconst f = <T>(a: Array<T>, b: 2): boolean => { // 1 < 2\r\n
    if (a && (b /* < */ < 3)) return"x > y"; return[b, 1..toFixed()] ? false : null; };`;
  const mutants = mutantsOf("a.ts", source);
  expect(
    mutants
      .map(({ operator }) => operator)
      .sort()
      .join(" "),
  ).toBe(
    "array-shrink bool-flip invert-comparison logic-swap negate-guard null-return null-return off-by-one off-by-one ternary-swap",
  );
  for (const { start, end, text } of mutants)
    parse(source.slice(0, start) + text + source.slice(end), { plugins: ["typescript"] });
  expect(() => mutantsOf("a.js", "const = (")).toThrow("a.js cannot be parsed");
});

test.each([
  "declare const V = 1;",
  "export declare enum G { A = 9 }",
  "declare class D { static readonly x = 3 }",
  "declare namespace N { const z = 5 }",
  "declare module 'm' { export const z = 2 }",
  "declare global { const z = 2 }",
  "class Q { declare readonly y = 11 }",
  'import source m from "./m.wasm"; await import.source("./m.wasm");',
  'import defer * as n from "n";',
  "class A { @column().primary() x: string; @a!.b y: string }",
  "export @sealed class A { @tracked [key]: string }",
])("only the code beside this is mutated: %s", (source) => {
  expect(mutantsOf("a.ts", `${source}\nconst on = true;`)).toMatchObject([{ line: 2, operator: "bool-flip" }]);
});

test("thorough tests of TypeScript pass, and hollow ones fail", async () => {
  using project = await createProject({ files: { "src/adult.ts": "export const old = true;\n" } });
  expect(await project.json(HOLLOW)).toMatchObject({ exit: 1, code: "NOTHING_TO_MUTATE" });
  project.write("src/adult.ts", `export const old = true;\n${ADULT}`);
  project.write("test/adult.mjs", check("equal(1, 2);"));
  expect(await project.json(HOLLOW)).toMatchObject({ exit: 1, code: "BASELINE_FAILED" });
  project.write("test/adult.mjs", check("equal(isAdult(30), true);"));
  expect((await project.run(HOLLOW)).stdout).toContain('src/adult.ts:3: the tests still pass with "19" for "18"');
  project.write("test/adult.mjs", check(THOROUGH));
  expect(await project.json([...HOLLOW, "--record", "--ticket", "T1"])).toMatchObject({
    exit: 0,
    summary: { killed: 3 },
  });
  expect((await project.json("run p3 --ticket T1")).present).toEqual(["hollow-test"]);
  expect(await project.json([...HOLLOW, "--target", "src/adult.ts", "--max", "1"])).toMatchObject({
    exit: 2,
    mutants: [{ line: 1 }],
  });
});

test("a workspace's own package is the mutated one", async () => {
  using project = await createProject({
    files: { ".gitignore": "node_modules\n", "test/adult.mjs": check(THOROUGH, "@my/lib/adult.ts") },
  });
  project.write("lib/adult.ts", ADULT);
  mkdirSync(project.path("node_modules/@my"), { recursive: true });
  symlinkSync(project.path("lib"), project.path("node_modules/@my/lib"));
  expect(await project.json(HOLLOW)).toMatchObject({ exit: 0, summary: { killed: 3 } });
});

test("a kill in mid-run leaves the source alone, and the next run removes the copy", async () => {
  using project = await createProject();
  const env = { TMPDIR: project.path("../tmp") };
  mkdirSync(env.TMPDIR);
  project.write("src/adult.ts", ADULT);
  const stall = 'grep -q "return age >= 18" src/adult.ts || { touch ~/mutated; sleep 60; }';
  const child = project.start(["hollow-test", "--test-cmd", stall], { env });
  await until(() => existsSync(project.path("../mutated")));
  child.kill("SIGKILL");
  await once(child, "close");
  expect(project.read("src/adult.ts")).toBe(ADULT);
  expect(readdirSync(env.TMPDIR)).toHaveLength(1);
  expect((await project.run("hollow-test --test-cmd true --max 1", { env })).status).toBe(2);
  expect(readdirSync(env.TMPDIR)).toEqual([]);
});

test("--rails mutates the source that a ticket freezes, and never its tests", async () => {
  using project = await createProject({ files: { "src/adult.ts": ADULT, "test/adult.mjs": check(THOROUGH) } });
  const mutating = (...rails) =>
    project.json([...HOLLOW, "--rails", project.write("../t.json", JSON.stringify({ id: "T", title: "t", rails }))]);
  expect(await mutating("src/adult.ts", "test/**")).toMatchObject({ exit: 0, summary: { total: 3, killed: 3 } });
  expect(await mutating("test/**")).toMatchObject({
    exit: 1,
    message: expect.stringContaining("rails cover no source"),
  });
});
