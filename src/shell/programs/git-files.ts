import { worktreeRoot } from "../../git/repository.ts";
import type { Arguments } from "../arguments.ts";
import { isKnown } from "../holes.ts";
import { withoutDash } from "../operands.ts";
import { nameOf } from "../paths.ts";
import type { InvocationRecorder } from "../recorder.ts";
import { entryOf, isAmong } from "../tables.ts";
import type { Invocation } from "../types.ts";
import { ANY_DEPTH, asGlob } from "../wildcards.ts";
import { move, placements } from "./copying.ts";
import { pathsOfPathspecs } from "./git-pathspecs.ts";
import { recordUndoneDiff } from "./git-worktree.ts";
import { patchedFiles } from "./patches.ts";

const AUTHORSHIP = /^GIT_(?:AUTHOR|COMMITTER)_/;
const REVISION_BEFORE_PATH = /^[^:]*:(?!\()/;

/** Records the files that a git subcommand names, what it prints, and the commands that it is told to run. */
export function recordFileEffects(recorder: InvocationRecorder, subcommand: string, args: Arguments): void {
  entryOf(FILE_EFFECTS, subcommand)?.(recorder, args);
}

const FILE_EFFECTS: Record<string, (recorder: InvocationRecorder, args: Arguments) => void> = {
  show: showsContent,
  diff: showsContent,
  blame: showsContent,
  "cat-file": showsContent,
  "hash-object": showsContent,
  grep(recorder, args) {
    const startsWithPattern = !args.has("-e -f") && args.beforeDashes !== 0;
    showsContent(recorder, args, args.operands.slice(startsWithPattern ? 1 : 0));
  },
  stash(recorder, args) {
    if (args.operands[0] === "show" && args.has("-p --patch")) showsContent(recorder, args);
  },
  log(recorder, args) {
    if (args.has("-p --patch --output")) showsContent(recorder, args);
  },
  "ls-files"(recorder, { operands }) {
    recorder.printAnyOf(operands.length > 0 ? pathsOfPathspecs(recorder, operands) : [ANY_DEPTH]);
  },
  "rev-parse"(recorder, args) {
    const asksOneThing = recorder.args.length - recorder.args.indexOf("rev-parse") <= 3;
    if (!asksOneThing || !isKnown(recorder.cwd)) return;
    const root = () => worktreeRoot(recorder.cwd) ?? recorder.cwd;
    if (args.has("--show-toplevel")) recorder.print(`${root()}\n`);
    else if (args.has("--git-dir --git-common-dir --absolute-git-dir")) recorder.print(`${root()}/.git\n`);
    else if (args.has("--git-path")) recorder.print(`${root()}/.git/${args.operands[0]}\n`);
  },
  rm(recorder, args) {
    if (args.isOn("--cached") || args.isOn("-n --dry-run")) return;
    recorder.addEffects("remove", pathsOfPathspecs(recorder, args.operands), { recursive: args.has("-r") });
  },
  mv(recorder, args) {
    if (!args.isOn("-n --dry-run")) moveAll(recorder, args.operands);
  },
  apply(recorder, args) {
    const diff = recorder.read(args.operands);
    if (!recorder.invocation.mutates || args.has("--cached")) return;
    if (args.has("-R --reverse")) recordUndoneDiff(recorder, diff);
    recorder.addEffects("write", patchedFiles(diff.text, Number(args.value("-p") ?? 1)));
  },
  commit: (recorder, args) => recorder.addEffects("read", withoutDash(args.values("-F --file"))),
  clone(recorder, args) {
    const [url = "", folder = nameOf(url).replace(/\.git$/, "")] = args.operands;
    recorder.addEffects("create", [folder], { recursive: true });
    const isDownload = url.includes(":");
    if (isDownload) recorder.store(folder, recorder.unknownOutput());
    if (args.has("-c --config -u")) recorder.markUnread();
  },
  init: (recorder, { operands }) => recorder.addEffects("create", operands),
  archive: (recorder, args) => recorder.addEffects("write", args.values("-o --output")),
  "format-patch": (recorder, args) => recorder.addEffects("create", args.values("-o --output-directory")),
  bundle(recorder, { operands }) {
    if (operands[0] === "create") recorder.addEffects("write", operands.slice(1, 2));
  },
  config: (recorder, args) =>
    recorder.addEffects(recorder.invocation.mutates ? "write" : "read", args.values("-f --file")),
  worktree(recorder, args) {
    const [verb, ...paths] = args.operands;
    if (verb === "add") recorder.addEffects("create", paths.slice(0, 1), { recursive: true });
    if (verb === "remove") recorder.addEffects("remove", paths, { recursive: true });
    if (verb === "move") moveAll(recorder, paths);
  },
  rebase(recorder, args) {
    for (const command of args.values("-x --exec")) runAfterEachCommit(recorder, command);
  },
  bisect(recorder, { operands }) {
    if (isAmong(operands[0], "visualize view")) recorder.markUnread();
    const verbAt = recorder.args.indexOf("run");
    if (verbAt >= 0) runGivenCommand(recorder, recorder.args.slice(verbAt + 1).join(" "));
  },
  submodule(recorder) {
    const verbAt = recorder.args.indexOf("foreach");
    if (verbAt < 0) return;
    const { operands } = recorder.parseLeading("", recorder.args.slice(verbAt + 1));
    runGivenCommand(recorder, operands.join(" "));
  },
};

function showsContent(recorder: InvocationRecorder, args: Arguments, operands = args.operands): void {
  const showsSummaryOnly = args.has("--stat --name-only --name-status --numstat --quiet -l -c -e");
  // `revision:path` prints a file, and a bare operand may be one.
  const named = operands.map((operand) => operand.replace(REVISION_BEFORE_PATH, ""));
  const paths = named.filter((name) => isKnown(name) && /[./]/.test(name));
  recorder.addEffects(showsSummaryOnly ? "list" : "read", paths.map(asGlob));
  recorder.addEffects("write", args.values("--output"));
  if (args.has("--ext-diff -O --open-files-in-pager")) recorder.markUnread();
  if (args.has("--name-only -l")) recorder.printAnyOf([ANY_DEPTH]);
}

function moveAll(recorder: InvocationRecorder, operands: readonly string[]): void {
  for (const [source, destination] of placements(recorder, operands)) move(recorder, source, destination);
}

function runGivenCommand(recorder: InvocationRecorder, command: string): void {
  recorder.markUnread();
  recorder.runShell(command);
}

/** The worktree is another at each step, so what was read of the command holds only if it does nothing but commit. */
function runAfterEachCommit(recorder: InvocationRecorder, command: string): void {
  const { invocations } = recorder.reader.reading;
  const countBefore = invocations.length;
  recorder.runShell(command);
  const onlyCommits = ({ argv, env, unread, runsOnlyHooks }: Invocation): boolean =>
    argv[0] === "git" &&
    argv[1] === "commit" &&
    argv.every(isKnown) &&
    (!unread || runsOnlyHooks === true) &&
    [...env].every(([name, value]) => AUTHORSHIP.test(name) || recorder.invocation.env.get(name) === value);
  if (!isKnown(command) || !invocations.slice(countBefore).every(onlyCommits)) recorder.markUnread();
}
