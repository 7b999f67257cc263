// The fence does not follow work into a daemon. So a rule's wildcard never stands for what opens the host to a container.
import { posix } from "node:path";
import { isWithin, resolveExisting } from "../common/files.ts";
import { alternativesOf, isKnown, show, startsWithHole } from "../shell/holes.ts";
import { pathsOf, statOf } from "../shell/paths.ts";
import { isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import { isGlob } from "../shell/wildcards.ts";
import type { CommandCheck } from "./command-check.ts";
import { type ContainerOption, containerOptions } from "./container-options.ts";
import { ENGINES } from "./own-containers.ts";
import { inWorkspace, isScratch } from "./paths.ts";
import { matchesStars, requiredTexts } from "./rules.ts";
import type { Rule } from "./types.ts";

/** Something of the host's that a container gets. */
interface Opening {
  /** "mount", or the option's name. */
  kind: string;
  /** The path, device, capability or namespace. Empty for a switch. */
  target: string;
}

/** The subcommands, which are the only operands before the image. */
const BEFORE_IMAGE = "container compose service pod volume run create exec";
const OPENING_SWITCHES = "--privileged --use-api-socket --rootfs";
const OPENING_OPTIONS = "--cap-add --device --device-cgroup-rule --gpus --volumes-from --security-opt";
/** The client itself reads or writes these files, outside the fence. They count as mounts. */
const FILE_OPTIONS = "--env-file --label-file --cidfile --pidfile --conmon-pidfile";
const NAMESPACE_OPTIONS = "--network --net --pid --ipc --uts --userns --cgroupns";
/** The host's namespace, or another container's, which may in turn be the host's. */
const SHARED_NAMESPACE = /^(?:name=)?(?:host(?:,|$)|ns:|container:)/;
const VOLUME_NAME = /^\w[\w.-]*$/;
/** The field of `--mount` or `--opt` that says what is mounted. */
const SOURCE_FIELD = /^(?:source|src|(?:volume-opt=)?device)=(.*)/is;

/** Which allow rules may admit a command: where it opens the host to a container, those that spell each opening. */
export function mayAdmitContainer(by: Invocation, check: CommandCheck): (rule: Rule) => boolean {
  if (!isAmong(by.program, ENGINES)) return () => true;
  const { openings, unknownWords } = readOpenings(by, check);
  const spellsAll = (text: string): boolean => {
    const spelled = containerOptions(wordsOfRule(text), () => false).flatMap(openingsOf);
    const isSpelled = (opening: Opening) => spelled.some((pattern) => spells(pattern, opening));
    return openings.every(isSpelled) && unknownWords.every((word) => text.includes(word));
  };
  return (rule) => rule.mode === "exact" || requiredTexts(rule).every((text) => !text.includes("*") || spellsAll(text));
}

/** What the command opens, and the words with holes that may turn out to be options. */
function readOpenings(by: Invocation, check: CommandCheck): { openings: Opening[]; unknownWords: string[] } {
  const { reading } = check;
  const mayBeOption = (word: string) =>
    alternativesOf(reading, word).some((one) => startsWithHole(one) || one[0] === "-");
  const operands: string[] = [];
  const options = containerOptions(by.argv.slice(1), (operand) => {
    operands.push(operand);
    return !isAmong(operand, BEFORE_IMAGE) && !mayBeOption(operand);
  });
  // `exec` mounts no folder, and its container's name is often computed.
  const unknownOperands = operands.includes("exec") ? [] : operands.filter(mayBeOption);
  const unknownNames = options.map(({ name }) => name).filter((name) => !isKnown(name));
  return {
    openings: options
      .flatMap(openingsOf)
      .filter(({ kind, target }) => kind !== "mount" || !isSafeToMount(target, by, check))
      .map(({ kind, target }) => ({ kind, target: show(reading, target) })),
    unknownWords: [...unknownOperands, ...unknownNames].map((word) => show(reading, word)),
  };
}

function openingsOf({ name, value }: ContainerOption): Opening[] {
  if (isAmong(name, OPENING_SWITCHES)) return [{ kind: name, target: "" }];
  const mayShareNamespace = isAmong(name, NAMESPACE_OPTIONS) && (SHARED_NAMESPACE.test(value) || !isKnown(value));
  const grantsRight = isAmong(name, OPENING_OPTIONS) && !value.startsWith("no-new-privileges");
  if (mayShareNamespace || grantsRight) return [{ kind: name, target: value }];
  if (isAmong(name, FILE_OPTIONS)) return [{ kind: "mount", target: value }];
  return sourcesOf({ name, value })
    .filter((source) => !VOLUME_NAME.test(source))
    .map((target) => ({ kind: "mount", target }));
}

/** The paths and volumes that an option mounts. */
function sourcesOf({ name, value }: ContainerOption): string[] {
  if (isAmong(name, "-v --volume")) {
    // A path alone is the container's own, unless a hole or a rule's wildcard may hold the colon.
    const [source = "", destination] = value.split(":");
    return destination !== undefined || !isKnown(source) || source.includes("*") ? [source] : [];
  }
  if (!isAmong(name, "--mount -o --opt")) return [];
  const fields = value.replaceAll('"', "").split(",");
  return fields.flatMap((field) => SOURCE_FIELD.exec(field)?.[1] ?? (startsWithHole(field) ? field : []));
}

/** Whether it surely lies in the workspace or in scratch space, is no socket, and does not hold the home. */
function isSafeToMount(source: string, by: Invocation, { reading, context: { places } }: CommandCheck): boolean {
  // A link that the same command makes cannot be followed yet.
  const isLinkedFirst = (path: string) =>
    reading.effects.some((effect) => effect.by.program === "ln" && isWithin(effect.path.text, path));
  return pathsOf(reading, by.cwd, source).every((path) => {
    if (!isKnown(path) || isGlob(path) || source.startsWith("~") || isLinkedFirst(path)) return false;
    const real = resolveExisting(path);
    if (isWithin(real, places.home) || statOf(real)?.isSocket()) return false;
    return inWorkspace(real, places) || isScratch(real, places);
  });
}

/** A wildcard may complete a target, as in `-v /srv/data/*`, but not stand for all of it. */
function spells(pattern: Opening, { kind, target }: Opening): boolean {
  if (pattern.kind !== kind || pattern.target.startsWith("*")) return false;
  return matchesStars(posix.normalize(pattern.target), posix.normalize(target));
}

/** It may have quoted parts, with spaces in them. */
const WORD_OF_RULE = /(?:'[^']*'|\S)+/g;
const STARS_BESIDE_OPTION = /^\*+(?=-)|(?<=^\**--[\w-]+)\*+$/g;

/** A wildcard beside an option's name is dropped: `*--privileged*` spells it. */
function wordsOfRule(text: string): string[] {
  const quoted = text.match(WORD_OF_RULE) ?? [];
  return quoted.map((word) => word.replaceAll("'", "").replace(STARS_BESIDE_OPTION, ""));
}
