import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, resolveExisting } from "../../common/files.ts";
import { expandGlob, isGlob, matchesGlob } from "../../shell/glob.ts";
import { alternativesOf, isKnown, show } from "../../shell/holes.ts";
import { changesPath } from "../../shell/summary.ts";
import type { PathEffect } from "../../shell/types.ts";
import { pathsNamedBy, readingOf, type ToolCall } from "../core/tool-call.ts";
import { handoffsDirectory, sentinelPath } from "./paths.ts";

const isWithin = (folder: string, path: string): boolean => path === folder || path.startsWith(`${folder}/`);

/** The ways in which a call can be seen to change the handoff state. Reading it is fine. */
export function protectedPathReasons(call: ToolCall, cwd: string, dir: string): string[] {
  if (call.toolName === "bash") {
    const reading = readingOf(call, cwd);
    const changes = reading.effects.filter(changesPath);
    const places = changes.length > 0 ? placesOf(dir) : [];
    return changes
      .filter((effect) => alternativesOf(reading, effect.path).some((path) => reaches(effect, path, places)))
      .map((effect) => `path_protected_shell:${show(reading, effect.path)}`);
  }
  const places = placesOf(dir);
  const isProtected = (path: string): boolean =>
    places.some((place) => isWithin(place, path) || dirname(place) === path);
  return pathsNamedBy(call, cwd).flatMap((path) => {
    if (isProtected(path)) return `path_protected:${path}`;
    return isProtected(resolveExisting(path)) ? `path_protected_symlink:${path}` : [];
  });
}

/** `.adlc` may be a link, and then the state has two names. */
function placesOf(dir: string): string[] {
  return [...new Set([dir, resolveExisting(dir)])].flatMap((name) => [handoffsDirectory(name), sentinelPath(name)]);
}

function reaches({ action, recursive }: PathEffect, pattern: string, places: string[]): boolean {
  if (!pattern.startsWith("/")) return false;
  const unlinks = action === "remove" || action === "move";
  const takesFolders = action === "move" || (recursive && action === "remove");
  const isHit = (path: string): boolean =>
    places.some((place) => isWithin(place, path) || (takesFolders && isWithin(path, place)));
  if (isHit(pattern)) return true;
  if (!isKnown(pattern)) return false;
  const paths = isGlob(pattern) ? expandGlob(pattern) : [pattern];
  if (!paths) return places.flatMap(filesAt).some((path) => matchesGlob(pattern, path));
  // Removing a link leaves what it leads to alone.
  return paths.some((path) =>
    isHit(unlinks ? join(resolveExisting(dirname(path)), basename(path)) : resolveExisting(path)),
  );
}

function filesAt(place: string): string[] {
  const names = attempt(() => readdirSync(place, { recursive: true, encoding: "utf8" })) ?? [];
  return [...(existsSync(place) ? [place] : []), ...names.map((name) => join(place, name))];
}
