import { redirectsGit, runsProgram } from "../../git/program-settings.ts";
import { isSecretName } from "../../secrets/redact.ts";
import type { Arguments } from "../../shell/arguments.ts";
import { configWrites } from "../../shell/git-arguments.ts";
import { isKnown } from "../../shell/holes.ts";
import { isAmong } from "../../shell/tables.ts";
import { asGlob, spellingOf } from "../../shell/wildcards.ts";
import { ask, type Objection } from "../objection.ts";
import { OVERWRITING, rewritesOfPush } from "../remote-rewrites.ts";
import { hasSecretName } from "../secret-paths.ts";

/** The harm that a git subcommand's own arguments show. */
export function checkGitSubcommand(subcommand: string, args: Arguments): Objection | undefined {
  return CHECKS.get(subcommand)?.(args) || undefined;
}

type SubcommandCheck = (args: Arguments) => Objection | false | undefined;

const loses = (what: string): Objection => ask("discard-work", `It ${what}.`);
const forces = (args: Arguments): boolean => args.has("-f --force");

const REWRITES_HISTORY = loses("rewrites the whole history");
const MOVES_BRANCH = loses("deletes or moves a branch whose commits may be nowhere else");
const SHOWS_CREDENTIALS = ask("secret", "It prints or changes stored credentials.");

const CHECKS = new Map<string, SubcommandCheck>(
  Object.entries<SubcommandCheck>({
    push: checkPush,
    "send-pack": checkPush,
    config: checkConfig,
    fetch: checkFetch,
    pull: checkFetch,
    lfs: checkLfs,
    add: checkAdd,
    commit: checkStagedNames,
    subtree: ({ operands }) =>
      operands[0] === "push" && ask("publish", "It publishes a folder as a branch of a remote."),
    "filter-branch": () => REWRITES_HISTORY,
    "filter-repo": () => REWRITES_HISTORY,
    stash: ({ operands }) => isAmong(operands[0], "drop clear") && loses("deletes stashed work"),
    branch: (args) => (args.has("-D") || (forces(args) && args.has("-d --delete"))) && MOVES_BRANCH,
    reflog: ({ operands }) =>
      isAmong(operands[0], "expire delete drop") && loses("erases the reflog, by which lost commits are found"),
    gc: (args) => isAmong(args.value("--prune"), "now all") && loses("deletes unreachable commits for good"),
    prune: (args) => !args.isOn("-n --dry-run") && loses("deletes unreachable commits for good"),
    "update-ref": (args) =>
      (args.has("-d --stdin") || /^(?:HEAD|refs\/heads\/)/.test(args.operands[0] ?? "")) &&
      loses("deletes or moves a reference"),
    worktree: (args) =>
      args.operands[0] === "remove" && forces(args) && loses("removes a worktree with its uncommitted changes"),
    remote: ({ operands }) =>
      isAmong(operands[0], "set-url remove rm") && ask("git-config", "It changes where the repository is pushed."),
    credential: () => SHOWS_CREDENTIALS,
    "credential-store": () => SHOWS_CREDENTIALS,
    "credential-cache": () => SHOWS_CREDENTIALS,
    "send-email": () => ask("publish", "It sends mail."),
    maintenance: ({ operands }) =>
      isAmong(operands[0], "start register") && ask("startup-file", "It schedules git to run later, unattended."),
  }),
);

const TAG_REFSPEC = /^(?:v\d+\.\d|refs\/tags\/)/;
/** A wildcard among the sources, or the stash. */
const SWEEPING_REFSPEC = /^(?:[^:]*\*|(?:refs\/)?stash(?:$|[:@^~]))/;
const DEPLOYING_REMOTE = /^(?:heroku|dokku|prod|production|deploy)$/;
const ADDRESS_OF_HOST = /^(?!file:\/\/)[^/]+:/;

function checkPush(args: Arguments): Objection | undefined {
  const [remote = args.value("--repo") ?? "", ...refspecs] = args.operands;
  if (args.isOn("-n --dry-run")) return undefined;
  const rewrites = rewritesOfPush(args);
  if (rewrites.some((way) => OVERWRITING.includes(way))) {
    return ask("rewrite-remote", "A force push overwrites history that others may have.");
  }
  if (rewrites.length > 0) return ask("rewrite-remote", "It deletes a branch or a tag on the remote.");
  if (args.has("--tags --follow-tags") || refspecs.some((refspec) => TAG_REFSPEC.test(refspec))) {
    return ask("publish", "It pushes tags, which commonly publishes a release.");
  }
  if (args.has("--all --branches") || refspecs.some((refspec) => SWEEPING_REFSPEC.test(spellingOf(refspec)))) {
    return ask(
      "publish",
      "It pushes more than the branches that it names, such as the user's private ones or the stash.",
    );
  }
  if (DEPLOYING_REMOTE.test(remote) || ADDRESS_OF_HOST.test(remote)) {
    return ask("publish", `It pushes to ${remote}, which deploys or is no remote of the project.`);
  }
  return undefined;
}

const OTHER_SENSITIVE_KEY = /^remote\.|^core\.bare|(?:gpgsign|sslverify)$/i;

function checkConfig(args: Arguments): Objection | undefined {
  if (!configWrites(args)) {
    return args.operands.some(isSecretName) ? ask("secret", "It prints a stored credential.") : undefined;
  }
  if (args.has("--global --system")) return ask("git-config", "It changes git's settings for every repository.");
  const key = args.operands.find((operand) => operand.includes(".")) ?? "";
  // A harmless section can be given the name of one that runs programs.
  const renames = args.has("--rename-section") || args.operands[0] === "rename-section";
  const mayBeAnyKey = key === "" || !isKnown(key) || renames;
  const isSensitive = mayBeAnyKey || runsProgram(key) || redirectsGit(key) || OTHER_SENSITIVE_KEY.test(key);
  if (!isSensitive) return undefined;
  return ask(
    "git-config",
    `It changes ${key || "git's settings"}, which decides what git runs or where it sends work.`,
  );
}

const INTO_LOCAL_BRANCH = /:(?!refs\/(?:remotes|tags))./;

function checkFetch(args: Arguments): Objection | undefined {
  const overwritesBranch = (refspec: string) => INTO_LOCAL_BRANCH.test(refspec) && (refspec[0] === "+" || forces(args));
  return args.operands.slice(1).some(overwritesBranch) ? MOVES_BRANCH : undefined;
}

function checkLfs({ operands: [verb, mode] }: Arguments): Objection | undefined {
  if (isAmong(verb, "install uninstall")) return ask("git-config", "It changes git's hooks and filters.");
  const destroys = verb === "prune" || (verb === "migrate" && mode !== "info");
  return destroys ? loses("deletes large files or rewrites their history") : undefined;
}

function checkAdd(args: Arguments): Objection | undefined {
  const addsAll = args.has("-A --all") || args.operands.some((operand) => isAmong(spellingOf(operand), ". *"));
  if (addsAll && forces(args)) return ask("secret", "It puts every ignored file, such as .env, into the repository.");
  return checkStagedNames(args);
}

function checkStagedNames(args: Arguments): Objection | undefined {
  const secret = args.operands.map(asGlob).find(hasSecretName);
  return secret === undefined
    ? undefined
    : ask("secret", `It puts ${secret}, which holds secrets, into the repository.`);
}
