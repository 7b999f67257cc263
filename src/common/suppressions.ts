// The ways in which source code switches a test or a checker off.

export interface Suppression {
  /** As a ticket declares it. */
  name: string;
  pattern: RegExp;
  silences: "test" | "checker";
  /** The files in which it means that. Without it, all. */
  files?: RegExp;
}

/** A name that stands for itself, or a name with the pattern of its spellings. */
type Spelling = string | [name: string, pattern: RegExp];

export const SUPPRESSIONS: readonly Suppression[] = [
  ...inFiles(undefined, {
    test: [".skip(", ".only(", "xfail", "#[ignore]"],
    checker: ["@ts-ignore", "@ts-expect-error", "eslint-disable", "# noqa"],
  }),
  ...inFiles(/\.pyi?$/, {
    test: [
      ["@pytest.mark.skip", /\bmark\.skip(?:if)?\b/],
      ["pytest.importorskip", /\bimportorskip\(/],
      ["@unittest.skip", /@(?:unittest\.)?skip(?:If|Unless)?\b/],
      ["@unittest.expectedFailure", /@(?:unittest\.)?expectedFailure\b/],
      ["skipTest", /\.skipTest\(|\braise (?:unittest\.)?SkipTest\b/],
    ],
    checker: [
      ["# noqa", /# ?(?:(?:ruff|flake8): ?)?noqa/i],
      ["# type: ignore", /# ?(?:type|pyright|mypy): ?ignore/],
      ["# pylint: disable", /# ?pylint: ?(?:disable|skip-file)/],
      ["# pragma: no cover", /# ?pragma:? ?no ?cover/],
      ["# nosec", /# ?nosec\b/],
    ],
  }),
  ...inFiles(/\.go$/, {
    test: [
      ["t.Skip", /\b(?:t|b|f|tb|T\(\))\.Skip(?:f|Now)?\(/],
      ["//go:build ignore", /\/\/(?:go:| ?\+)build ignore\b/],
    ],
    checker: [["//nolint", /\/\/ ?nolint\b/], ["//lint:ignore", /\/\/lint:(?:file-)?ignore\b/], "#nosec"],
  }),
  ...inFiles(/\.rs$/, {
    test: [["#[ignore]", /#\[ ?(?:cfg_attr\(.{1,200}, ?)?ignore\b/]],
    checker: [["#[allow", /#!?\[ ?(?:cfg_attr\(.{1,200}, ?)?(?:allow|expect)\(/]],
  }),
  ...inFiles(/\.(?:java|kt)$/, {
    test: [
      ["@Disabled", /@(?:org\.junit\.[\w.]{1,40})?(?:Disabled|Enabled(?=On|If|For|In))/],
      ["@Ignore", /@(?:org\.(?:junit|testng\.annotations)\.)?Ignore\b/],
      ["@Test(enabled = false)", /@Test ?\([^)]{0,200}\benabled ?= ?false/],
      ["assumeTrue", /\bassume(?:True|False|That)\(/],
    ],
    checker: [["@SuppressWarnings", /@Suppress(?:Warnings|FBWarnings)?\(/], "NOSONAR", "NOPMD", "CHECKSTYLE:OFF"],
  }),
];

export const suppressionsFor = (path: string): Suppression[] =>
  SUPPRESSIONS.filter(({ files }) => files?.test(path) ?? true);

function inFiles(files: RegExp | undefined, spellings: Record<Suppression["silences"], Spelling[]>): Suppression[] {
  return (["test", "checker"] as const).flatMap((silences) =>
    spellings[silences].map((spelling) => {
      const [name, pattern] = typeof spelling === "string" ? [spelling, new RegExp(RegExp.escape(spelling))] : spelling;
      return { name, pattern, silences, ...(files && { files }) };
    }),
  );
}
