import { shellQuote } from "../common/text.ts";
import type { Confinement } from "../sandbox/sandbox.ts";
import {
  forgetSecretsScript,
  hasStartupFile,
  trustedExports,
  withoutImplicitCode,
  withoutSecrets,
  withoutStartupFiles,
} from "../sandbox/shell-startup.ts";
import type { Dialect } from "../shell/dialect.ts";
import type { ShellCommand } from "./shell-command.ts";

type Result = { exitCode: number };
type Script = Pick<ShellCommand, "script" | "env" | "fence" | "relay" | "onData">;

/** A command of the model's that has been read, with what runs before it. */
export interface PrefixedCommand {
  command: string;
  /** Pi's `shellCommandPrefix`, or empty. */
  prefix: string;
  cwd: string;
  dialect: Dialect;
  inherited: NodeJS.ProcessEnv;
  confinement: Confinement | undefined;
  onData(chunk: Buffer): void;
  run(script: Script): Promise<Result>;
}

const EXPORTS_FOLLOW = "pi-tether: the environment follows";

/** Runs the prefix and the shell's start-up file, and then the command in the folder and with the rights that it was judged for. */
export async function runPrefixed(request: PrefixedCommand): Promise<Result> {
  const { command, prefix, cwd, dialect, inherited, confinement, onData, run } = request;
  const hasStartupCode = prefix !== "" || hasStartupFile(inherited, dialect);
  const goBack = `cd ${shellQuote(cwd)} || exit`;
  if (!confinement) {
    const script = hasStartupCode ? `${prefix}\n${goBack}; ${command}` : command;
    return run({ script, env: inherited, onData });
  }

  const { env, fence } = confinement;
  const { script: own, relay } = withStandIns(request, confinement);
  if (!hasStartupCode) return run({ script: own, env: withoutStartupFiles(env), fence, relay, onData });
  if (confinement.forUnreadCode || dialect === "unknown") return runApart(request, confinement);
  const script = `${prefix}\n${forgetSecretsScript(confinement)}; \\${goBack}; ${own}`;
  return run({ script, env: withoutImplicitCode(env), fence, relay, onData });
}

/** The PATH is set in the text, so that no start-up code can put another git before the stand-in. */
function withStandIns({ command, prefix }: PrefixedCommand, { relay }: Confinement): Pick<Script, "script" | "relay"> {
  if (!relay) return { script: command };
  return { script: `${relay.prelude}; ${command}`, relay: { ...relay, prefix } };
}

/** The start-up code gets a shell of its own, with no credentials. Only variables pass from it to the command. */
async function runApart(request: PrefixedCommand, confinement: Confinement): Promise<Result> {
  const { prefix, onData, run } = request;
  const plain = confinement.forUnreadCode?.() ?? confinement;
  const chunks: Buffer[] = [];
  const { exitCode } = await run({
    script: `${prefix}\necho '${EXPORTS_FOLLOW}'; /usr/bin/env -0`,
    env: withoutImplicitCode(plain.env),
    fence: plain.fence,
    onData: (chunk) => void chunks.push(chunk),
  });
  const [printed = "", listing] = Buffer.concat(chunks).toString().split(`${EXPORTS_FOLLOW}\n`);
  if (printed) onData(Buffer.from(printed));
  // A prefix that ends its shell keeps the command from running, as it does in Pi.
  if (listing === undefined || exitCode !== 0) return { exitCode };

  const exported = parseVariables(listing);
  const env = confinement.forUnreadCode
    ? { ...confinement.env, ...trustedExports(exported, prefix, plain) }
    : withoutSecrets(exported, plain);
  return run({
    ...withStandIns(request, confinement),
    env: withoutStartupFiles(env),
    fence: confinement.fence,
    onData,
  });
}

function parseVariables(listing: string): NodeJS.ProcessEnv {
  const variables = listing.split("\0").slice(0, -1);
  return Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s, 2)));
}
