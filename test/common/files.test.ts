import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { resolveAll, resolveExisting } from "../../src/common/files.ts";
import { createSandbox } from "../support/sandbox.ts";

test("many paths at once lead where each does alone", () => {
  using box = createSandbox({ git: false, files: { "deep/real/file": "" } });
  const links = { near: "deep/real", far: box.path("near/file"), dangling: "deep/absent/more", up: "near/.." };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, box.path(name));
  const expected = {
    "near/file": "deep/real/file",
    "near/absent/below": "deep/real/absent/below",
    "near/..": "deep",
    far: "deep/real/file",
    "far/below-a-file": "deep/real/file/below-a-file",
    "dangling/below": "deep/absent/more/below",
    "up/real/": "deep/real",
  };
  const paths = Object.keys(expected).map((path) => `${box.workspace}/${path}`);
  expect(resolveAll(paths)).toEqual(Object.values(expected).map(box.path));
  expect(resolveAll(["/", ...paths])).toEqual(["/", ...paths].map(resolveExisting));
});
