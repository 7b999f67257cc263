// One git that the host starts, in a fence that no other command shares. Its hooks go to the ordinary fence, and its
// helpers to one with the credentials. A helper starts only if git's settings have stayed as they were compared: then
// nothing that a job planted there has run beside git.
import { existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { hooksOf } from "../../git/activities.ts";
import { valuesOf } from "../../git/settings.ts";
import { SettingsWatch } from "../../git/settings-watch.ts";
import type { GitPlace, GitSetup } from "../../git/setup.ts";
import { isAmong } from "../../shell/tables.ts";
import type { RelayRequest } from "../../supervisor/relay.ts";
import type { Supervised } from "../../supervisor/start.ts";
import { CHANGED, compareSettings } from "./compare-settings.ts";
import { type GitHelper, gitHelpers } from "./git-helpers.ts";
import { ancestorsWithin, placeOf } from "./match.ts";
import { loginsIn, netrcFiles } from "./netrc.ts";
import {
  finish,
  newFolder,
  privateTemporary,
  REFUSED_STATUS,
  Refusal,
  StandIns,
  startFor,
  statusOf,
} from "./stand-ins.ts";
import type { JudgedStart } from "./types.ts";

/** Git would start these many times over, so they get a stand-in only where they exist. */
const FREQUENT_HOOKS = "post-index-change reference-transaction";
/** Git, with its own settings back, says where the hook is. */
const RUN_HOOK = 'hook=$(git rev-parse --git-path hooks)/$0 || exit; [ -x "$hook" ] || exit 0; exec "$hook" "$@"';
/** These write settings before they connect, so a change is compared instead of refused. */
const WRITES_SETTINGS = "submodule remote";
const OUR_VARIABLES = /^GIT_(?:CONFIG_(?:COUNT|KEY_\d+|VALUE_\d+)|SSH_COMMAND)$/;

export async function runGit(start: JudgedStart): Promise<void> {
  const { request, judged, context } = start;
  const place = { ...placeOf(request, judged), home: context.home };
  using watch = new SettingsWatch(context.isWritable);
  const setup = await compareSettings(judged, place, watch);
  using run = new GitRun(start, place, setup, watch);
  const status = await statusOf(run.git);
  if (status !== 0 && run.refusal) throw run.refusal;
  request.exit(status);
}

class GitRun implements Disposable {
  readonly git: Supervised;
  /** Why a helper was not started. It is told when git ends, since git hides what its signer prints. */
  refusal: Refusal | undefined;
  readonly #start: JudgedStart;
  readonly #place: GitPlace;
  readonly #watch: SettingsWatch;
  readonly #standIns: StandIns;
  readonly #helpers: GitHelper[];

  constructor(start: JudgedStart, place: GitPlace, setup: GitSetup, watch: SettingsWatch) {
    const { request, judged, context, host, file, env } = start;
    const { activities = [], given = [] } = judged.git ?? {};
    this.#start = start;
    this.#place = place;
    this.#watch = watch;
    const settings = [...setup.settings, ...given];
    // Curl reads this file from inside git's transport. A git that commits could be led to read it into a message.
    const netrc = judged.credentials.includes("git") ? netrcFiles(context) : [];
    const commits = activities.includes("commit");
    const addresses = [...judged.addresses, ...valuesOf(settings, /^submodule\..*\.url$/s)];
    this.#helpers = gitHelpers(judged.credentials, {
      settings,
      env,
      home: place.home,
      pushes: activities.includes("push"),
      logins: commits ? loginsIn(netrc, addresses) : [],
    });
    this.#standIns = new StandIns(newFolder(), context, (inner) => this.#serve(inner));
    const isWanted = (hook: string): boolean =>
      !isAmong(hook, FREQUENT_HOOKS) || existsSync(join(setup.repository?.hooks ?? "/", hook));
    for (const hook of new Set(hooksOf(activities).filter(isWanted))) this.#standIns.add(`hooks/${hook}`);

    const apart = { writable: [privateTemporary(), ...judged.writable], readable: commits ? [] : netrc };
    const confined = context.confine({ grants: judged.grants, writesRepository: true, apart }, env);
    const redirected = { ...confined.env, ...this.#redirections(confined.env), TMPDIR: privateTemporary() };
    this.git = startFor(request, { file, args: request.args, cwd: request.cwd, ...confined, env: redirected }, host);
  }

  [Symbol.dispose](): void {
    this.#standIns[Symbol.dispose]();
  }

  /** Settings in variables outrank those in any file, and reach the git of each submodule. */
  #redirections(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const redirects = this.#helpers.map((helper) => helper.redirect(this.#standIns.add(helper.name)));
    const settings = [
      ["core.hooksPath", join(this.#standIns.folder, "hooks")],
      // Git asks it whenever it reads the index, as even a fetch does.
      ["core.fsmonitor", "false"],
      // What git leaves running is stopped.
      ["gc.autoDetach", "false"],
      ["maintenance.autoDetach", "false"],
      ...redirects.flatMap((redirect) => redirect.settings ?? []),
    ];
    const variables: NodeJS.ProcessEnv = Object.assign({}, ...redirects.map((redirect) => redirect.env));
    let count = Number(env.GIT_CONFIG_COUNT ?? 0);
    for (const [key, value] of settings) {
      variables[`GIT_CONFIG_KEY_${count}`] = key;
      variables[`GIT_CONFIG_VALUE_${count}`] = value;
      count++;
    }
    return { ...variables, GIT_CONFIG_COUNT: String(count) };
  }

  async #serve(request: RelayRequest): Promise<void> {
    await this.git.started;
    if (!ancestorsWithin(this.git, request)) throw new Refusal("only the git that was judged may start it");
    const helper = this.#helpers.find(({ name }) => name === request.name);
    try {
      await finish(request, helper ? await this.#startHelper(helper, request) : this.#startHook(request));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refusal = error;
      request.exit(REFUSED_STATUS);
    }
  }

  /** It sees what the shell would have given git, and what git adds for its hooks. */
  #startHook(request: RelayRequest): Supervised {
    const { context, host, shellEnv } = this.#start;
    const fromGit = Object.entries(request.env).filter(
      ([name]) => name.startsWith("GIT_") && !OUR_VARIABLES.test(name),
    );
    const PATH = [request.env.GIT_EXEC_PATH, shellEnv.PATH].filter(Boolean).join(delimiter);
    const confined = context.confine({}, { ...shellEnv, ...Object.fromEntries(fromGit), PATH });
    const args = ["-c", RUN_HOOK, basename(request.name), ...request.args];
    return startFor(request, { file: "/bin/sh", args, cwd: request.cwd, ...confined }, host);
  }

  async #startHelper(helper: GitHelper, request: RelayRequest): Promise<Supervised> {
    const { judged, context, host, env } = this.#start;
    const [file, ...args] = helper.commandFor(request.args) ?? [];
    if (file === undefined) throw new Refusal(`its ${helper.name} was given arguments that git does not give`);
    await this.#requireSameSettings();
    const grants = judged.grants.map((grant) => ({ ...grant, process: undefined }));
    const apart = { writable: [privateTemporary()] };
    const { GIT_DIR, GIT_WORK_TREE, ...outsideRepository } = env;
    const { GIT_PROTOCOL } = request.env;
    const confined = context.confine({ credentials: [helper.credential], grants, apart }, outsideRepository);
    const cwd = helper.runsOutsideRepository ? "/" : request.cwd;
    const protocol = /^version=\d$/.test(GIT_PROTOCOL ?? "") ? { GIT_PROTOCOL } : {};
    const helperEnv = { ...confined.env, ...protocol, ...helper.variables };
    return startFor(request, { file, args, cwd, ...confined, env: helperEnv }, host);
  }

  async #requireSameSettings(): Promise<void> {
    const { judged, context } = this.#start;
    if (!(await this.#watch.hasSeenChange())) return;
    const writesSettings = isAmong(judged.git?.subcommand, WRITES_SETTINGS);
    if (!writesSettings) throw new Refusal(`${CHANGED}. Run it again`);
    using watch = new SettingsWatch(context.isWritable);
    await compareSettings(judged, this.#place, watch);
  }
}
