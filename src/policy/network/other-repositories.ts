// A host cannot tell one repository from another, so the command's text must.
import { parseRemoteAddress, repositoryNameOf } from "../../git/addresses.ts";
import { addressesOf } from "../../git/remotes.ts";
import { valuesOf } from "../../git/settings.ts";
import { type GitSetup, gitSetup } from "../../git/setup.ts";
import { parseGit } from "../../shell/git-arguments.ts";
import { alternativesOf, isKnown } from "../../shell/holes.ts";
import { isAmong } from "../../shell/tables.ts";
import type { GitRun, Invocation, Reading } from "../../shell/types.ts";
import type { CommandCheck } from "../command-check.ts";
import { possibleRemotes } from "../configured-push.ts";
import { settingsOf } from "../git-code.ts";
import { ask, type Objection, quoteCommand } from "../objection.ts";
import { postOf } from "./forge-posts.ts";
import { addressesFor, isOneOf, leavesThisFolder, ownRemotes } from "./remotes.ts";

/** Asks about a push or a post to a repository that was no remote when the Pi session began. */
export async function checkOtherRepositories(check: CommandCheck): Promise<void> {
  for (const run of check.reading.gitRuns) check.addFinding(checkPush(run, check), run.by);
  for (const by of check.reading.invocations) {
    if (isAmong(by.program, "gh glab")) check.addFinding(await checkPost(by, check), by);
  }
}

function checkPush(run: GitRun, check: CommandCheck): Objection | undefined {
  if (!run.activities.includes("push")) return undefined;
  const { reading, context, findings } = check;
  const isAlreadyAsked = findings.some(({ by, finding }) => by === run.by && finding.harm === "publish");
  if (parseGit(run.by.argv).args.isOn("-n --dry-run") || (isAlreadyAsked && leavesThisFolder(run.remote ?? ""))) {
    return undefined;
  }
  const addresses = pushedAddresses(run, reading);
  const own = ownRemotes(run.setup, context);
  const other = addresses.find((address) => mayLeave(address) && !isOneOf(address, own));
  return other === undefined ? undefined : askAboutRemote(run.by, "pushes", other);
}

export function pushedAddresses(run: GitRun, reading: Reading): string[] {
  const remotes = run.remote === undefined ? possibleRemotes(undefined, settingsOf(run, reading)) : [run.remote];
  return remotes.flatMap((remote) => addressesFor(run, remote, reading));
}

const mayLeave = (address: string): boolean => leavesThisFolder(address) || !isKnown(address.slice(0, 2));

const askAboutRemote = (by: Invocation, verb: string, address: string): Objection =>
  ask(
    "other-repository",
    `${quoteCommand(by, 1)} ${verb} to ${repositoryNameOf(address)}, which the agent added, or which was no remote when this Pi session began.`,
  );

async function checkPost(by: Invocation, { reading, context }: CommandCheck): Promise<Objection | undefined> {
  const post = postOf(by);
  if (!post) return undefined;
  for (const cwd of alternativesOf(reading, by.cwd)) {
    const setup = isKnown(cwd) ? await gitSetup({ cwd, home: context.places.home }) : undefined;
    const own = ownRemotes(setup, context);
    const ownPaths = own.map((address) => parseRemoteAddress(address)?.path.toLowerCase());
    const named = post.repositories.flatMap((name) => alternativesOf(reading, name));
    const otherName = named.find((name) => !ownPaths.some((path) => namesPath(name, path)));
    if (otherName !== undefined) {
      return ask("publish", `${quoteCommand(by)} posts to ${otherName}, which is no remote of the project.`);
    }
    if (!post.usesRemotes) continue;
    if (!setup) return ask("other-repository", `${quoteCommand(by)} posts to a repository that is not known.`);
    const other = defaultRepositories(by, setup, reading).find(
      (address) => mayLeave(address) && !isOneOf(address, own),
    );
    if (other !== undefined) return askAboutRemote(by, "may post", other);
  }
  return undefined;
}

/** The clients take `owner/name`, `host/owner/name`, or an address of git's. */
function namesPath(name: string, path: string | undefined): boolean {
  const given = (parseRemoteAddress(name)?.path ?? name).toLowerCase();
  return given === path || (given.replace(/^[^/]*\.[^/]*\//, "") === path && given.split("/").length > 2);
}

/** With no repository named, a client chooses among the remotes, and prefers one called `upstream`. */
function defaultRepositories(by: Invocation, setup: GitSetup, reading: Reading): string[] {
  const settings = [...setup.settings, ...reading.storedGitSettings];
  const addresses = addressesOf(settings, undefined);
  const host = parseRemoteAddress(addresses[0] ?? "")?.host;
  const chosen = valuesOf(settings, /^remote\..*\.(?:gh|glab)-resolved/s).filter((value) => value.includes("/"));
  // A repository that the same command clones has remotes that git could not be asked about.
  const cloned = reading.gitRuns.flatMap(({ by: git, remote }) =>
    parseGit(git.argv).subcommand === "clone" && remote && git.cwd !== by.cwd ? remote : [],
  );
  const clonedByClient = reading.invocations.flatMap(({ program, argv, cwd }) =>
    program === by.program && argv[2] === "clone" && cwd !== by.cwd ? (argv[3] ?? []) : [],
  );
  const toAddress = (name: string): string => (leavesThisFolder(name) ? name : `${host}:${name.replace(/^base:/, "")}`);
  return [...addresses, ...cloned, ...[...chosen, ...clonedByClient].map(toAddress)];
}
