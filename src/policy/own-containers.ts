// The containers that approved commands of this Pi session have started.
import { Arguments } from "../shell/arguments.ts";
import { isKnown } from "../shell/holes.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation, Reading } from "../shell/types.ts";

/** A container, or the services of a Compose project. */
interface Started {
  /** The engine, and for Compose the project. */
  scope: string;
  /** A container's name and id, or one service. Empty for all the services of a project. */
  names: string[];
  /** It did not exist before, so removing it loses nothing of the user's. */
  isNew: boolean;
  isEntered: boolean;
}

interface EngineCommand {
  scope: string;
  isCompose: boolean;
  verb: string;
  /** What follows the verb. */
  rest: readonly string[];
}

const CONTAINER_ID = /^[\da-f]{64}$/gm;
const SHORTEST_ID = 12;
const ENGINE_REFUSED = /already in use|error response from daemon|cannot connect|^error\b/im;
const WAS_RUNNING = /\b(?:Running|Recreat\w+|up-to-date)\b/;

export class OwnContainers {
  #started: Started[] = [];

  /** Learns from a command that has run. Its text says what it tried, and its result whether that worked. */
  note(reading: Reading, { output, failed }: { output: string; failed: boolean }): void {
    const commands = reading.invocations.flatMap((invocation) => engineCommandOf(invocation) ?? []);
    if (commands.length === 0) return;
    const succeeded = !failed && !ENGINE_REFUSED.test(output);
    // With other commands around it, a failure may not show.
    const standsAlone = reading.invocations.every(
      ({ program, wrapper }) => wrapper || isAmong(program, ENGINES) || program === "cd" || program === "",
    );
    const isCertain = succeeded && standsAlone && commands.length === 1;
    const runs = commands.filter(({ verb, isCompose }) => !isCompose && isAmong(verb, "run create"));
    // Each run that is detached prints its container's id, if it worked.
    const printed = output.match(CONTAINER_ID) ?? [];
    const ids = printed.length === runs.length && !ENGINE_REFUSED.test(output) ? printed : [];

    for (const command of commands) {
      const id = ids[runs.indexOf(command)];
      if (runs.includes(command) && (id || isCertain)) this.#noteRun(command, id);
      else if (command.verb === "up" && succeeded) this.#noteUp(command, output, isCertain);
      else this.#noteUse(command);
    }
  }

  /** Whether it only stops, restarts or removes the agent's containers. */
  onlyControlsOwn(invocation: Invocation): boolean {
    const command = engineCommandOf(invocation);
    if (!command || !isAmong(command.verb, "stop start restart kill pause unpause wait rm down")) return false;
    const args = new Arguments("docker", command.rest, CONTROL_OPTIONS);
    if (args.has("-v --volumes --rmi --remove-orphans -a --all --filter -l --link --latest")) return false;
    const removes = isAmong(command.verb, "rm down");
    const names = command.isCompose && args.operands.length === 0 ? [undefined] : args.operands;
    return names.length > 0 && names.every((name) => this.#find(command, name).some(({ isNew }) => isNew || !removes));
  }

  /** What it runs in a container of the agent's that the user has let it enter before. */
  commandInEntered(invocation: Invocation): string[] | undefined {
    const command = engineCommandOf(invocation);
    if (command?.verb !== "exec") return undefined;
    const args = execArguments(command);
    const [name = "", ...inner] = args.operands;
    const isEntered = this.#find(command, name).some((started) => started.isEntered);
    return isEntered && !args.has("--privileged --env-file") ? inner : undefined;
  }

  #noteRun({ scope, rest }: EngineCommand, id: string | undefined): void {
    const name = new Arguments("docker", rest, "--name").values("--name")[0];
    const names = [name, id].filter((each) => each !== undefined).filter(isKnown);
    if (names.length > 0) this.#started.push({ scope, names, isNew: true, isEntered: false });
  }

  #noteUp({ scope, rest }: EngineCommand, output: string, isCertain: boolean): void {
    if (WAS_RUNNING.test(output) || !(isCertain || /\b(?:Started|Creating)\b/.test(output))) return;
    const { operands } = new Arguments("docker", rest, `${CONTROL_OPTIONS} --scale --pull --wait-timeout`);
    const isNew = /Container .* Created|^Creating /m.test(output);
    const each = operands.length > 0 ? operands.filter(isKnown).map((service) => [service]) : [[]];
    for (const names of each) this.#started.push({ scope, names, isNew, isEntered: false });
  }

  #noteUse(command: EngineCommand): void {
    if (command.verb === "exec") {
      for (const started of this.#find(command, execArguments(command).operands[0] ?? "")) started.isEntered = true;
    } else if (isAmong(command.verb, "rm down rename")) {
      // The name is free for somebody else now.
      const isGone = ({ scope, names }: Started) =>
        scope === command.scope && (command.isCompose || command.rest.some((word) => isNamedBy(names, word)));
      this.#started = this.#started.filter((started) => !isGone(started));
    }
  }

  /** No name means a whole project. */
  #find({ scope }: EngineCommand, name: string | undefined): Started[] {
    const covers = ({ names }: Started) => names.length === 0 || (name !== undefined && isNamedBy(names, name));
    return this.#started.filter((started) => started.scope === scope && covers(started));
  }
}

const isNamedBy = (names: readonly string[], word: string): boolean =>
  names.some((name) => name === word || isShortIdOf(name, word));

const FULL_ID_LENGTH = 64;

const isShortIdOf = (id: string, word: string): boolean =>
  id.length === FULL_ID_LENGTH && word.length >= SHORTEST_ID && id.startsWith(word);

export const ENGINES = "docker podman nerdctl docker-compose podman-compose";
const CONTROL_OPTIONS = "-t -s --time --timeout --signal";
const ENGINE_OPTIONS = "-H -c --host --context --config --url --connection";
const PROJECT_OPTIONS = "-f -p --file --project-name --project-directory --profile --env-file";

const execArguments = ({ rest }: EngineCommand): Arguments =>
  new Arguments("docker", rest, "-e -u -w --env --user --workdir --env-file --index", true);

function engineCommandOf({ program, argv, env, cwd }: Invocation): EngineCommand | undefined {
  if (!isAmong(program, ENGINES)) return undefined;
  const words = program.endsWith("-compose") ? ["compose", ...argv.slice(1)] : argv.slice(1);
  const engine = new Arguments("docker", words, ENGINE_OPTIONS, true);
  const [group, ...afterGroup] = engine.operands;
  const isCompose = group === "compose";
  const project = new Arguments(
    "docker",
    isCompose || group === "container" ? afterGroup : engine.operands,
    PROJECT_OPTIONS,
    true,
  );
  const [verb, ...rest] = project.operands;
  const variables = [...env].filter(([name]) => /^(?:DOCKER|CONTAINER|COMPOSE)_/.test(name)).flat();
  const parts = [program.replace("-compose", ""), ...engine.values(ENGINE_OPTIONS), ...variables];
  if (isCompose) parts.push(cwd, ...project.values(PROJECT_OPTIONS));
  return verb !== undefined && parts.every(isKnown)
    ? { scope: JSON.stringify(parts), isCompose, verb, rest }
    : undefined;
}
