import { realpathSync } from "node:fs";
import { createRequire, findPackageJSON } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { attempt, commandsOnPath, readText } from "../common/files.ts";
import { visibleLine } from "../common/text.ts";
import type { PiModule } from "./pi.ts";

const PI_PACKAGE = "@earendil-works/pi-coding-agent";
/** We rely on parts of Pi that it does not document, and these change between minor versions. */
const TESTED_SERIES = "1.11";
const INSTALL = `\`npm install -g --ignore-scripts ${PI_PACKAGE}@${TESTED_SERIES}\``;

export interface InstalledPi {
  version: string;
  /** The folder of Pi's package. */
  root: string;
  /** A JavaScript file, to be run with `process.execPath`. */
  cli: string;
}

/** The Pi that typing `pi` starts, or else one installed beside us. Loads none of it, and rejects with one sentence. */
export async function findPi(env: NodeJS.ProcessEnv = process.env): Promise<InstalledPi> {
  const commands = [...commandsOnPath("pi", env.PATH)];
  for (const command of commands) {
    const pi = packageHolding(command) ?? packageHolding(await scriptBehind(command, env));
    if (pi) return requireTested(pi);
  }
  const beside = packageHolding(attempt(() => findPackageJSON(PI_PACKAGE, import.meta.url)));
  if (beside) return requireTested(beside);
  throw new Error(
    commands[0]
      ? `${visibleLine(commands[0])} is not a Pi that runs on Node, so install one with ${INSTALL}.`
      : `Pi was not found on the PATH, so install it with ${INSTALL}.`,
  );
}

/** The bundle beside Pi's program has the exports of its SDK entry, and loads in a third of the time. */
export function loadPi({ cli }: InstalledPi): PiModule {
  return createRequire(cli)("./index.js");
}

function packageHolding(file: string | undefined): InstalledPi | undefined {
  const real = file && attempt(() => realpathSync(file));
  if (!real || !/\.js(?:on)?$/.test(real)) return undefined;
  for (let root = dirname(real); root !== dirname(root); root = dirname(root)) {
    const manifest = attempt(() => JSON.parse(readText(join(root, "package.json"))));
    if (manifest?.bin?.pi) return { version: String(manifest.version), root, cli: join(root, manifest.bin.pi) };
    if (manifest?.name) break;
  }
  return undefined;
}

/** Pi's installer, pnpm and version managers put a wrapper on the PATH. Node tells what that starts, and stops. */
async function scriptBehind(wrapper: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { run } = await import("../supervisor/run.ts");
  const tell = encodeURIComponent("console.log(process.argv[1]);process.exit()");
  const { stdout } = await run(wrapper, ["--version"], {
    env: { ...env, NODE_OPTIONS: `--import=data:text/javascript,${tell}` },
    timeoutMs: 10_000,
  });
  return stdout.split("\n").findLast(isAbsolute);
}

function requireTested(pi: InstalledPi): InstalledPi {
  if (pi.version.startsWith(`${TESTED_SERIES}.`)) return pi;
  throw new Error(
    `Pi ${visibleLine(pi.version)} in ${visibleLine(pi.root)} is outside the tested range (${TESTED_SERIES}.x), ` +
      `so install a tested one with ${INSTALL}.`,
  );
}
