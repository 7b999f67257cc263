// pnpm, uv and bun install by hard links from one store, so a file in a project's `node_modules` or `.venv` can be the
// very file of an installed program. Landlock goes by paths and would let it be written. So the program gets copies.
import { createHash } from "node:crypto";
import { constants, mkdirSync, type Stats } from "node:fs";
import { copyFile, lstat, readdir, rename, rm, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import pMap from "p-map";
import {
  errorCode,
  ignoring,
  MISSING,
  resolveExisting,
  stateDirectory,
  UNWRITABLE,
  writeAtomically,
} from "../common/files.ts";
import { statOf } from "../shell/paths.ts";
import { cachePaths, findBelow } from "./cache-paths.ts";
import { readIfFile } from "./files.ts";
import type { Places } from "./places.ts";

interface Installer {
  root: string;
  /** The folders of its programs, below the root. */
  programs: string;
  /** What changes whenever it installs one. */
  stamps: string;
}

const INSTALLERS: Installer[] = [
  {
    root: "$PNPM_HOME",
    programs: "global .tools package-manager-store store/v*/links",
    stamps: "global/* global/*/pnpm-lock.yaml .tools/* package-manager-store/*/links/*",
  },
  { root: "$XDG_CACHE_HOME/pnpm", programs: "dlx", stamps: "dlx/*" },
  { root: "$UV_TOOL_DIR", programs: "*", stamps: "*/lib/*/site-packages" },
  { root: "$UV_CACHE_DIR", programs: "environments-v*/*/*", stamps: "environments-v*/*" },
  { root: "$PIPX_HOME", programs: "venvs", stamps: "venvs/*/lib/*/site-packages" },
  { root: "$BUN_INSTALL", programs: "install/global", stamps: "install/global/*" },
];
const PI_PACKAGES = { programs: "npm", stamps: "npm/*" };
const AT_ONCE = 8;

/** The programs that the user has installed by hard links. */
export class LinkedPrograms {
  readonly #installers: Installer[];
  /** The stamp of each root when its programs were last separated. */
  readonly #separated = new Map<string, string | undefined>();

  constructor({ home, agentDir }: Places, env: NodeJS.ProcessEnv) {
    const located = INSTALLERS.flatMap((installer) =>
      cachePaths(installer.root, home, env).map((root) => ({ ...installer, root })),
    );
    this.#installers = [...located, { root: agentDir, ...PI_PACKAGES }];
  }

  /** Afterwards no program shares a file with a store or a project. It has work to do only after an install. */
  async separate(): Promise<void> {
    for (const installer of this.#installers) {
      const { root, programs } = installer;
      const separated = this.#separated.getOrInsertComputed(root, () => readIfFile(recordOf(root)) ?? NO_PROGRAMS);
      if (separated === stampOfInstalls(installer)) continue;
      for (const folder of findBelow(root, programs)) await separateFolder(resolveExisting(join(root, folder)));
      this.#remember(root, stampOfInstalls(installer));
    }
  }

  #remember(root: string, stamp: string): void {
    this.#separated.set(root, stamp);
    ignoring(UNWRITABLE, () => {
      mkdirSync(dirname(recordOf(root)), { recursive: true, mode: 0o700 });
      writeAtomically(recordOf(root), stamp, 0o600);
    });
  }
}

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 32);

const NO_PROGRAMS = digest("");

const recordOf = (root: string): string => stateDirectory("separated", digest(root));

function stampOfInstalls({ root, stamps }: Installer): string {
  const describe = (path: string): string => {
    const stats = statOf(join(root, path));
    return `${path} ${stats?.ino} ${stats?.mtimeMs}`;
  };
  const paths = findBelow(root, stamps);
  return paths.length === 0 ? NO_PROGRAMS : digest(paths.map(describe).join("\n"));
}

async function separateFolder(folder: string): Promise<void> {
  const entries = (await readdir(folder, { withFileTypes: true }).catch(unlessOutOfReach)) ?? [];
  const files = entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name));
  await pMap(files, (path) => separateFile(path).catch(unlessOutOfReach), { concurrency: AT_ONCE });
  for (const entry of entries) if (entry.isDirectory()) await separateFolder(join(folder, entry.name));
}

async function separateFile(path: string): Promise<void> {
  const stats: Stats = await lstat(path);
  if (stats.nlink === 1) return;
  const draft = join(dirname(path), `.pi-tether-${process.pid}-${digest(path)}`);
  try {
    await copyFile(path, draft, constants.COPYFILE_FICLONE);
    // Python compares this time with the one in its compiled files.
    await utimes(draft, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** It has been removed meanwhile, or is not the user's to change. Any other failure keeps the command from running. */
function unlessOutOfReach(error: unknown): undefined {
  if ([...MISSING, "EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "")) return undefined;
  throw error;
}
