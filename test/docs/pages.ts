// The manual's pages, parsed, so that tests can take their input from what a reader sees.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { repository } from "../support/sandbox.ts";

export const PAGES = globSync(["*.md", "docs/*.md"], { cwd: repository }).sort();

export const tokensOf = (page: string) => new MarkdownIt().parse(readFileSync(join(repository, page), "utf8"), {});

export const codeBlocksOf = (page: string, language: string) =>
  tokensOf(page)
    .filter(({ type, info }) => type === "fence" && info === language)
    .map(({ content }) => content);

export const inlinesOf = (page: string) => tokensOf(page).flatMap(({ children }) => children ?? []);

export interface Cell {
  text: string;
  /** What stands in backquotes. */
  code: string[];
}

/** The rows of all of a page's tables. A row has its cells by their columns' headings. */
export function rowsOf(page: string) {
  const rows: Record<string, Cell>[] = [];
  let headings: string[] = [];
  let cells: Cell[] = [];
  for (const { type, content, children } of tokensOf(page)) {
    if (type === "table_open") headings = [];
    if (type === "tr_open") cells = [];
    if (type === "inline") {
      const code = children.filter((child) => child.type === "code_inline").map((child) => child.content);
      cells.push({ text: content, code });
    }
    if (type !== "tr_close") continue;
    if (headings.length === 0) headings = cells.map(({ text }) => text);
    else rows.push(Object.fromEntries(headings.map((heading, column) => [heading, cells[column]])));
  }
  return rows;
}

/** Without what differs between two runs: wrapping, ids, and measured numbers. */
const steady = (text: string) =>
  text
    .replace(/\s+/g, " ")
    .replace(/\b[0-9a-f]{6,8}\b/g, "<id>")
    .replace(/\b(?:\d+m )?\d+s\b|[\d.]+ MiB|ABI \d+/g, "<measured>")
    .trim();

/** The lines of a page's sample that the real output does not have, in that order. A sample may leave lines out. */
export function linesMissingFrom(output: string, sample: string) {
  const real = steady(output);
  let from = 0;
  return sample.split("\n").filter((line) => {
    const at = real.indexOf(steady(line), from);
    if (at >= 0) from = at + steady(line).length;
    return at < 0;
  });
}
