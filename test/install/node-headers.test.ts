import { cpSync, existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createSandbox, repository } from "../support/sandbox.ts";
import { copySources, must } from "./support.ts";

const HEADERS = join(dirname(process.execPath), "../include");

/** The running Node's headers, laid out as by a Node that shares its libuv, such as conda-forge's. */
function copyWithLibuvApart(include: string) {
  cpSync(join(HEADERS, "node"), join(include, "node"), { recursive: true, dereference: true });
  for (const name of ["uv.h", "uv"]) {
    const original = [join(HEADERS, "node", name), join(HEADERS, name)].find((path) => existsSync(path));
    cpSync(original, join(include, name), { recursive: true, dereference: true });
    rmSync(join(include, "node", name), { recursive: true, force: true });
  }
}

test.skipIf(!existsSync(join(HEADERS, "node")))(
  "the addon compiles for a Node that keeps libuv's headers beside its own",
  { timeout: 300_000 },
  async () => {
    using sandbox = createSandbox();
    copySources(sandbox);
    const nodeFolder = join(sandbox.root, "node");
    copyWithLibuvApart(join(nodeFolder, "include"));
    const nodeGyp = join(repository, "node_modules/.bin/node-gyp");
    await must(sandbox, [nodeGyp, "configure"], { env: { npm_config_nodedir: nodeFolder } });
    await must(sandbox, ["make", "-C", "build", "-j2", "tether"]);
    expect(existsSync(sandbox.path("build/Release/tether.node"))).toBe(true);
  },
);
