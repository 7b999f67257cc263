import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { Options } from "execa";
import { expect } from "vitest";
import { commandsOnPath } from "../../src/common/files.ts";
import { runIn } from "../support/launcher.ts";
import { repository, type Sandbox } from "../support/sandbox.ts";

const { homedir } = userInfo();
const inherited = Object.entries(process.env).filter(([name]) =>
  /^(npm_config_(registry|userconfig|cache|cafile|nodedir)|(https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name),
);

/** npm as the person who runs the tests has configured it, which a scratch home would lose. */
export const NPM_ENV = {
  npm_config_userconfig: join(homedir, ".npmrc"),
  npm_config_cache: join(homedir, ".npm"),
  ...Object.fromEntries(inherited),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
};

/** Runs a program that has to succeed, and returns all that it printed. */
export async function must(sandbox: Sandbox, argv: string[], options: Options = {}) {
  const { exitCode, all } = await runIn(sandbox, argv, { ...options, all: true, env: { ...NPM_ENV, ...options.env } });
  expect(exitCode, `${argv.join(" ")}\n${all}`).toBe(0);
  return String(all);
}

/** The working tree as a repository of its own, so that building and packing leave the checkout alone. */
export function copySources(sandbox: Sandbox) {
  const listing = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: repository,
    encoding: "utf8",
  });
  for (const name of listing.split("\0").filter((name) => name && existsSync(join(repository, name)))) {
    cpSync(join(repository, name), sandbox.path(name));
  }
  sandbox.git("add", "-A");
  sandbox.git("commit", "-qm", "Sources");
  sandbox.git("update-server-info");
  // Not a symbolic link, through which tsc cannot name the types of other packages.
  const copy = 'cp -al "$0" . 2>/dev/null || cp -a "$0" .';
  execFileSync("sh", ["-c", copy, join(repository, "node_modules")], { cwd: sandbox.workspace });
}

const onPath = (name: string) => commandsOnPath(name, process.env.PATH).next().value;

/** A PATH with what Pi, npm and git need, and no compiler, make, Python or Pi. */
export function barePath(folder: string, node = process.execPath, npm?: string) {
  mkdirSync(folder);
  symlinkSync(node, join(folder, "node"));
  symlinkSync(npm ?? onPath("npm"), join(folder, "npm"));
  for (const name of ["sh", "bash", "env", "git", "mkdir", "sleep", "sed", "basename", "uname"]) {
    symlinkSync(onPath(name), join(folder, name));
  }
  return folder;
}

/** Pi clones only over a network protocol. Use with `await using`. */
export async function serveRepository(gitDir: string) {
  const server = createServer(({ url = "" }, response) => {
    const path = join(gitDir, new URL(url, "http://127.0.0.1").pathname.replace("/team/pi-tether.git", ""));
    if (existsSync(path)) response.end(readFileSync(path));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/team/pi-tether.git`,
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}
