import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import {
  resolveReadPath,
  resolveToCwd,
} from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/tools/path-utils.js";
import { toolPath } from "../../src/host/paths.ts";
import { createSandbox } from "../support/sandbox.ts";

test("agrees with Pi's own code on every spelling", () => {
  const names = ["plain", "a b", "wide\u3000gap", "9\u202fAM.png", "cafe\u0301", "it\u2019s", "d\u2019e\u0301", "50%"];
  using sandbox = createSandbox({ git: false, files: Object.fromEntries(names.map((name) => [name, ""])) });
  const typed = [...names, "a\u00a0b", "9 AM.png", "caf\u00e9", "it's", "d'\u00e9", "@plain", "it's not", "plain/it's"];
  const paths = [
    ...typed.flatMap((name) => [name, `x/../${name}`, sandbox.path(name), pathToFileURL(sandbox.path(name)).href]),
    ...["~", "~/", "~/x", "~x", "~//etc", "", ".", "/", " plain"],
  ];
  for (const path of paths) {
    expect(toolPath("read", path, sandbox.workspace), path).toBe(resolveReadPath(path, sandbox.workspace));
    expect(toolPath("write", path, sandbox.workspace), path).toBe(resolveToCwd(path, sandbox.workspace));
  }
  expect(toolPath("edit", "it's", sandbox.workspace)).toBe(sandbox.path("it\u2019s"));
  expect(toolPath("ls", undefined, sandbox.workspace)).toBe(sandbox.workspace);
  expect(toolPath("write", "~/.bashrc", sandbox.workspace)).toBe(join(homedir(), ".bashrc"));
});
