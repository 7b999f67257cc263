import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { shellQuote, visibleLine, visibleText } from "../../src/common/text.ts";

test("controls and reordering marks are spelled out", () => {
  expect(visibleLine("a\x1b[2J\r\n\u202e\x9bé")).toBe("a\\e[2J\\r\\n\\u{202e}\\u{9b}é");
  expect(visibleText("a\n\tb\r")).toBe("a\n\tb\\r");
});

test("a line is cut to its limit, between characters", () => {
  expect(["abcd", "abcde", "ab😀😀"].map((text) => visibleLine(text, 4))).toEqual(["abcd", "abc…", "ab…"]);
});

test("a quoted word reaches the program unchanged", () => {
  const words = ["plain", "", "it's", "$(x) `y` *", "~", "a=b", "new\nline"];
  const output = execFileSync("sh", ["-c", `printf '<%s>' ${words.map(shellQuote).join(" ")}`], { encoding: "utf8" });
  expect(output).toBe(words.map((word) => `<${word}>`).join(""));
});
