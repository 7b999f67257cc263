import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, describe, vi } from "vitest";
import { repository } from "../support/sandbox.ts";

export const isRoot = process.getuid?.() === 0;

/** Runs the same tests on each back end, telling them which containment it claims. */
export function onBothBackends(define: (backend: { native: boolean; containment: string }) => void) {
  describe.each(["native", "portable"])("%s", (backend) => {
    beforeEach(() => void vi.stubEnv("PI_TETHER_BACKEND", backend === "portable" ? backend : undefined));
    afterEach(() => void vi.unstubAllEnvs());
    define({ native: backend === "native", containment: backend === "native" ? "tree" : "group" });
  });
}

/** A folder that any user can enter. Use with `using`. */
export function openFolder() {
  const path = mkdtempSync(join(tmpdir(), "tether-test-"));
  chmodSync(path, 0o777);
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

/** Copies the library to where a process that drops its privileges can still reach the keeper. */
export function copyLibrary(folder: string) {
  const parts = [
    "package.json",
    "bin",
    "dist",
    "build/Release/tether.node",
    "build/Release/tether-keeper",
    "build/Release/tether-broker",
    "node_modules/node-gyp-build",
  ];
  for (const part of parts) cpSync(join(repository, part), join(folder, part), { recursive: true, dereference: true });
  return join(folder, "dist/index.js");
}

/** Starts fixtures/<name>.js as a host of its own, in its own group. It gets the library's path first. */
export function startHost(
  name: string,
  args: string[] = [],
  { library = join(repository, "dist/index.js"), wrapper = [] as string[] } = {},
) {
  const [file, ...rest] = [
    ...wrapper,
    process.execPath,
    "--expose-gc",
    join(import.meta.dirname, "fixtures", `${name}.js`),
    library,
    ...args,
  ];
  const child = spawn(file, rest, {
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
    timeout: 280_000,
    killSignal: "SIGKILL",
  });
  const output = text(child.stdout);
  const exited = once(child, "exit");
  return {
    child,
    exited,
    async report() {
      const [code, signal] = await exited;
      if (code !== 0) throw new Error(`${name} ended with ${code ?? signal}`);
      return JSON.parse(await output);
    },
  };
}
