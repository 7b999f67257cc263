import type { Setting } from "../git/settings.ts";
import type { Places } from "../sandbox/places.ts";
import type { NetworkGrant, RelayedProgram } from "../sandbox/plan.ts";
import type { Credential } from "../secrets/places.ts";

import type { PathSpec } from "../shell/path-spec.ts";
import type { Invocation, NamedInGit } from "../shell/types.ts";
import type { Listener } from "../supervisor/ports.ts";
import type { OwnContainers } from "./own-containers.ts";
import type { ProcessSearch } from "./process-searches.ts";

export type Verdict = "allow" | "ask" | "block";

export type Harm =
  | "outside-workspace"
  | "discard-work"
  | "rewrite-remote"
  | "publish"
  | "other-repository"
  | "open-network"
  | "destroy-service"
  | "secret"
  | "run-download"
  | "privilege"
  | "system"
  | "startup-file"
  | "git-config"
  | "pi-config"
  | "kill"
  | "daemon"
  | "unknown-target"
  | "unread-code"
  | "unreadable"
  | "syntax"
  | "credentials"
  | "directive"
  | "tool"
  | "rule"
  | "agent-directory"
  | "wipe";

export interface Finding {
  verdict: "ask" | "block";
  harm: Harm;
  /** The simple command, or the path, that caused it. Outside text: make it visible before printing. */
  part: string;
  /** A sentence for the person and the model. It quotes outside text too. */
  reason: string;
}

export interface Rule {
  text: string;
  /** `bash` by default. */
  tool?: string;
  /** `glob` by default. */
  mode?: "glob" | "exact" | "regex";
  enabled?: boolean;
  /** What this allow rule admits runs with the user's full rights. */
  unfenced?: boolean;
}

export interface Decision {
  verdict: Verdict;
  /** Blocks first. Empty when the call is allowed. */
  findings: Finding[];
  /** The first finding's reason, or why the call is allowed. */
  reason: string;
  /** A secret is involved, so only a person may approve. */
  secret: boolean;
  /** It runs code that was not read. */
  unread: boolean;
  /** False only where the text proves that no file changes. */
  canWrite: boolean;
  /** The paths in the workspace that the text says it removes, moves or overwrites. */
  destroys: PathSpec[];
  namedInGit: NamedInGit;
  /** To be granted if it runs fenced. */
  credentials: Credential[];
  /** What its programs may reach unasked if it runs fenced. */
  grants: NetworkGrant[];
  /** The programs that the host starts for it, with credentials and grants that the rest does not share. */
  relayed: RelayedProgram[];
  /** It signals processes, all of them ours, and does nothing else that needs a fence. */
  onlySignalsOwn: boolean;
  /** How it picks the processes that it signals, where only the fence keeps it from the user's. */
  processSearches: ProcessSearch[];
  /** What would ask if it were to run outside the fence. */
  leftToFence: Finding[];
  /** The user's rules that decided it. */
  rules: Rule[];
  /** The parts of the command that an allow rule matches. */
  admitted: Invocation[];
  /** Rules marked `unfenced` admit it, and nothing else in it needs a fence. */
  unfenced: boolean;
  /** The narrow allow rules that would admit it next time. Empty where no rule can. */
  proposal: Rule[];
}

export interface Uncommitted {
  /** Absolute. */
  path: string;
  tracked: boolean;
  /** Git ignores it. It may be a whole folder. */
  ignored?: boolean;
}

export interface OwnProcess {
  pid: number;
  command: string;
}

/**
 * Whether fenced commands are limited by host. It is "open" by the user's setting. Where no limit can be had it is
 * "missing", or "waived" once the user has agreed to do without.
 */
export type NetworkState = "limited" | "open" | "missing" | "waived";

export interface SessionRemotes {
  /** The addresses that were remotes when the Pi session began. */
  own: Set<string>;
  /** The names of the repositories whose address a command has spelled out since, this one included. */
  spelled: Set<string>;
  /** Whether a setting holds an address that the agent added in an earlier session. */
  wasAdded(setting: Setting): boolean;
}

/** What the agent has made in this Pi session, and nobody else has changed since. Paths are absolute and real. */
export interface OwnWork {
  /** The files that it created, and the nested repositories that it made with all that is in them. Undo has saved each. */
  madeAmong(files: readonly string[]): Promise<ReadonlySet<string>>;
  /** The files that differ from HEAD and from the index only by its changes. Undo has saved each. */
  changedAmong(files: readonly string[]): Promise<ReadonlySet<string>>;
  madeFolder(folder: string): Promise<boolean>;
  /** Whether it added the worktree with this top, and any commits that only its HEAD holds. Files are not looked at. */
  madeWorktree(top: string): Promise<boolean>;
  /** Whether deleting all these branches, given by their full names, would lose only its own commits. */
  ownsBranches(names: readonly string[], folder: string): Promise<boolean>;
  /** Whether it made each of these commits, of nothing but its own changes. */
  madeCommits(ids: readonly string[], folder: string): boolean;
  /** Whether the stash entry at a place holds only its changes. The newest has the place 0, and no place means all. */
  ownsStash(place: number | undefined, folder: string): Promise<boolean>;
  /** Whether it wrote a file with a secret's name, by a call that named the file and needed no approval. */
  wroteSecretFile(file: string): boolean;
}

export interface PolicyContext {
  cwd: string;
  places: Places;
  fenced: boolean;
  network: NetworkState;
  /** The kernel keeps a fenced command's signals inside the fence. */
  scopesSignals?: boolean;
  /** The values in the workspace's secret files are masked in every result. */
  masksSecrets?: boolean;
  remotes?: SessionRemotes | undefined;
  allowlist: readonly Rule[];
  blocklist: readonly Rule[];
  /** Called only for a command that signals. */
  ownProcesses(): readonly OwnProcess[];
  /** What listens on this machine. Called only for a command that would harm a local service. */
  listeners?(): readonly Listener[];
  /** Changed, untracked and ignored files in the repository around a folder; undefined outside one or when git fails. */
  uncommitted(folder: string): Promise<readonly Uncommitted[] | undefined>;
  ownWork?: OwnWork | undefined;
  ownContainers?: OwnContainers | undefined;
  /** Epoch milliseconds. */
  sessionStartedAt?: number;
}
