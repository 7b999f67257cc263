// Tests that a session switched off or removed. They are told from the text, and nothing is run.
import { suppressionsFor } from "../../common/suppressions.ts";
import type { FileVersions, Version } from "./comparison.ts";

export interface LostTest {
  path: string;
  status: "skipped" | "deleted";
  /** The test's name, or the line that skips it if that belongs to no one test. */
  name: string;
}

/** With the test's code, by which it is known under another name. */
type Fact = LostTest & { body: string };

interface FoundTest {
  name: string;
  line: number;
  /** All that follows its name, without white space. */
  body: string;
}

const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__)\/|[._-](?:test|spec)\.\w+$|(?:^|\/)(?:test[^/]*|conftest)\.py$|\.(?:rs|java|kt)$/;
/** By extension. The last group that matches is the name. */
const DECLARATIONS: [files: RegExp, declaration: RegExp][] = [
  [
    /\.[cm]?[jt]sx?$/,
    /(?<![\w.])x?(?:test|it)(?:\.\w+){0,3}\(\s{0,200}(?:"([^"\n]{1,300})"|'([^'\n]{1,300})'|`([^`\n]{1,300})`)/g,
  ],
  [/\.py$/, /\bdef (test\w*)/g],
  [/\.go$/, /\bfunc (?:\([^)\n]{1,80}\) )?((?:Test|Fuzz)\w*)/g],
  [/\.rs$/, /#\[(?:\w+::)?test\b[^{;]{0,400}?\bfn (\w+)/g],
  [/\.(?:java|kt)$/, /@(?:Parameterized|Repeated)?Test\b[^;]{0,600}?\b(?:void|fun) (\w+)/g],
];
/** The marker `.skip(` alone would take in iterators and database queries. */
const SKIPPED_BY_NAME =
  /(?<![\w.])x(?:it|test|describe)\(|\b(?:it|test|describe|suite|context|ctx|this|t|pytest)\.(?:skip|todo|fixme)|[{,] ?skip: ?(?:true|["'])/;
/** Such a line stands before the test that it is about, and any other is inside it. */
const ANNOTATION = /^\s*(?:@|#\[)/;
const COMMENT = /^\s*(?:\/\/(?!go:build)|#(?![[!]))/;

/** Gathers the changed files of a session. A test that has moved to another file, or has only been renamed, is not lost. */
export class LostTests {
  readonly #gone: Fact[] = [];
  readonly #come: Fact[] = [];

  add({ path, before, after }: FileVersions): void {
    const declaration = TEST_FILE.test(path) && DECLARATIONS.find(([files]) => files.test(path))?.[1];
    if (!declaration) return;
    const [was, now] = [factsOf(path, before, declaration), factsOf(path, after, declaration)];
    for (const fact of without(was, now, byName)) this.#gone.push(fact);
    for (const fact of without(now, was, byName)) this.#come.push(fact);
  }

  list(): LostTest[] {
    const [gone, come] = [without(this.#gone, this.#come, byName), without(this.#come, this.#gone, byName)];
    const skipped = without(come, gone, byBody).filter(({ status }) => status === "skipped");
    const deleted = without(gone, come, byBody).filter(({ status }) => status === "deleted");
    return [...skipped, ...deleted].map(({ path, status, name }) => ({ path, status, name }));
  }
}

/** Each test, as it is listed if it goes, and each skip, as it is listed if it comes. */
function factsOf(path: string, version: Version | undefined, declaration: RegExp): Fact[] {
  // A test that is commented out is gone.
  const lines = (version?.content?.toString() ?? "").split("\n").map((line) => (COMMENT.test(line) ? "" : line));
  const tests = testsIn(lines, declaration);
  const skips = suppressionsFor(path).filter(({ name, silences }) => silences === "test" && name !== ".skip(");
  const facts = tests.map(({ name, body }): Fact => ({ path, status: "deleted", name, body }));
  let next = 0;
  for (const [at, line] of lines.entries()) {
    while ((tests[next]?.line ?? Infinity) < at) next++;
    if (!SKIPPED_BY_NAME.test(line) && !skips.some(({ pattern }) => pattern.test(line))) continue;
    const skipped = testSkippedBy(line, at, tests[next - 1], tests[next]);
    const name = skipped?.name ?? line.trim().slice(0, 200);
    facts.push({ path, status: "skipped", name, body: skipped?.body ?? name });
  }
  return facts;
}

/** The test that a skip in line number `at` is about. At the margin or on a group, it is about more than one. */
function testSkippedBy(line: string, at: number, previous?: FoundTest, next?: FoundTest): FoundTest | undefined {
  if (/\.only\(/.test(line)) return undefined;
  if (ANNOTATION.test(line) || next?.line === at) return next;
  return /^\S|describe\b/.test(line) ? undefined : previous;
}

function testsIn(lines: string[], declaration: RegExp): FoundTest[] {
  const text = lines.join("\n");
  let [line, counted] = [0, 0];
  const matches = [...text.matchAll(declaration)];
  return matches.map((match, at) => {
    // A call is where it opens, and an annotated function where its name is.
    const position = /^[@#]/.test(match[0]) ? match.index + match[0].length : match.index;
    line += text.slice(counted, position).split("\n").length - 1;
    counted = position;
    const rest = text.slice(match.index + match[0].length, matches[at + 1]?.index);
    return { name: match.findLast(Boolean) as string, line, body: bodyIn(rest, indentOf(lines[line] ?? "")) };
  });
}

/** `rest` starts after a test's name. The test goes on while lines are indented further than its first, or close it. */
function bodyIn(rest: string, indent: number): string {
  const lines = rest.split("\n").filter((line, at) => at === 0 || line.trim() !== "");
  const isInside = (line: string): boolean =>
    indentOf(line) > indent || (indentOf(line) === indent && /^\s*[{})\]]/.test(line));
  const end = lines.findIndex((line, at) => at > 0 && !isInside(line));
  return (end < 0 ? lines : lines.slice(0, end)).join("").replace(/\s/g, "");
}

const indentOf = (line: string): number => line.search(/\S/);

const byName = ({ status, name }: Fact): string => `${status} ${name}`;
const byBody = ({ status, body }: Fact): string => `${status} ${body}`;

/** Each of `others` cancels one of `facts`. */
function without(facts: Fact[], others: Fact[], keyOf: (fact: Fact) => string): Fact[] {
  const byKey = Map.groupBy(others, keyOf);
  return facts.filter((fact) => !byKey.get(keyOf(fact))?.pop());
}
