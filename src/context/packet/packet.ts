import { visibleLine } from "../../common/text.ts";
import type { AkFacts } from "../collect/ak.ts";
import type { GitFacts } from "../collect/git.ts";
import type { Diagnostic } from "../collect/reads.ts";
import { guessPlace, type Place } from "../place.ts";
import { isProbed, type Target } from "../target.ts";

/** A fact that is missing was not observed. Nothing stands in for it. */
export interface Packet {
  tier: "fast" | "full";
  status: "pending" | "complete" | "failed";
  health: "healthy" | "degraded" | "not_checked";
  capturedAt: number;
  elapsedMs?: number;
  place?: Place;
  git?: GitFacts;
  ak?: AkFacts;
  /** Each is one safe line. */
  warnings: string[];
  diagnostics: Diagnostic[];
}

/** A packet with the labels that depend on the moment. */
export interface View {
  target: Target;
  packet: Packet;
  freshness: "fresh" | "stale";
  refreshState: "idle" | "refreshing" | "backoff" | "blocked_cleanup";
}

/** Text from outside. It stays on one line behind our own words, so it can open no section and close no quote. */
export const quote = (text: string, limit = 180): string =>
  `"${visibleLine(text.toWellFormed(), limit)
    .replace(/\\+(?="|$)/g, "$&$&")
    .replaceAll('"', '\\"')}"`;

/** What can be said before any process has run, or after the collection threw `failure`. */
export function fastPacket(target: Target, failure?: string): Packet {
  const packet: Packet = {
    tier: "fast",
    ...(failure === undefined
      ? { status: "pending", health: "not_checked" }
      : { status: "failed", health: "degraded" }),
    capturedAt: Date.now(),
    warnings: [],
    diagnostics: [],
  };
  if (!isProbed(target)) return packet;
  const inSociety = target.scope === "society";
  const unchecked = `${inSociety ? "AK, git, direction, task and decision" : "git"} posture is not checked`;
  if (inSociety) packet.warnings.push("The repository and its identity are guessed from the path.");
  packet.warnings.push(
    failure === undefined
      ? `The full refresh is pending: ${unchecked} yet.`
      : `The full refresh failed with ${quote(failure)}: ${unchecked}.`,
  );
  return { ...packet, place: guessPlace(target) };
}

/** Expired facts may be shown only while their replacement is on its way. Why a collection failed still matters. */
export function withoutFacts({ packet, refreshState }: View): Packet {
  const blocked = refreshState === "blocked_cleanup";
  if (packet.tier === "fast" && !blocked) return packet;
  const { git: _git, ak: _ak, ...rest } = packet;
  const reason = blocked
    ? "An earlier reader could not be proved to have ended. Nothing is read until it has."
    : "The last collection's facts are out of date and withheld until the next retry.";
  const earlier = packet.status === "pending" ? [] : packet.warnings;
  return { ...rest, tier: "fast", status: "failed", health: "degraded", warnings: [reason, ...earlier] };
}
