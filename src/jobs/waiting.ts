// Tells a command that waits for the world from one that is only slow.
import { readlinkSync } from "node:fs";
import { basename, resolve } from "node:path";
import { ignoring, isWithin, UNREADABLE } from "../common/files.ts";
import { visibleLine } from "../common/text.ts";
import { SHORT_OF_RESOURCES } from "../supervisor/limits/watchdog.ts";
import { hasFileWatch } from "../supervisor/open-files.ts";
import { findListeners, portFinder } from "../supervisor/ports.ts";
import type { Member } from "../supervisor/types.ts";
import { type Sample, summarize, takeSample } from "./activity.ts";
import { hangUpStuckEditors } from "./stuck-editor.ts";
import { times } from "./times.ts";

const SAMPLES_PER_QUIET_TIME = 5;
/** Shares of one core. Polling a large tree is not free. */
const IDLE_CPU = 0.03;
const POLLING_CPU = 0.2;
/** The longest `sleep` that is taken for a script's own pause. */
const LONGEST_PAUSE_SECONDS = 60;
/** A command that still sleeps after this long is taken to loop. */
const PAUSES_COUNT_FOR_MS = 2 * 60_000;

const WATCH_WORD =
  /(?:^|[-_:.])(?:watch(?:er|all|exec|medo|files?)?|poll(?:er|ing)?|nodemon|ptw)(?:$|[-_:.]|=(?!false))/i;
const SAYS_IT_WATCHES = /\bwatching\b|\bwatch mode\b|\b(?:waiting|polling) for (?:file )?changes\b/i;
const ASKS_A_PERSON = /askpass|^pinentry|^(?:gpg2?|[gn]?vim?|vim\.\w+|nano|emacs(?:client)?|gedit|kate|subl)$/;

/** A command or a job, as far as is needed to see what it does. */
export interface Observed {
  processes(): Member[];
  /** A number that changes whenever it prints. */
  outputMark(): number;
  lastOutput(): string;
}

/**
 * Calls back once, with what it waits for, when that is plain. An editor that is stuck meanwhile is made to fail.
 * Returns the way to stop looking.
 */
export function whenWaiting(observed: Observed, onWaiting: (reason: string) => void): () => void {
  const startedAt = performance.now();
  let samples: Sample[] = [];
  let mark = observed.outputMark();
  const look = (): void => {
    const previousMark = mark;
    mark = observed.outputMark();
    const members = observed.processes();
    hangUpStuckEditors(members);
    const hasPrinted = mark !== previousMark;
    const isPausing = performance.now() - startedAt < PAUSES_COUNT_FOR_MS && members.some(isPause);
    // The quiet time starts anew after a pause too, so that the script can go on to its next step.
    if (hasPrinted || isPausing) samples = [];
    samples = [...samples.slice(-SAMPLES_PER_QUIET_TIME), takeSample(members)];
    if (samples.length <= SAMPLES_PER_QUIET_TIME) return;
    const reason = findReason(members, samples, observed);
    if (reason === undefined) return;
    clearInterval(timer);
    onWaiting(reason);
  };
  const timer = setInterval(() => ignoring(SHORT_OF_RESOURCES, look), times.quietMs / SAMPLES_PER_QUIET_TIME);
  return () => clearInterval(timer);
}

function findReason(members: Member[], samples: Sample[], observed: Observed): string | undefined {
  const { cpuShare, hasWoken } = summarize(samples);
  if (cpuShare > POLLING_CPU) return undefined;
  // The kernel shows no difference between polling files and any other loop that sleeps, so its words must say so.
  const isPolling = hasWoken && (members.some(namesWatching) || SAYS_IT_WATCHES.test(observed.lastOutput()));
  if (cpuShare > IDLE_CPU && !isPolling) return undefined;

  const pids = members.map(({ pid }) => pid);
  const ports = portFinder()(pids);
  if (ports.length > 0) return `it is listening on port ${ports.join(", ")}`;
  const sockets = servedSockets(members, observed);
  if (sockets.length > 0) return `it is listening on ${visibleLine(sockets.join(", "), 200)}`;
  if (isPolling || pids.some(hasFileWatch)) return "it is waiting for file changes";
  if (!members.some(({ name }) => ASKS_A_PERSON.test(name))) return undefined;
  return "it seems to wait for a person, at an editor or a password prompt. Stop it, and do without";
}

/**
 * tsx, Python's workers, browsers and ssh listen on private sockets while they merely work. One that is meant for
 * others lies in the folder where its server runs, or is named in a command line or the output.
 */
function servedSockets(members: Member[], observed: Observed): string[] {
  return findListeners(members.map(({ pid }) => pid)).flatMap(({ pid, socket }) => {
    if (pid === undefined || socket === undefined || socket.startsWith("@")) return [];
    const cwd = ignoring(UNREADABLE, () => readlinkSync(`/proc/${pid}/cwd`));
    const isBeside = cwd !== undefined && isWithin(cwd, resolve(cwd, socket));
    const isNamed = observed.lastOutput().includes(socket) || members.some(({ command }) => command.includes(socket));
    return isBeside || isNamed ? socket : [];
  });
}

/** A shell's `-c` holds a whole script, whose words say nothing of what runs now. */
function namesWatching({ command }: Member): boolean {
  if (/^\S*sh -c /.test(command)) return false;
  const words = command.split(" ").filter((word) => !word.startsWith("--no-"));
  return words.some((word) => WATCH_WORD.test(basename(word)));
}

/** As in `server & sleep 10; curl …`, which will go on by itself. A shorter one is the beat of a polling loop. */
function isPause({ name, command }: Member): boolean {
  const seconds = name === "sleep" ? Number(/ ([\d.]+)s?$/.exec(command)?.[1]) : 0;
  return seconds * 1000 > times.quietMs / 2 && seconds <= LONGEST_PAUSE_SECONDS;
}
