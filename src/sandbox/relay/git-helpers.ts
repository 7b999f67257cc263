// The programs that hold git's credentials: its transport, its signer and its credential helpers. Git itself has none,
// since it reads whatever a link in its directory leads to. Each helper takes only the arguments that git gives it.
import { basename, dirname } from "node:path";
import { shellQuote } from "../../common/text.ts";
import { type Setting, valuesOf } from "../../git/settings.ts";
import { expandHome } from "../../git/setup.ts";
import type { Credential } from "../../secrets/places.ts";
import type { Login } from "./netrc.ts";
import { privateTemporary } from "./stand-ins.ts";

export interface GitHelper {
  /** The stand-in's. Git tells the kind of ssh by it. */
  name: string;
  credential: Credential;
  /** The settings and variables that send git to the stand-in. */
  redirect(standIn: string): { settings?: [key: string, value: string][]; env?: NodeJS.ProcessEnv };
  /** What to run, or undefined for arguments that git would not give. */
  commandFor(args: readonly string[]): string[] | undefined;
  /** It must not see the repository's settings. */
  runsOutsideRepository?: boolean;
  /** Secrets that only it gets. Arguments would show in /proc. */
  variables?: NodeJS.ProcessEnv;
}

interface HelperSources {
  settings: readonly Setting[];
  env: NodeJS.ProcessEnv;
  home: string;
  pushes: boolean;
  /** They outrank the user's helpers, which are not told of them. */
  logins: readonly Login[];
}

/** The helpers that come with these credentials. */
export function gitHelpers(credentials: readonly Credential[], sources: HelperSources): GitHelper[] {
  const all = [ssh(sources), login(sources), ...signers(sources)];
  return all.filter(({ credential }) => credentials.includes(credential));
}

/** Arguments are matched as one text, with a NUL after each. */
const hasShape = (args: readonly string[], shape: RegExp): boolean =>
  shape.test(args.map((one) => `${one}\0`).join(""));

const SSH_OPTIONS = String.raw`(?:-o\0SendEnv=GIT_PROTOCOL\0|-p\0\d+\0|-[46G-]\0)*[^-\0][^\0]*\0`;
const FETCHING = String.raw`git-upload-(?:pack|archive) '[^'\0]*'\0|git-lfs-authenticate [\w./~@-]+ download\0`;
const PUSHING = String.raw`git-receive-pack '[^'\0]*'\0`;

function ssh({ settings, env, pushes }: HelperSources): GitHelper {
  const command =
    env.GIT_SSH_COMMAND || valuesOf(settings, "core.sshcommand").at(-1) || shellQuote(env.GIT_SSH || "ssh");
  const isOpenSsh = basename(command.replace(/["']/g, "").split(" ")[0] ?? "") === "ssh";
  // It may use the user's shared connection. One of its own would end with it.
  const own = isOpenSsh ? ["-o", "ControlMaster=no"] : [];
  const shape = new RegExp(`^${SSH_OPTIONS}(?:${FETCHING}${pushes ? `|${PUSHING}` : ""})$`);
  const probe = new RegExp(`^-G\\0${SSH_OPTIONS}$`);
  return {
    name: isOpenSsh ? "ssh" : "transport",
    credential: "ssh",
    redirect: (standIn) => ({ env: { GIT_SSH_COMMAND: shellQuote(standIn) } }),
    commandFor: (args) =>
      hasShape(args, shape) || hasShape(args, probe)
        ? ["/bin/sh", "-c", `${command} "$@"`, "ssh", ...own, ...args]
        : undefined,
  };
}

const CREDENTIAL_VERBS = new Map([
  ["get", "fill"],
  ["store", "approve"],
  ["erase", "reject"],
]);

function login({ settings, logins }: HelperSources): GitHelper {
  // They are given anew, since some hold only inside the repository. An empty helper drops those before it.
  const ofLogin = settings
    .filter(({ key }) => key.startsWith("credential."))
    .map(({ key, value }) => `${key}=${value}`);
  const ofNetrc = logins.flatMap(({ origin }, at) => [
    `credential.${origin}.helper=`,
    `credential.${origin}.helper=!answer() { printf '%s\\n' "$NETRC_LOGIN_${at}"; }; answer`,
  ]);
  const answers = logins.map(({ username, password }, at) => [
    `NETRC_LOGIN_${at}`,
    `username=${username}\npassword=${password}`,
  ]);
  const options = ["credential.helper=", ...ofLogin, ...ofNetrc].flatMap((setting) => ["-c", setting]);
  return {
    name: "credential",
    credential: "git",
    variables: Object.fromEntries(answers),
    runsOutsideRepository: true,
    redirect: (standIn) => ({
      settings: [
        ["credential.helper", ""],
        ["credential.helper", `!${shellQuote(standIn)}`],
      ],
    }),
    commandFor: ([action = ""]) => {
      const verb = CREDENTIAL_VERBS.get(action);
      return verb ? ["git", ...options, "credential", verb] : undefined;
    },
  };
}

const GPG_SHAPE =
  /^(?:--status-fd=2\0-bsau\0[^\0]*\0|(?:--keyid-format=long\0)?--status-fd=1\0--verify\0[^-\0][^\0]*\0-\0)$/;
const SSH_SIGN_SHAPE = /^-Y\0sign\0-n\0git\0-f\0[^\0]*\0(?:-U\0)?[^\0]*\0$/;
const SSH_CHECKS = ["verify", "find-principals", "check-novalidate"];

function signers({ settings, home }: HelperSources): GitHelper[] {
  const signer = (key: string, keys: RegExp, usual: string, fits: (args: readonly string[]) => boolean): GitHelper => ({
    name: usual,
    credential: usual === "ssh-keygen" ? "ssh" : "gpg",
    redirect: (standIn) => ({ settings: [[key, standIn]] }),
    commandFor: (args) =>
      fits(args) ? [expandHome(valuesOf(settings, keys).at(-1) ?? usual, home), ...args] : undefined,
  });
  const fitsGpg = (args: readonly string[]): boolean => hasShape(args, GPG_SHAPE);
  const fitsKeygen = (args: readonly string[]): boolean => {
    const isCheck = args[0] === "-Y" && SSH_CHECKS.includes(args[1] ?? "");
    const options = args.filter((argument) => argument.startsWith("-"));
    if (isCheck) return options.every((option) => /^-(?:[YnfIsr]|Overify-time=\d+)$/.test(option));
    return hasShape(args, SSH_SIGN_SHAPE) && dirname(args.at(-1) ?? "") === privateTemporary();
  };
  return [
    signer("gpg.openpgp.program", /^gpg\.(?:openpgp\.)?program$/, "gpg", fitsGpg),
    signer("gpg.x509.program", /^gpg\.x509\.program$/, "gpgsm", fitsGpg),
    signer("gpg.ssh.program", /^gpg\.ssh\.program$/, "ssh-keygen", fitsKeygen),
    ...defaultKey(settings),
  ];
}

/** Usually `ssh-add -L`, which needs the agent. */
function defaultKey(settings: readonly Setting[]): GitHelper[] {
  const command = valuesOf(settings, "gpg.ssh.defaultkeycommand").at(-1);
  if (command === undefined) return [];
  const redirect: GitHelper["redirect"] = (standIn) => ({
    settings: [["gpg.ssh.defaultKeyCommand", shellQuote(standIn)]],
  });
  return [{ name: "default-key", credential: "ssh", redirect, commandFor: () => ["/bin/sh", "-c", command] }];
}
