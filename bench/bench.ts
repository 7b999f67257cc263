// npm run bench [-- <suite> [<its arguments>]]. Each suite is a program in suites/, run on its own.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, release } from "node:os";
import { join } from "node:path";
import { scratchFolder } from "../test/support/sandbox.ts";
import "../scripts/bundle.js";

const folder = join(import.meta.dirname, "suites");
const suites = readdirSync(folder).map((name) => name.replace(/\.ts$/, ""));
const [chosen, ...args] = process.argv.slice(2);
if (chosen && !suites.includes(chosen)) {
  console.error(`There is no suite "${chosen}". Choose from: ${suites.join(", ")}.`);
  process.exit(2);
}

console.log(`${availableParallelism()} × ${cpus()[0].model}, Linux ${release()}, Node ${process.version}`);
for (const suite of chosen ? [chosen] : suites) {
  console.log(`\n== ${suite}`);
  const home = scratchFolder();
  const { status } = spawnSync(process.execPath, ["--expose-gc", join(folder, `${suite}.ts`), ...args], {
    stdio: "inherit",
    env: { ...process.env, HOME: home, XDG_STATE_HOME: undefined },
  });
  rmSync(home, { recursive: true, force: true });
  if (status !== 0) process.exitCode = 1;
}
