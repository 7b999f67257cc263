import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NODE_HEADERS, needs } from "../support/needs.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { copySources, must } from "./support.ts";

const COMPILING = { ...needs("Node's headers"), timeout: 300_000 };

/** The running Node's headers, laid out as by a Node that shares its libuv, such as conda-forge's. */
function copyWithLibuvApart(include: string) {
  cpSync(NODE_HEADERS, join(include, "node"), { recursive: true, dereference: true });
  for (const name of ["uv.h", "uv"]) {
    const original = [join(NODE_HEADERS, name), join(NODE_HEADERS, "..", name)].find((path) => existsSync(path));
    cpSync(original, join(include, name), { recursive: true, dereference: true });
    rmSync(join(include, "node", name), { recursive: true, force: true });
  }
}

test("the addon compiles for a Node that keeps libuv's headers beside its own", COMPILING, async () => {
  using sandbox = createSandbox();
  copySources(sandbox);
  const nodeFolder = join(sandbox.root, "node");
  copyWithLibuvApart(join(nodeFolder, "include"));
  const nodeGyp = join(repository, "node_modules/.bin/node-gyp");
  await must(sandbox, [nodeGyp, "configure"], { env: { npm_config_nodedir: nodeFolder } });
  await must(sandbox, ["make", "-C", "build", "-j2", "tether"]);
  expect(existsSync(sandbox.path("build/Release/tether.node"))).toBe(true);
});
