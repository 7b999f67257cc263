import { delimiter, resolve } from "node:path";
import { isWithin, resolveExisting } from "../common/files.ts";
import { addressesOf, transportOf } from "../git/remotes.ts";
import { isOn, type Setting, valuesOf } from "../git/settings.ts";
import type { RelayedProgram } from "../sandbox/plan.ts";
import { CREDENTIALS, type Credential, locate, variablesIn } from "../secrets/places.ts";
import { isSecretName } from "../secrets/redact.ts";
import { Arguments } from "../shell/arguments.ts";
import { parseGit } from "../shell/git-arguments.ts";
import { isKnown } from "../shell/holes.ts";
import { isRemote } from "../shell/programs/network.ts";
import { runsUnreadCode } from "../shell/summary.ts";
import { isAmong } from "../shell/tables.ts";
import type { GitRun, Invocation, Reading } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { findIndirectGitCode, settingsOf } from "./git-code.ts";
import { askAboutFarEnd, type FarEnd, farEndsOf, pushesOf } from "./local-push.ts";
import { ask, quoteCommand } from "./objection.ts";
import { planRelay } from "./relayed.ts";
import { dumpsEnvironment } from "./secret-flows.ts";

interface Need {
  credential: Credential;
  /** It may well work without, as fetching a public repository does. */
  optional?: boolean;
}

export const CLIENTS = new Map<string, Credential>(
  Object.entries({
    gh: "gh",
    glab: "glab",
    aws: "aws",
    gcloud: "gcloud",
    gsutil: "gcloud",
    az: "azure",
    kubectl: "kube",
    oc: "kube",
    ssh: "ssh",
    gpg: "gpg",
  } as const),
);

const SETTINGS_OPTIONS = "--kubeconfig --kuberc --homedir --options --userconfig --globalconfig";

export interface GrantedCredentials {
  /** For the shell, and all that it starts. */
  credentials: Credential[];
  relayed: Map<Invocation, RelayedProgram>;
}

type NeedOf = Need & { by: Invocation };

/** The credentials to grant. A program that needs one asks unless it can be kept from code that was not read. */
export async function checkCredentials(check: CommandCheck): Promise<GrantedCredentials> {
  const { reading, context } = check;
  const relayed = new Map<Invocation, RelayedProgram>();
  if (!context.fenced) return { credentials: [], relayed };
  const inShell: NeedOf[] = [];
  for (const by of reading.invocations) {
    const needs = needsOf(by, reading).map((need) => ({ ...need, by }));
    const pushes = by.program === "git" ? pushesOf(by, reading) : [];
    if (needs.length === 0 && pushes.length === 0) continue;
    const program = await relayFor(by, needs, await farEndsOf(pushes, reading, context.places), check);
    if (program) relayed.set(by, program);
    else inShell.push(...needs);
  }
  return { credentials: await grantToShell(inShell, [...relayed.keys()], check), relayed };
}

/** Undefined if it needs no relay or can have none. A push that only a relay could serve then asks. */
async function relayFor(
  by: Invocation,
  needs: readonly Need[],
  farEnds: readonly FarEnd[],
  check: CommandCheck,
): Promise<RelayedProgram | undefined> {
  if (needs.length === 0 && farEnds.length === 0) return undefined;
  const { reading } = check;
  const { home } = check.context.places;
  const credentials = [...new Set(needs.map(({ credential }) => credential))];
  const mayLeak = (credential: Credential) => usesOtherSettings(by, credential, home) || showsEnvironment(by);
  const closed = farEnds.find(({ whyClosed }) => whyClosed !== undefined);
  const mayRelay = !closed && !credentials.some(mayLeak) && !splicesSecret(reading);
  const program = mayRelay ? await planRelay(by, credentials, reading, home) : undefined;
  if (program) return { ...program, writable: farEnds.map(({ gitDir }) => gitDir) };
  const unserved = closed ?? farEnds[0];
  if (unserved) check.addFinding(askAboutFarEnd(by, unserved), by);
  return undefined;
}

const splicesSecret = ({ holes }: Reading): boolean =>
  holes.some(({ variable }) => variable !== undefined && isSecretName(variable));

async function grantToShell(needs: NeedOf[], relayed: Invocation[], check: CommandCheck): Promise<Credential[]> {
  if (needs.length === 0) return [];
  const { reading, context } = check;
  const { home } = context.places;
  const redirected = needs.find(({ by, credential }) => usesOtherSettings(by, credential, home))?.by;
  const other = redirected ?? (await findCredentialReader(reading, relayed, home));
  const isShellSafe = !runsUnreadCode(reading) && !other && !splicesSecret(reading);
  // Git in the shell would read settings that a job can change at any moment.
  const granted = isShellSafe ? needs.filter(({ by }) => by.program !== "git") : [];
  for (const { by, credential, optional } of needs.filter((need) => !granted.includes(need))) {
    const bringsOwnLogin = by === redirected && !by.unread;
    if (optional || bringsOwnLogin) continue;
    const why = isShellSafe ? NOT_PLAIN_GIT : whyWithheld(by, other);
    check.addFinding(
      ask("credentials", `${quoteCommand(by, 1)} needs the user's ${credential} credentials and ${why}.`),
      by,
    );
  }
  return [...new Set(granted.map(({ credential }) => credential))];
}

