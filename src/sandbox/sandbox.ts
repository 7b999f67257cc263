import { isWithin, resolveExisting } from "../common/files.ts";
import { capabilities } from "../supervisor/capabilities.ts";
import type { Fence } from "../supervisor/fence.ts";
import type { NetworkDecision, NetworkRefusal, NetworkRequest } from "../supervisor/network/types.ts";
import { DefaultFence } from "./default-fence.ts";
import { EnvironmentFilter } from "./environment.ts";
import { agentSockets } from "./network/clients.ts";
import { StandingRules } from "./network/standing-rules.ts";
import type { Places } from "./places.ts";
import type { SandboxPlan } from "./plan.ts";
import { commandRelay } from "./relay/command-relay.ts";
import { newFolder, relayRoot } from "./relay/stand-ins.ts";
import type { CommandRelay, RelayContext } from "./relay/types.ts";
import { trustedExports } from "./shell-startup.ts";

/** A plan, made ready for the supervisor. */
export interface Confinement {
  env: NodeJS.ProcessEnv;
  fence: Fence | undefined;
  /** The names of the variables that were taken out of `env`. */
  withheld: string[];
  /** The variables that are secret, or not, whatever their names suggest. */
  exceptions: ReadonlyMap<string, boolean>;
  /** Only for a command that is given more than unread code gets: how such code would be confined in its place. */
  forUnreadCode?: (() => Confinement) | undefined;
  /** Only for a command some of whose programs the host starts. */
  relay?: CommandRelay | undefined;
}

/** Has the last word on a command's connections. It knows the user, while the rules know the plan. */
export interface NetworkDecider {
  /** Allowed without coming before `decide`. */
  readonly allowedSockets: readonly string[];
  readonly openPorts: readonly number[];
  decide(request: NetworkRequest, rules: StandingRules): Promise<NetworkDecision>;
  onRefused(refusal: NetworkRefusal): void;
}

/** Carries out plans. It looks at the machine once, when it is made. */
export class Sandbox {
  readonly #places: Places;
  readonly #fence: DefaultFence;
  readonly #filter: EnvironmentFilter;

  constructor(places: Places, passEnv: readonly string[]) {
    this.#places = places;
    this.#fence = new DefaultFence(places);
    this.#filter = new EnvironmentFilter(places, passEnv);
  }

  /** Without a decider the network is open. */
  confine(plan: SandboxPlan, inherited: NodeJS.ProcessEnv, decider?: NetworkDecider): Confinement {
    const { relayed = [], ...rest } = plan;
    const needsRelay = relayed.length > 0 || plan.keepsGitApart;
    if (!needsRelay || !plan.fenced) return this.#confineOne(rest, inherited, decider);
    const folder = newFolder();
    const shell = this.#confineOne({ ...rest, apart: {} }, inherited, decider);
    return { ...shell, relay: commandRelay(plan, folder, this.#relayContext(shell, inherited, decider)) };
  }

  #relayContext(shell: Confinement, inherited: NodeJS.ProcessEnv, decider: NetworkDecider | undefined): RelayContext {
    const ordinary = { fenced: true, credentials: [], grants: [], writesRepository: false, joinsJobs: false };
    const writable = this.#fence.around({ ...ordinary, writesRepository: true }).writable.map(resolveExisting);
    return {
      home: this.#places.home,
      inherited,
      confine: (more, env) => {
        const plan = { ...ordinary, apart: {}, ...more };
        const fence = this.#limit(this.#fence.around(plan), plan, decider);
        return { env: this.#filter.apply(env, plan.credentials).env, fence };
      },
      isWritable: (path) =>
        writable.some((folder) => isWithin(folder, path) || isWithin(folder, resolveExisting(path))),
      isHidden: (path) => this.#places.hidden.some((place) => isWithin(place, path)),
      trustedOf: (exported, prefix) => trustedExports(exported, prefix, shell),
    };
  }

  #confineOne(plan: SandboxPlan, inherited: NodeJS.ProcessEnv, decider: NetworkDecider | undefined): Confinement {
    const { env, withheld } = this.#filter.apply(inherited, plan.credentials);
    const isPrivileged = plan.credentials.length > 0 || (!plan.fenced && capabilities().fence.available);
    const plainPlan = { ...plan, fenced: true, credentials: [], grants: [], writesRepository: false };
    return {
      env,
      withheld,
      fence: plan.fenced ? this.#limit(this.#fence.around(plan), plan, decider) : undefined,
      exceptions: this.#filter.exceptions(),
      forUnreadCode: isPrivileged ? () => this.#confineOne(plainPlan, inherited, decider) : undefined,
    };
  }

  #limit(fence: Fence, plan: SandboxPlan, decider: NetworkDecider | undefined): Fence {
    if (!decider) return fence;
    const { workspace, home } = this.#places;
    const isWritable = (path: string): boolean =>
      fence.writable.some((folder) => isWithin(folder, path) || isWithin(folder, resolveExisting(path)));
    const rules = new StandingRules(plan, { home, env: process.env, isWritable });
    const inWorkspace = fence.writable.includes(workspace) ? [workspace] : [];
    const network: Fence["network"] = {
      allowedSockets: [
        ...inWorkspace,
        ...(plan.apart ? [resolveExisting(relayRoot())] : []),
        ...decider.allowedSockets,
        ...agentSockets(plan.credentials, home, process.env),
      ],
      openPorts: decider.openPorts,
      privateSockets: plan.credentials.length > 0,
      decide: (request) => decider.decide(request, rules),
      onRefused: (refusal) => decider.onRefused(refusal),
    };
    return { ...fence, network };
  }

  /** What ought to be hidden and is not. */
  exposed(): string[] {
    return this.#fence.exposed();
  }
}
