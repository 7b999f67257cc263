import type { Activity } from "../git/activities.ts";
import type { Setting } from "../git/settings.ts";
import type { Credential } from "../secrets/places.ts";

/** How one command is confined, as plain data. The policy makes it, and `Sandbox` carries it out. */
export interface SandboxPlan {
  /** False leaves out the fence. Secrets are still taken out of the environment. */
  fenced: boolean;
  /** The stores and variables that it gets, of those that are otherwise withheld. */
  credentials: readonly Credential[];
  /** It may write to all of the repository, also where the workspace is only a folder of it. */
  writesRepository: boolean;
  /** It looks at or signals processes, which works only inside the fence that they were started in. */
  joinsJobs: boolean;
  /** What its programs may reach unasked, beyond what is open to every command. */
  grants: readonly NetworkGrant[];
  /** The programs that the host starts for it, each with credentials and grants of its own. */
  relayed?: readonly RelayedProgram[];
  /** It runs git beside a client that has credentials. Whatever a job plants for that git must not share them. */
  keepsGitApart?: boolean;
  /** For what takes part in a relay, and may therefore open its sockets: the paths that it gets besides. */
  apart?: { writable?: readonly string[]; readable?: readonly string[] };
}

export interface NetworkGrant {
  /** Whose it is. Without it, all of the command's. */
  process?: ProcessPattern | undefined;
  /** Names, addresses, `*.example.org`, or `localhost:22` for one closed port of this machine. */
  hosts?: readonly string[];
  /** Names as they are given to ssh, which may go wherever the user's settings send it for them. */
  sshHosts?: readonly string[];
  /** The hosts of this client's API, with those that the user's settings for it name. */
  apiOf?: Credential | undefined;
  /** It is a daemon's client, and may open any unix socket. */
  daemons?: boolean;
}

/** The process that one simple command starts. */
export interface ProcessPattern {
  program: string;
  /** It has these among its arguments, in this order. */
  words: readonly string[];
  argumentCount?: number | undefined;
  /** Of the programs that it starts, only these share the grant. Without it, all do. */
  helpers?: readonly string[] | undefined;
  /** Its file may lie where commands can write, as in a virtual environment. */
  mayBeProjects?: boolean;
}

/** An invocation of git or of a forge's client, as it was judged. */
export interface RelayedProgram extends CommandPattern {
  /** Where it may run: paths with no link in them, or globs. For git, after `-C`. */
  folders: readonly string[];
  wrappers: readonly CommandPattern[];
  /** Those that the command sets for it. A computed one has no value here. */
  variables: readonly { name: string; value: string | undefined }[];
  besideUnreadCode: boolean;
  credentials: readonly Credential[];
  grants: readonly NetworkGrant[];
  /** The bare repositories that it pushes to. */
  writable: readonly string[];
  /** As the command names it, if not by its name alone. */
  path: string | undefined;
  /** Git's settings, with those that the command stores or gives, and the addresses of its remotes. */
  settings: readonly Setting[];
  addresses: readonly string[];
  git: JudgedGit | undefined;
}

export interface JudgedGit {
  subcommand: string;
  activities: readonly Activity[];
  inSubmodules: readonly Activity[];
  given: readonly Setting[];
  remote: string | undefined;
}

export interface CommandPattern {
  program: string;
  words: readonly WordPattern[];
}

/** A computed word starts with `text`. It is an option's one value, or any number of operands. */
export interface WordPattern {
  kind: "exact" | "value" | "operands";
  text: string;
}
