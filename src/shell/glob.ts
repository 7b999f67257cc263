import { readdirSync } from "node:fs";
import { attempt } from "../common/files.ts";

export const isGlob = (path: string): boolean => /[*?[]/.test(path);

/** The folder that holds everything a pattern can match: the path itself if it is no pattern. */
export function globBase(pattern: string): string {
  const first = pattern.search(/[*?[]/);
  return first < 0 ? pattern : pattern.slice(0, Math.max(1, pattern.lastIndexOf("/", first)));
}

/** Wildcard matching that backs up to the last star only, so that no pattern takes exponential time. */
function matchSequence(
  length: number,
  subjectLength: number,
  isStar: (at: number) => boolean,
  matches: (at: number, subjectAt: number) => boolean,
): boolean {
  let [at, subjectAt, star, resume] = [0, 0, -1, 0];
  while (subjectAt < subjectLength) {
    if (at < length && isStar(at)) [star, resume] = [at++, subjectAt];
    else if (at < length && matches(at, subjectAt)) [at, subjectAt] = [at + 1, subjectAt + 1];
    else if (star >= 0) [at, subjectAt] = [star + 1, ++resume];
    else return false;
  }
  while (at < length && isStar(at)) at++;
  return at === length;
}

function matchesToken(token: string, character: string): boolean {
  if (token.length === 1) return token === "?" || token === character;
  const set = attempt(() => new RegExp(token.replace(/^\[!/, "[^")));
  return token.includes("[:") || (set?.test(character) ?? true);
}

/** Matches one name. A star matches a leading dot too, as in `find -name`. */
export function matchesName(pattern: string, name: string): boolean {
  if (pattern === name) return true;
  const tokens = pattern.match(/\[[!^]?(?:\[:\w+:\]|[^\]]){1,64}\]|./gs) ?? [];
  return matchSequence(
    tokens.length,
    name.length,
    (at) => tokens[at] === "*",
    (at, nameAt) => matchesToken(tokens[at] as string, name[nameAt] as string),
  );
}

/** Whether an effect's path, glob or not, names this path. */
export function matchesGlob(pattern: string, path: string): boolean {
  if (!isGlob(pattern)) return pattern === path;
  const [patterns, names] = [pattern.split("/"), path.split("/")];
  return matchSequence(
    patterns.length,
    names.length,
    (at) => patterns[at] === "**",
    (at, nameAt) => matchesName(patterns[at] as string, names[nameAt] as string),
  );
}

const MOST_MATCHES = 2000;

/**
 * What the shell would make of an absolute pattern now. It is undefined where that would take a walk of the
 * tree (`**`) or give too many paths: judge the pattern itself then.
 */
export function expandGlob(pattern: string): string[] | undefined {
  if (pattern.includes("**")) return undefined;
  let found = [""];
  for (const segment of pattern.split("/").slice(1)) {
    const visible = (name: string) => segment.startsWith(".") || !name.startsWith(".");
    const namesIn = (folder: string) =>
      (attempt(() => readdirSync(folder || "/")) ?? []).filter((name) => visible(name) && matchesName(segment, name));
    found = found.flatMap((folder) =>
      (isGlob(segment) ? namesIn(folder) : [segment]).map((name) => `${folder}/${name}`),
    );
    if (found.length > MOST_MATCHES) return undefined;
  }
  return found;
}
