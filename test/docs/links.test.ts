import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../support/sandbox.ts";
import { inlinesOf, PAGES, tokensOf } from "./pages.ts";

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => children.map(({ content }) => content).join(""))
    .map((heading) =>
      heading
        .toLowerCase()
        .replaceAll(" ", "-")
        .replace(/[^\p{L}\d_-]/gu, ""),
    );

const linksOf = (page: string) =>
  inlinesOf(page)
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((link) => !URL.canParse(link))
    .map((link) => {
      const [path, anchor] = link.split("#");
      return { link, target: path ? join(dirname(page), path) : page, anchor };
    });

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !existsSync(join(repository, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});

test("the package holds every page that its pages link to", () => {
  const { files } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));
  const isPacked = (path: string) => ["README.md", ...files].some((entry) => `${path}/`.startsWith(`${entry}/`));
  const targets = PAGES.filter(isPacked)
    .flatMap(linksOf)
    .map(({ target }) => target);
  expect(targets).toContain("docs/undo.md");
  expect(targets.filter((target) => !isPacked(target))).toEqual([]);
});

test("the README leads to every page of the manual", () => {
  const manual = PAGES.filter((page) => page.startsWith("docs/"));
  expect(manual).toContain("docs/undo.md");
  expect(linksOf("README.md").map(({ target }) => target)).toEqual(expect.arrayContaining(manual));
});

test("the README and the two guides are a short read", () => {
  const pages = ["README.md", "docs/first-ten-minutes.md", "docs/troubleshooting.md"];
  const words = pages.flatMap((page) => readFileSync(join(repository, page), "utf8").split(/\s+/));
  expect(words.length).toBeLessThan(3000);
});
