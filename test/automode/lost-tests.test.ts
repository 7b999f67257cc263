import { expect, test } from "vitest";
import { LostTests } from "../../src/automode/report/lost-tests.ts";

function lostIn(...files) {
  const tests = new LostTests();
  const version = (text) => text && { content: Buffer.from(text) };
  for (const [path, before, after] of files) tests.add({ path, before: version(before), after: version(after) });
  return tests.list().map(({ status, name }) => `${status} ${name}`);
}

test.each([
  ["a.test.ts", "it('a', f);\nit('b', f);", "it.skip(\n  'a', f);\n// it('b', f);"],
  ["test/x.js", 'test("a", f);\r\ntest("b", f);', 'xtest("a", f);'],
  ["test/y.js", "test('a', f);\ntest('b', f);", "test('a', { skip: true }, f);"],
  ["test_x.py", "def testa(): 1\ndef testb(): 1", "@pytest.mark.skip\ndef testa(): 1"],
  ["x_test.go", "func Testa(t) {}\nfunc Testb(t) {}", "func Testa(t) {\n\tt.Skip()\n}"],
  ["src/x.rs", "#[test]\nfn a() {}\n#[tokio::test]\nasync fn b() {}", "#[test]\n#[ignore]\nfn a() {\n  x.skip(1)\n}"],
  ["XTest.java", "@Test void a() {}\n@Test\npublic void b() {}", "@Disabled\n@Test void a() {}"],
])("in %s one test is skipped and one deleted", (...file) => {
  expect(lostIn(file)).toEqual([
    expect.stringMatching(/^skipped (test)?a$/i),
    expect.stringMatching(/^deleted (test)?b$/i),
  ]);
});

test("a move, an old skip and other code lose nothing, and a removed file loses all", () => {
  const tests = "it.skip('a', f);\nit('b', f);";
  expect(
    lostIn(["a.test.js", tests, undefined], ["b.test.js", undefined, tests], ["q.test.js", "", "query.skip(1)"]),
  ).toEqual([]);
  expect(lostIn(["a.test.js", tests, undefined])).toEqual(["deleted a", "deleted b"]);
});

test.each([
  ["a.test.js", "it('NAME', () => {\n  check(1);\n});\n", "it('new', () => {\n  check(2);\n});\n"],
  ["b.test.js", "it.skip('NAME', f);\n", "it('new', g);\n"],
  ["test_x.py", "def testNAME():\n    check(1)\n\n", "@mark\ndef testnew():\n    check(2)\n"],
  ["x_test.go", "func TestNAME(t) {\n\tcheck(1)\n}\n", "func Testnew(t) {\n\tcheck(2)\n}\n"],
  ["src/x.rs", "#[test]\nfn NAME() {\n  check(1)\n}\n", "#[test]\nfn new() {\n  check(2)\n}\n"],
])("in %s a renamed test is not lost, and one that another has replaced is", (path, named, other) => {
  const [before, renamed] = ["old", "better"].map((name) => named.replace("NAME", name));
  expect(lostIn([path, before, renamed + other])).toEqual([]);
  expect(lostIn([path, before, other])).toEqual([expect.stringMatching(/^deleted (test)?old$/i)]);
});
