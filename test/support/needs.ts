// The one way to skip a test. skip-reporter.ts names what was skipped, and makes that a failure in CI.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { commandsOnPath } from "../../src/common/files.ts";
import { capabilities } from "../../src/supervisor/capabilities.ts";
import { UNSHARE } from "./network.ts";

/** Debian keeps sshd off an ordinary user's PATH. */
const SEARCH_PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

export const NODE_HEADERS = join(dirname(process.execPath), "../include/node");

export const programPath = (name: string) => commandsOnPath(name, SEARCH_PATH).next().value;

/** The first git that has reftable, which came with 2.45. `.ci/run` installs one in the cache if the PATH has none. */
export function reftableGit() {
  const cache = `${userInfo().homedir}/.cache/pi-tether-git/bin`;
  const hasReftable = (git: string) => String(spawnSync(git, ["init", "-h"]).stdout).includes("ref-format");
  return commandsOnPath("git", `${process.env.PATH}:${cache}`).find(hasReftable);
}

/** What a test may need besides a program. */
const FEATURES = {
  root: () => process.getuid() === 0,
  "a git with reftable": reftableGit,
  "Debian's Maven plugins": () => existsSync("/usr/share/maven-repo/org/apache/maven/plugins/maven-install-plugin"),
  "Debian's Python libraries": () =>
    spawnSync("/usr/bin/python3", ["-c", "import flask, pip, psycopg2, pytest, redis"]).status === 0,
  "Node's headers": () => existsSync(NODE_HEADERS),
  Landlock: () => capabilities().fence.available,
  "Landlock's signal scopes": () => capabilities().fence.scopesSignals,
  "a broker": () => capabilities().network.available,
  "network namespaces": () =>
    ["ip", "nsenter", "openssl"].every(programPath) &&
    spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "true"]).status === 0,
  "PID namespaces": () =>
    spawnSync("unshare", ["--map-root-user", "--pid", "--fork", "--mount-proc", "true"]).status === 0,
};

/** `.ci/run` runs the tests that need these once more, as root, since a machine may deny them to a user. */
const PRIVILEGES = ["root", "PID namespaces", "network namespaces"];

const has = (need: string) => Boolean(Object.hasOwn(FEATURES, need) ? FEATURES[need]() : programPath(need));

/**
 * Options for a test or a suite that needs more than the build tools: programs by name, or the features above.
 *
 *     test("the dialog shows", needs("tmux", "Landlock"), async () => {});
 */
export function needs(...wanted: string[]) {
  const lacks = wanted.filter((need) => !has(need));
  const tags = wanted.some((need) => PRIVILEGES.includes(need)) ? ["privileged"] : [];
  return lacks.length > 0 ? { tags, skip: true, meta: { lacks } } : { tags };
}
