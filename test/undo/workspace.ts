// A repository under Undo, in any of git's formats, with a model that runs scripts and a user who runs `--undo`.
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { onTestFinished, vi } from "vitest";
import { undoFromShell } from "../../src/undo/shell.ts";
import { Undo } from "../../src/undo/undo.ts";
import { needs, reftableGit } from "../support/needs.ts";
import { createSandbox } from "../support/sandbox.ts";

export const FORMATS = [
  { format: "loose", flags: "", options: needs() },
  { format: "packed", flags: "", options: needs() },
  { format: "sha256", flags: "--object-format=sha256", options: needs() },
  { format: "reftable", flags: "--ref-format=reftable", options: needs("a git with reftable") },
];

const START = `printf '*.db\\n' >.gitignore; for name in a b c d; do echo $name >$name; done
  git add -A; git commit -qm first; echo a2 >a; git commit -qam second
  git switch -qc side; echo side >side; git add side; git commit -qm side; git switch -q main`;

export async function openWorkspace({ format, flags }, { setUp = "true", within = "." } = {}) {
  if (format === "reftable") vi.stubEnv("PATH", `${dirname(reftableGit())}:${process.env.PATH}`);
  const box = createSandbox({ git: false });
  const sh = (script: string, cwd = within) =>
    execFileSync("sh", ["-ec", script], { cwd: box.path(cwd), env: box.env, stdio: "pipe", encoding: "utf8" });
  sh(`git init -q ${flags}; ${START}\n${setUp}\n${format === "packed" ? "git gc -q" : ""}`, ".");
  const undo = await Undo.open({ workspace: box.path(within), home: box.home });
  onTestFinished(() => {
    undo.close();
    box[Symbol.dispose]();
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  });
  let runs = 0;
  /** `meanwhile` is what somebody else does before the command has ended. */
  const run = async (script: string, meanwhile = "true") => {
    const saved = await undo.begin({
      tool: "bash",
      subject: `./script-${++runs}`,
      decision: { unread: true, destroys: [] },
    });
    sh(script);
    sh(meanwhile);
    return { notice: (await undo.finish(saved, false)).join("\n"), before: saved.point.id };
  };
  const shell = async (...args: string[]) => {
    let output = "";
    for (const method of ["log", "error"]) vi.spyOn(console, method).mockImplementation((text) => (output += text));
    const code = await undoFromShell(args, box.path(within));
    return { code, output, wayBack: /--undo (\w+)$/.exec(output)?.[1] };
  };
  /** All that git says of a worktree. */
  const state = (cwd = within) =>
    sh(
      `git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git stash list --format='%H %gs'
      git ls-files -sv; git --no-optional-locks status -s; git config --local -l | sort`,
      cwd,
    );
  return { box, sh, run, shell, state, quit: () => undo.close() };
}
