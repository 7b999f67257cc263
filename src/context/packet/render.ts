import { isProbed } from "../target.ts";
import { type Packet, quote, type View } from "./packet.ts";
import {
  akSection,
  bullet,
  decisionSection,
  directionSection,
  gitSection,
  PATH_LIMIT,
  taskSection,
} from "./sections.ts";

const NO_MUTATION =
  "Startup performed no mutations: it changed nothing in AK, git, docs, tasks, decisions or evidence.";
const AUTHORITY = [
  "AK is the authority on runtime, lineage, tasks, evidence and decisions. Its database is only storage.",
  "ROCS is the authority on semantics.",
  "Not authoritative: Prompt Vault (reusable procedures), Pi and its session files (the harness), DSPx/Oracle (empirical analysis), docs and capability maps (narrative).",
];

const path = (text: string): string => quote(text, PATH_LIMIT);
const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ["", `## ${title}`, ...lines] : []);
const bullets = (lines: (string | false | undefined)[]): string[] =>
  lines.flatMap((line) => (line ? bullet(line) : []));

/** The whole packet, as Markdown. */
export function renderPacket(view: View): string {
  const { target, packet } = view;
  if (!isProbed(target)) return renderNotApplicable(view);
  const { place } = packet;
  const inSociety = target.scope === "society";
  return [
    ...heading(view),
    ...bullets([
      `cwd: ${path(target.cwd)}`,
      place && `repository root: ${path(place.root)}`,
      `identity: ${place?.identity === undefined ? "none" : quote(place.identity)}`,
      NO_MUTATION,
    ]),
    ...section("Authority", inSociety ? bullets(AUTHORITY) : []),
    ...section("Git", gitSection(packet)),
    ...(inSociety ? societySections(packet, target.ak) : []),
    ...section("Read first", pointerLines(packet)),
    ...section("Warnings", warningLines(view)),
    ...diagnostics(packet),
    ...section("Next steps", nextSteps(view)),
  ].join("\n");
}

/** The labels and the diagnostics alone. They hold no outside text, so they are always short. */
export const renderSummary = (view: View): string => [...heading(view), ...diagnostics(view.packet)].join("\n");

export const labelLines = ({ packet, freshness, refreshState }: View): string[] =>
  bullets([`source_health: ${packet.health}`, `freshness: ${freshness}`, `refresh_state: ${refreshState}`]);

function heading(view: View): string[] {
  const { target, packet, freshness } = view;
  const tier = packet.tier === "fast" ? "fast/minimal" : "full";
  return [
    `# ${target.scope === "git" ? "Repository" : "AI Society"} startup context (${tier})`,
    ...bullets([
      `captured_at: ${new Date(packet.capturedAt).toISOString()}`,
      `packet_tier: ${tier}`,
      `full_refresh_status: ${packet.status}`,
    ]),
    ...labelLines(view),
    ...bullets([
      `warning_count: ${packet.warnings.length}`,
      packet.elapsedMs !== undefined && `elapsed: ${Math.round(packet.elapsedMs)} ms, measured from outside`,
      packet.tier === "full" &&
        freshness === "stale" &&
        "Caution: these facts have expired. They are stale orientation only.",
    ]),
  ];
}

function societySections(packet: Packet, executable: string | undefined): string[] {
  return [
    ...section("AK", [bullet(`executable: ${executable ? path(executable) : "not found"}`), ...akSection(packet)]),
    ...section("Direction", directionSection(packet)),
    ...section("Tasks", taskSection(packet)),
    ...section("Decisions", decisionSection(packet)),
  ];
}

function pointerLines({ place }: Packet): string[] {
  const lines = bullets([
    place?.capabilityMap && `capability map: ${path(place.capabilityMap)}`,
    ...(place?.pointers ?? []).map(path),
  ]);
  return lines.length > 0 ? lines : [bullet("No read-first file was found.")];
}

function warningLines({ packet: { warnings }, target: { settings } }: View): string[] {
  const hidden = warnings.length - settings.maxWarnings;
  return bullets([...warnings.slice(0, settings.maxWarnings), hidden > 0 && `${hidden} warning(s) not shown`]);
}

function diagnostics(packet: Packet): string[] {
  const lines = packet.diagnostics.map(({ name, ms, failure = "ok", cleanup }) =>
    bullet(`${name}: ${Math.round(ms)} ms, ${failure}, cleanup ${cleanup}`),
  );
  return section("Diagnostics", lines);
}

function nextSteps({ target, packet: { status, git, ak, place } }: View): string[] {
  return bullets([
    status === "pending" && "Wait for the full packet, or read the source yourself, before relying on any posture.",
    !!git?.changed && "Look at the dirty files before editing: they may be someone's unfinished work.",
    place?.pointers[0] && `Read ${path(place.pointers[0])}.`,
    !!ak?.snapshot?.tasks.ready && "Inspect a ready task in AK before claiming it.",
    ak?.check?.ok === false && "Direction has drifted. Repairing it needs an operator.",
    target.scope === "society" && "AK is the authority: confirm there before acting. This packet authorizes nothing.",
    "The operator can read everything again with /society-context refresh.",
  ]);
}

function renderNotApplicable({ target }: View): string {
  const disabled = target.scope === "disabled";
  const reason = disabled
    ? "PI_SOCIETY_STARTUP_CONTEXT switches it off"
    : "the directory is outside the society root, and in no repository under PI_SOCIETY_CONTEXT_ROOTS";
  return [
    "# AI Society startup context",
    ...bullets([
      `cwd: ${path(target.cwd)}`,
      `society root: ${path(target.societyRoot)}`,
      `status: ${disabled ? "disabled" : "not applicable"}`,
      NO_MUTATION,
      `Nothing was read: ${reason}.`,
    ]),
  ].join("\n");
}
