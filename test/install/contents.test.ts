// What the package holds. test/install/install.test.ts runs it.
import { globSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { LIBRARIES } from "../../scripts/libraries.js";
import { noticeOf } from "../../scripts/notices.js";
import { createSandbox, repository } from "../support/sandbox.ts";

const read = (path: string) => readFileSync(join(repository, path), "utf8");
const sources = globSync("src/**/*.ts", { cwd: repository }).map(read);
const notices = read("dist/NOTICES.txt");
const noticed = [...notices.matchAll(/^=+\n(\S+) \S+\n=+$/gm)].map(([, name]) => name);

const inSources = (pattern: RegExp) => [
  ...new Set(sources.flatMap((source) => [...source.matchAll(pattern)].map(([, found]) => found))),
];
const packagesIn = (pattern: RegExp) =>
  inSources(pattern)
    .filter((specifier) => !specifier.startsWith(".") && !isBuiltin(specifier))
    .map((specifier) => specifier.match(/^(@[^/]+\/)?[^/]+/)[0]);

test("every package that the source imports is declared, even for its types alone", () => {
  const imported = packagesIn(/^(?:import .*|export .*|\}) from "([^"]+)";$/gm);
  expect(imported).toContain("@babel/types");
  expect(Object.keys(manifest.devDependencies)).toEqual(expect.arrayContaining(imported));
});

test("an install from git fetches exactly the bundled packages that this one declares", () => {
  expect(noticed.filter((name) => name in manifest.devDependencies).sort()).toEqual(LIBRARIES.toSorted());
});

test("nothing that is bundled is installed as well", () => {
  expect(noticed.filter((name) => name in manifest.dependencies)).toEqual([]);
});

test.for(["zod", "re2js", "@babel/parser", "entities", "@leichtgewicht/ip-codec"])(
  "the licence of %s ships whole, whether we import it or a library does",
  (name) => {
    const [licence] = globSync(`node_modules/${name}/LICENSE*`, { cwd: repository });
    expect(noticed).toContain(name);
    expect(notices).toContain(read(licence).trim());
  },
);

test("a library with no licence stops the build", () => {
  using sandbox = createSandbox({ git: false, files: { "package.json": '{ "name": "nameless" }' } });
  expect(() => noticeOf(sandbox.workspace)).toThrow("nameless has no licence file");
});

test("every file that the code finds by its path is shipped", () => {
  const paths = inSources(/join\(packageRoot, "([^"]+)"/g);
  const isShipped = (path: string) =>
    ["package.json", ...manifest.files].some((entry) => `${path}/`.startsWith(`${entry}/`));
  expect(paths).toContain("dist/read-guard.js");
  expect(paths.filter((path) => !isShipped(path))).toEqual([]);
});
