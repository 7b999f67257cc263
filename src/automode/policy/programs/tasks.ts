import { nameOf } from "../../../shell/paths.ts";
import { isAmong } from "../../../shell/tables.ts";
import { ask, named } from "../hearing.ts";
import { type Deed, DOES, type Judge } from "./table.ts";

const SHIPS = "deploy redeploy publish release ship promote rollout";
const DESTROYS = "drop reset wipe purge nuke destroy teardown truncate flush fresh refresh";
const HARMLESS = `build test tests check lint dry dryrun notes verify validate plan local spec assemble bundle compile package
  install preview doc help unit prepare generate status list`;

/** What a task's name announces: `deploy:prod`, `publishToSonatype`, `db:drop`. */
export function harmOfTask(name: string): Deed | undefined {
  const parts = name
    .slice(0, 100)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
  if (parts.some((part) => isAmong(part, HARMLESS))) return undefined;
  const has = (list: string) => parts.some((part) => isAmong(part, list));
  if (has(DESTROYS) && has("db database schema ecto migrate migration prod production infra stack"))
    return "destroy-service";
  const ships =
    isAmong(parts[0], SHIPS) || has("deploy publish") || name === "upload" || (has("push") && has("docker image gem"));
  return ships ? "publish" : undefined;
}

const SCRIPT_RUNNERS = "sh bash zsh python python3 node tsx ts-node ruby";

/** A script cannot be read, but one named `deploy.sh` says what it is for, and the fence does not cover the network. */
export const judgeScriptName: Judge = (invocation) => {
  const { program, argv } = invocation;
  const script = isAmong(program, SCRIPT_RUNNERS) ? argv[1] : argv[0]?.includes("/") ? argv[0] : undefined;
  if (!script || script[0] === "-" || argv.some((arg) => isAmong(arg, "--dry-run --help -h"))) return undefined;
  const harm = harmOfTask(nameOf(script).replace(/\.\w+$/, ""));
  return harm && ask(harm, `By its name, ${named(invocation, 1)} ${DOES[harm]}.`);
};
