import { delimiter, dirname } from "node:path";
import { SettingsWatch } from "../../git/settings-watch.ts";
import type { RelayRequest } from "../../supervisor/relay.ts";
import { compareSettings } from "./compare-settings.ts";
import { ancestorsWithin } from "./match.ts";
import { finish, newFolder, privateTemporary, Refusal, StandIns, startFor } from "./stand-ins.ts";
import type { JudgedStart } from "./types.ts";
import { runUnprivilegedGit } from "./unprivileged-git.ts";

/** Starts a forge's client with its login. Each git that it starts goes to the ordinary fence, with its hooks and filters. */
export async function runClient({ request, judged, context, host, file, env, shellEnv }: JudgedStart): Promise<void> {
  using watch = new SettingsWatch(context.isWritable);
  await compareSettings(judged, { cwd: request.cwd, home: context.home }, watch);

  const serveGit = async (git: RelayRequest): Promise<void> => {
    await client.started;
    if (!ancestorsWithin(client, git)) throw new Refusal("only the client that was judged may start it");
    await runUnprivilegedGit(git, context.confine({}, shellEnv), host);
  };
  using standIns = new StandIns(newFolder(), context, serveGit);
  const PATH = [dirname(standIns.add("bin/git")), env.PATH].join(delimiter);
  const apart = { writable: [privateTemporary()] };
  const { credentials, grants } = judged;
  const confined = context.confine({ credentials, grants, apart }, { ...env, PATH });
  const client = startFor(request, { file, args: request.args, cwd: request.cwd, ...confined }, host);
  await finish(request, client);
}