const NOT_PLAIN_GIT = "gets them only as plain `git`, with no helper of its own";

function whyWithheld(client: Invocation, reader: Invocation | undefined): string {
  if (reader === client) return "runs hooks or helpers that cannot be read";
  const who = reader ? quoteCommand(reader) : "something";
  return `shares the command with ${who} that could take them. Run it in a call of its own`;
}

/** Whether a client is pointed at settings outside the user's store. They can name a program, and bring their own login. */
function usesOtherSettings({ program, argv, env, cwd }: Invocation, credential: Credential, home: string): boolean {
  const { places } = CREDENTIALS[credential];
  const byVariable = ["HOME", ...variablesIn(places)].flatMap((name) => env.get(name)?.split(delimiter) ?? []);
  const byOption = new Arguments(program, argv.slice(1), SETTINGS_OPTIONS).values(SETTINGS_OPTIONS);
  const isInStore = (path: string): boolean =>
    locate(places, home, process.env).some((store) =>
      isWithin(resolveExisting(store), resolveExisting(resolve(cwd, path))),
    );
  return [...byVariable, ...byOption].some((path) => !isKnown(path) || !isInStore(path));
}

/** An invocation that could take the credentials that the command is given. */
async function findCredentialReader(
  reading: Reading,
  relayed: Invocation[],
  home: string,
): Promise<Invocation | undefined> {
  return (
    reading.invocations.find((invocation) => invocation.unread || showsEnvironment(invocation)) ??
    reading.effects.find(({ action, path }) => action === "read" && path.kind === "unknown")?.by ??
    (await findIndirectGitCode(
      reading,
      reading.invocations.filter((by) => !relayed.includes(by)),
      home,
    ))
  );
}

/** Whether it could show the variables that come with a credential. */
function showsEnvironment(invocation: Invocation): boolean {
  const { program, argv } = invocation;
  if (/^(?:[gjy]o?j?q|[gmn]?awk)$/.test(program)) return argv.some((arg) => /\benv\b|ENV/.test(arg));
  if (program === "gh")
    return new Arguments(program, argv.slice(1), "-q --jq")
      .values("-q --jq")
      .some((filter) => /(?<![.\w])env\b|\$ENV/.test(filter));
  return program === "printenv" || dumpsEnvironment(invocation);
}

function needsOf(invocation: Invocation, reading: Reading): Need[] {
  const { program, argv, unread } = invocation;
  if (program === "git") {
    const runs = reading.gitRuns.filter(({ by }) => by === invocation);
    return runs.flatMap((run) => needsOfGit(run, reading));
  }
  if (program === "npm") return unread ? [] : [{ credential: "npm", optional: true }];
  if (isAmong(program, "scp rsync")) return argv.slice(1).some(isRemote) ? [{ credential: "ssh" }] : [];
  const credential = CLIENTS.get(program);
  return credential && !argv.some((arg) => isAmong(arg, "--version --help version --dry-run=client"))
    ? [{ credential }]
    : [];
}

function needsOfGit(run: GitRun, reading: Reading): Need[] {
  const { subcommand, args } = parseGit(run.by.argv);
  const settings = settingsOf(run, reading);
  const needs: Need[] = [];
  const connects =
    isAmong(subcommand, "fetch pull push clone ls-remote") ||
    (isAmong(subcommand, "remote submodule") && isAmong(args.operands[0], "update show prune"));
  if (connects) {
    // A remote whose name is not known until it runs may be any of them.
    const isNamed = run.remote !== undefined && (isKnown(run.remote) || transportOf(run.remote) !== "local");
    const transports = addressesOf(settings, isNamed ? run.remote : undefined).map(transportOf);
    if (transports.includes("ssh")) needs.push({ credential: "ssh" });
    if (transports.includes("http")) needs.push({ credential: "git", optional: subcommand !== "push" });
  }
  if (run.by.mutates && signs(subcommand, args, settings)) {
    needs.push({ credential: valuesOf(settings, "gpg.format").at(-1) === "ssh" ? "ssh" : "gpg" });
  }
  return needs;
}

function signs(subcommand: string, args: Arguments, settings: readonly Setting[]): boolean {
  if (args.has("--no-gpg-sign --no-sign")) return false;
  if (subcommand === "tag") return args.has("-s -u --sign") || isOn(settings, "tag.gpgsign");
  const commits = isAmong(subcommand, "commit merge rebase cherry-pick revert am pull");
  return commits && (args.has("-S --gpg-sign") || isOn(settings, "commit.gpgsign"));
}
