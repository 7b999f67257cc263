// A git that needs no credentials, in a shell that has a client's. A job can plant a hook or a filter for it at any time.
import { basename } from "node:path";
import { shellQuote } from "../../common/text.ts";
import type { RelayRequest } from "../../supervisor/relay.ts";
import type { Supervised } from "../../supervisor/start.ts";
import { argumentsTo } from "../network/lineage.ts";
import { ancestorsWithin } from "./match.ts";
import { finish, startFor } from "./stand-ins.ts";
import type { Confined, RelayHost } from "./types.ts";

/** They have git connect with their own login. */
const CLIENTS_OF_GIT = ["gh", "glab", "gcloud"];

/** A git that a client starts stays where it is, and so does one that is given more of the shell's streams than three. */
export function mayLeaveShell(request: RelayRequest, shell: Supervised): boolean {
  if (basename(request.name) !== "git" || request.args.some((word) => word.includes("/dev/fd/"))) return false;
  const ancestors = ancestorsWithin(shell, request);
  const isClient = CLIENTS_OF_GIT.some((client) => ancestors?.some((one) => argumentsTo(client, one, () => true)));
  return ancestors !== undefined && !isClient;
}

export function runUnprivilegedGit(request: RelayRequest, confined: Confined, host: RelayHost): Promise<void> {
  return finish(request, startFor(request, { file: "git", args: request.args, cwd: request.cwd, ...confined }, host));
}

/** A script for a git that stays. The shell got its credentials only because git had neither a hook nor a monitor. */
export const withoutHooks = (git: string): string =>
  `#!/bin/sh\nexec ${shellQuote(git)} -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"\n`;
