import { visibleLine } from "../../common/text.ts";
import { INSTALL_TESTED_PI, TESTED_PI } from "../../host/pi-version.ts";
import type { Capabilities } from "../../supervisor/capabilities.ts";
import type { Containment } from "../../supervisor/types.ts";

/** What --check found. An `error` is a claim that did not hold. */
export interface Findings {
  pi: { version: string; path: string; tested: boolean; newerThanTested: boolean };
  /** Those of Pi that the gate rests on. */
  behaviours: { count: number; failed: string[] };
  gate: { state: "on" | "off" | "failed"; error?: string | undefined };
  tools: string[];
  backend: {
    name: Capabilities["backend"];
    reason?: string | undefined;
    pidfd: boolean;
    closeRange: boolean;
    initReaps: boolean;
  };
  containment: { reach: Containment; proved: boolean; error?: string | undefined };
  fence: Capabilities["fence"] & { proved: boolean; error?: string | undefined };
  /** `open` is the user's setting. */
  network: Capabilities["network"] & { open: boolean; proved: boolean; error?: string | undefined };
}

export interface Lack {
  lack: string;
  remedy: string;
}

export type Report = { ok: boolean } & Findings & { lacks: Lack[] };

const REACH: Record<Containment, string> = {
  tree: "every descendant is stopped",
  group: "a command's process group is stopped",
  child: "only a command's first process is stopped",
};

export function reportOn(findings: Findings): Report {
  const { behaviours, gate, containment, fence, network } = findings;
  const claims = [gate, containment, fence, network];
  const ok = behaviours.failed.length === 0 && claims.every(({ error }) => error === undefined);
  const lacks = [piLacks, gateLacks, kernelLacks, networkLacks].flatMap((find) => [...find(findings)]);
  return { ok, ...findings, lacks };
}

function* piLacks({ behaviours }: Findings): Generator<Lack> {
  if (behaviours.failed.length === 0) return;
  yield {
    lack: "This Pi does not behave as the gate needs.",
    remedy: `Update pi-tether, or install a tested Pi with ${INSTALL_TESTED_PI}.`,
  };
}

function* gateLacks({ gate, containment, fence, network }: Findings): Generator<Lack> {
  if (gate.state === "off") {
    yield {
      lack: "Automode is Off, so no call is judged or fenced.",
      remedy: "Turn it on with /automode in a session.",
    };
  }
  if (gate.state === "failed") {
    const remedy = "Mend the file that the reason names, or else reinstall pi-tether.";
    yield { lack: "The gate failed verification, so no session will start.", remedy };
  }
  if ([containment, fence, network].some(({ error }) => error !== undefined)) {
    const remedy = "Run outside the sandbox or emulator that interferes, or report this output as a bug.";
    yield { lack: "A protection that this machine offers failed when it was tried.", remedy };
  }
}

function* kernelLacks({ backend, fence }: Findings): Generator<Lack> {
  const allow = (linux: string, calls: string): string =>
    `Use Linux ${linux} or newer, and let a container call ${calls}.`;
  if (!backend.initReaps) {
    const effect = backend.name === "native" ? "Commands leave none, since their keeper reaps" : "They count as ended";
    yield {
      lack: `No reaping by PID 1: orphans that end stay as zombies. ${effect}.`,
      remedy: "Start the container with an init, as `docker run --init` does.",
    };
  }
  if (backend.name === "portable") {
    const lack =
      "No native back end: a process that leaves its group or outlives a killed Pi is not stopped, " +
      "and with no fence, code that cannot be read is asked about.";
    return yield { lack, remedy: nativeRemedy(backend.reason ?? "") };
  }
  if (!backend.pidfd) {
    const lack =
      "No pidfd: every descendant is still stopped, but one that left its group may get KILL without TERM first.";
    yield { lack, remedy: allow("5.3", "pidfd_open and pidfd_send_signal") };
  }
  if (!backend.closeRange) {
    yield { lack: "No close_range: descriptors are closed one by one.", remedy: allow("5.9", "close_range") };
  }
  if (!fence.available) {
    const remedy = `${allow("5.19", "landlock_*")} Landlock must be in the kernel's lsm= list.`;
    yield { lack: "No fence: code that cannot be read is asked about.", remedy };
  } else if (!fence.scopesSignals) {
    yield {
      lack: "A fenced command can signal your other processes, so `pkill` and the like ask.",
      remedy: "Use Linux 6.12 or newer.",
    };
  }
}

function* networkLacks({ fence, network }: Findings): Generator<Lack> {
  if (!fence.available) return;
  if (network.open) {
    yield {
      lack: "The network is open: a fenced command can send what it reads to any host.",
      remedy: 'Take "network": "open" out of automode.json.',
    };
  } else if (!network.available) {
    yield {
      lack: "No network limit: code that cannot be read asks once for each project whether it may have an open network.",
      remedy: 'Mend what the line "Network" names, or accept that with "network": "open" in automode.json.',
    };
  }
}

function nativeRemedy(reason: string): string {
  if (reason.includes("PI_TETHER_BACKEND")) return "Unset PI_TETHER_BACKEND.";
  if (reason.includes("keeper")) return "Make the keeper executable (chmod +x), on a file system not mounted noexec.";
  if (reason.includes("addon"))
    return "Install g++, make and python3, then run `npm run install` in pi-tether's folder.";
  return "Run Pi on Linux, with Node.";
}

const tried = (claim: string, error?: string): string => (error ? `FAILED: ${error}` : `${claim} (proved)`);

export function formatReport(report: Report): string {
  const { ok, pi, behaviours, gate, tools, backend, containment, fence, network, lacks } = report;
  const mode = gate.state === "on" ? "On" : "Off";
  const rows = {
    Pi: `${pi.version} (${pi.path})${untestedNote(pi)}`,
    Behaviours: tried(`all ${behaviours.count} that the permission checks need of Pi`, behaviours.failed.join("; ")),
    Gate: gate.error ? `FAILED: ${gate.error}` : `verified, Automode ${mode}`,
    Tools: tools.join(", ") || "none",
    "Back end": backend.reason ? `${backend.name}: ${backend.reason}` : backend.name,
    Containment: tried(`${containment.reach}: ${REACH[containment.reach]}`, containment.error),
    Fence: fence.available ? tried(`Landlock ABI ${fence.abi}`, fence.error) : `none: ${fence.reason}`,
    Network: describeNetwork(network),
  };
  return [
    ...Object.entries(rows).map(([name, value]) => `${name.padEnd(13)}${visibleLine(value)}`),
    ...lacks.map(({ lack, remedy }) => `\n! ${lack}\n  ${remedy}`),
    `\n${ok ? "Check passed." : "Check failed."}`,
  ].join("\n");
}

function describeNetwork(network: Findings["network"]): string {
  if (network.open) return "open, by the setting in automode.json";
  return network.available ? tried("limited by host", network.error) : `not limited: ${network.reason}`;
}

function untestedNote({ tested, newerThanTested }: Findings["pi"]): string {
  if (tested) return "";
  return `, ${newerThanTested ? "newer than" : "not among"} those tested (${TESTED_PI.join(", ")})`;
}
