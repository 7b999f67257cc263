import { mkdirSync, mkdtempDisposableSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ignoring } from "../../../common/files.ts";
import { messageOf } from "../../../common/text.ts";
import { columns } from "../../cli/help.ts";
import type { CommandContext, Definition, Run } from "../../cli/types.ts";
import { askGit } from "../../git.ts";
import { adlcDirectory } from "../../root.ts";
import { ulid } from "../../ulid.ts";
import { MODEL, TEST_COMMAND } from "../shared/flags.ts";
import { inShell, outputOf } from "../shared/programs.ts";

export const definition = {
  details: "It removes the scratch file, branch and worktree that it makes.",
  needs: ["commands"],
  parameters: {
    "test-cmd": TEST_COMMAND,
    gh: { type: "boolean", about: "Also check that gh is logged in" },
    llm: { type: "boolean", needs: ["model"], about: "Also check that the model answers" },
    worktrees: { type: "boolean", about: "Also check that a worktree can be added" },
    model: MODEL.model,
  },
} as const satisfies Definition;

const TESTS_TIMEOUT_MS = 30 * 60_000;
const GIT = ["git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];

export const run: Run<typeof definition> = async (flags, context) => {
  const tests = flags["test-cmd"];
  const trials: Record<string, (() => unknown) | false | undefined> = {
    bash: () => outputOf(context, inShell("true")),
    git: () => askGit(context, ["status"]),
    write: () => tryWriting(context),
    branch: () => tryBranching(context),
    worktrees: flags.worktrees && (() => tryWorktree(context)),
    "test-cmd": tests !== undefined && (() => outputOf(context, inShell(tests), { timeoutMs: TESTS_TIMEOUT_MS })),
    gh: flags.gh && (() => outputOf(context, ["gh", "auth", "status"])),
    llm: flags.llm && (() => context.model.ask("Answer with the one word: ready")),
  };
  const checks = [];
  for (const [name, trial] of Object.entries(trials)) {
    if (!trial) continue;
    const detail = await Promise.try(trial).then(() => "", messageOf);
    checks.push({ name, status: detail === "" ? "pass" : "fail", detail });
  }
  context.signal?.throwIfAborted();
  const failedNames = checks.filter(({ status }) => status === "fail").map(({ name }) => name);
  const json = { checks, verdict: failedNames.length === 0 ? "pass" : "fail", failedNames };
  const text = columns(checks.map(({ name, status, detail }) => [name, status, detail]));
  return { status: failedNames.length === 0 ? 0 : 2, json, text };
};

function tryWriting({ root }: CommandContext): void {
  const path = join(adlcDirectory(root), "tmp", `preflight-${ulid()}`);
  const outermostMade = mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "");
  rmSync(path);
  for (let folder = dirname(path); outermostMade && folder.startsWith(outermostMade); folder = dirname(folder)) {
    ignoring(["ENOENT", "ENOTEMPTY", "EEXIST"], () => rmdirSync(folder));
  }
}

/** Clearing up goes ahead even after an abort. */
const undo = (context: CommandContext, args: string[]): Promise<string> =>
  outputOf(context, [...GIT, ...args], { signal: undefined });

async function tryBranching(context: CommandContext): Promise<void> {
  const name = `preflight-${ulid()}`;
  await outputOf(context, [...GIT, "branch", name]);
  await undo(context, ["branch", "-D", name]);
}

async function tryWorktree(context: CommandContext): Promise<void> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "pi-adlc-preflight-"));
  await outputOf(context, [...GIT, "worktree", "add", "--detach", "--no-checkout", folder.path]);
  await undo(context, ["worktree", "remove", "--force", folder.path]);
}
