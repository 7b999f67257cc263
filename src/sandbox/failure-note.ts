import type { Connection } from "./network/destination.ts";

const DENIED = /permission denied|operation not permitted|\bE(?:ACCES|PERM)\b|no new privileges|access (?:is )?denied/i;
const FAILED_SIGNAL = /kill\b.{0,80}(?:not permitted|EPERM)/i;
/** Chromium's words. It needs a setuid helper or to write /proc/self/uid_map, and the fence allows neither. */
const FAILED_BROWSER_SANDBOX =
  /No usable sandbox!|setuid sandbox is not running as root|Failed to move to new namespace/;
const UNAUTHENTICATED =
  /unauthori[sz]ed|authenticat|credential|api[ _-]?key|publickey|secret key|(?:missing|no|invalid) (?:\w+ )?(?:token|password)|using password: NO/i;
/** On their own, these numbers are as often a line, a count or a size. */
const REFUSING_STATUS = /(?:HTTP(?:\/[\d.]+)?|status|code|error)\W{1,4}E?40[13]\b|\b40[13]\b.{0,20}forbidden/i;
/** After a login that worked, git's `store` helper tries to rewrite its file, for which it needs the whole home. */
const STORE_LOCK = /^.*unable to get credential storage lock.*$/gm;
const HARMLESS_LOCK =
  "[Automode: git's complaint about the credential storage lock is harmless. The stored login was used.]";
const ABOUT_CONNECTION = /^.*(?:connect|socket|dial |https?:).*$/gim;
const MOST_NAMES = 8;

const SIGNALS =
  "It can signal only what was started in the same fence. To stop a job of yours, use the job tool, or send `kill <pid>` alone.";
const FILES =
  "It can write only to the workspace, temporary folders and package caches, and cannot read credentials or gain privilege.";
const BROWSER_SANDBOX =
  "Chromium and Electron cannot start their own sandbox there. Start the browser with `--no-sandbox`: the fence still confines it.";
/** What a database's client says without its password, and the hidden file that would have given it. */
const PASSWORD_FILES: [complaint: RegExp, file: string][] = [
  [/fe_sendauth: no password supplied/, "~/.pgpass"],
  [/\(using password: NO\)/, "~/.my.cnf"],
];
const HOW_TO_ASK =
  "If the command needs more, send it again with the first line `# unfenced: <why>`, and the user will be asked. Do not work around the fence.";

interface ConfinedRun {
  /** What the command says. */
  words: readonly string[];
  output: string;
  failed: boolean;
  /** False where the text proves that the command only prints, so that "denied" may be what a file says. */
  acts: boolean;
  fenced: boolean;
  withheld: readonly string[];
  connections: readonly Connection[];
}

/** Tells the model when confinement is a likely cause of what it sees, and how to ask. */
export function explainFailure(run: ConfinedRun): string | undefined {
  const refused = run.connections.filter(({ outcome }) => outcome === "refused");
  // A refused connection has a note of its own, and reads like a file that was denied.
  if (refused.some(({ source }) => source !== "telemetry")) return undefined;
  const output = run.output.replace(STORE_LOCK, "");
  const evidence = refused.length > 0 ? output.replace(ABOUT_CONNECTION, "") : output;
  const hasHarmlessLock = run.fenced && output !== run.output;
  return explainDenial({ ...run, output: evidence }) ?? (hasHarmlessLock ? HARMLESS_LOCK : undefined);
}

function explainDenial({ words, output, failed, acts, fenced, withheld }: ConfinedRun): string | undefined {
  // A pipe or a careless script hides a failure's exit code.
  const evidence = failed || acts ? output : "";
  const named = withheld.filter((name) => words.some((word) => word.includes(name)) || evidence.includes(name));
  const passwordFile = PASSWORD_FILES.find(([complaint]) => complaint.test(evidence))?.[1];
  const isTurnedAway = failed && (UNAUTHENTICATED.test(output) || REFUSING_STATUS.test(output));
  const lacksLogin = passwordFile !== undefined || isTurnedAway;
  const suspects = named.length === 0 && lacksLogin ? withheld : named;
  const causes = fenced ? causesInFence(evidence, lacksLogin, passwordFile) : [];
  if (suspects.length > 0) causes.push(aboutWithheld(suspects));
  if (causes.length === 0) return undefined;
  return `[Automode ran this command ${fenced ? "inside its fence" : "without secrets"}. ${causes.join(" ")} ${HOW_TO_ASK}]`;
}

function causesInFence(evidence: string, lacksLogin: boolean, passwordFile: string | undefined): string[] {
  const causes: string[] = [];
  if (FAILED_SIGNAL.test(evidence)) causes.push(SIGNALS);
  if (FAILED_BROWSER_SANDBOX.test(evidence)) causes.push(BROWSER_SANDBOX);
  if (lacksLogin || evidence.split("\n").some(showsDeniedFile)) causes.push(FILES);
  if (passwordFile) causes.push(`A password in ${passwordFile} does not reach it.`);
  return causes;
}

function aboutWithheld(variables: readonly string[]): string {
  const names = variables.slice(0, MOST_NAMES).join(", ") + (variables.length > MOST_NAMES ? " and more" : "");
  return `Variables withheld from it: ${names}. The user can pass one with "passEnv" in automode.json.`;
}

const showsDeniedFile = (line: string): boolean => DENIED.test(line) && !FAILED_SIGNAL.test(line);
