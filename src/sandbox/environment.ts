import { join } from "node:path";
import type { Credential } from "../secrets/places.ts";
import { CREDENTIALS } from "../secrets/places.ts";
import { isSecretName } from "../secrets/redact.ts";
import { capabilities } from "../supervisor/capabilities.ts";
import { cachesOf } from "./fenced-caches.ts";
import { readIfFile } from "./files.ts";
import type { Places } from "./places.ts";
import { settingsCopies } from "./settings-copies.ts";

/** Not secrets themselves, but all that a program needs to use one. */
const AGENT_VARIABLES = ["SSH_AUTH_SOCK", "GPG_AGENT_INFO"];

/** Takes secrets out of the environment of commands that run unasked. */
export class EnvironmentFilter {
  readonly #places: Places;
  readonly #exceptions = new Map<string, boolean>();
  readonly #isSecret: Map<string, boolean>;

  constructor(places: Places, passEnv: readonly string[]) {
    const { agentDir } = places;
    this.#places = places;
    for (const name of [...AGENT_VARIABLES, ...providerVariables(agentDir)]) this.#exceptions.set(name, true);
    for (const name of passEnv) this.#exceptions.set(name, false);
    this.#isSecret = new Map(this.#exceptions);
  }

  apply(whole: NodeJS.ProcessEnv, granted: readonly Credential[]): { env: NodeJS.ProcessEnv; withheld: string[] } {
    const env = { ...whole };
    const withheld = Object.keys(env).filter(
      (name) => this.#holdsSecret(name) && !granted.some((credential) => CREDENTIALS[credential].variables.test(name)),
    );
    for (const name of withheld) delete env[name];
    const caches = capabilities().fence.available ? cachesOf(this.#places)?.prepare() : undefined;
    return { env: Object.assign(env, settingsCopies(this.#places, env, granted), caches), withheld };
  }

  /** The variables that are secret, or not, whatever their names suggest. */
  exceptions(): ReadonlyMap<string, boolean> {
    return this.#exceptions;
  }

  #holdsSecret(name: string): boolean {
    return this.#isSecret.getOrInsertComputed(name, isSecretName);
  }
}

/** Pi's own providers have keys named as such, but its files may take one from a variable of any name. */
export function providerVariables(agentDir: string): string[] {
  const text = ["models.json", "auth.json"].map((name) => readIfFile(join(agentDir, name))).join("\n");
  const values = text.matchAll(/"[\w-]*(?:key|token|authorization)"\s*:\s*"([^!"][^"]*)"/gi);
  return [...values].flatMap(([, value = ""]) => value.match(/(?<=\$\{?)\w+|^\w+$/g) ?? []);
}
