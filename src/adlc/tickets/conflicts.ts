import { dirname, join } from "node:path";
import { splitNames } from "../../git/status.ts";
import { askGit, type Checkout, listFiles, readWorktreeFile } from "../git.ts";
import { globMatcher, patternsOf } from "./glob.ts";
import type { Ticket } from "./ticket.ts";

/** What a ticket's scope touches, gathered once so that comparing two tickets is cheap. */
export interface Footprint {
  patterns: string[];
  /** Routes and migration numbers, each with the name that claims it. */
  claims: Map<string, string>;
  modules: Set<string>;
  imports: Set<string>;
  /** For each of its files, the commits that changed it. */
  histories: Set<number>[];
}

const SCRIPT = /\.[cm]?[jt]sx?$/;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}(?:\/[^"'\n]*)?)["']/g;
/** A sweep over many files says nothing of which belong together. */
const SWEEP_FILES = 50;

const moduleOf = (path: string): string => path.replace(SCRIPT, "").replace(/\/index$|\/$/, "");

export async function footprintsOf(checkout: Checkout, tickets: Ticket[], commits: number): Promise<Footprint[]> {
  const [tracked, history] = await Promise.all([listFiles(checkout), historyOf(checkout, commits)]);
  return tickets.map(({ scope = [] }) => {
    const patterns = scope.flatMap(patternsOf);
    const files = tracked.filter(globMatcher(scope));
    const scripts = files.filter((path) => SCRIPT.test(path));
    const imports = scripts.flatMap((path) => {
      const source = String(readWorktreeFile(checkout.root, path) ?? "");
      return Array.from(source.matchAll(RELATIVE_IMPORT), ([, name = ""]) => moduleOf(join(dirname(path), name)));
    });
    return {
      patterns,
      claims: new Map([...files, ...patterns].flatMap(claimsOf)),
      modules: new Set(scripts.map(moduleOf)),
      imports: new Set(imports),
      histories: files.flatMap((path) => history.get(path) ?? []),
    };
  });
}

async function historyOf(checkout: Checkout, limit: number): Promise<Map<string, Set<number>>> {
  // The first commit and merges bring files together that nobody changed together.
  const flags = ["-z", "--name-only", "--relative", "--format=%x00", "--min-parents=1", "--no-merges"];
  const fields = splitNames(await askGit(checkout, ["log", ...flags, `--max-count=${limit}`]));
  const history = new Map<string, Set<number>>();
  for (const [commit, names] of fields.join("\0").split("\0\n").entries()) {
    const paths = names.split("\0").filter(Boolean);
    if (paths.length > SWEEP_FILES) continue;
    for (const path of paths) history.getOrInsertComputed(path, () => new Set()).add(commit);
  }
  return history;
}

/** One folder cannot hold both `[id]` and `[slug]`, nor two migrations with one number. */
function claimsOf(path: string): [string, string][] {
  const route = /^((?:.*\/)?(?:app|pages|routes)\/(?:.*\/)?)(\[[^/]+\])/.exec(path);
  const migration = /^((?:.*\/)?(?:migrations?|migrate|drizzle)\/[Vv]?\d+)([^/]*)/.exec(path);
  return [route, migration].flatMap((match) => (match ? [[match[1] as string, match[2] as string]] : []));
}

export function scoreConflict(a: Footprint, b: Footprint): { score: number; signal: string } {
  if (a.patterns.some((one) => b.patterns.some((other) => overlap(one, other))))
    return { score: 1, signal: "scope-overlap" };
  if ([...a.claims].some(([place, name]) => (b.claims.get(place) ?? name) !== name)) {
    return { score: 0.8, signal: "namespace-collision" };
  }
  if (!a.imports.isDisjointFrom(b.modules) || !b.imports.isDisjointFrom(a.modules)) {
    return { score: 0.6, signal: "import-radius" };
  }
  let share = 0;
  for (const one of a.histories) {
    for (const other of b.histories)
      share = Math.max(share, one.intersection(other).size / Math.min(one.size, other.size));
  }
  return { score: Number((share / 2).toFixed(3)), signal: share > 0 ? "co-change" : "none" };
}

function overlap(one: string, other: string): boolean {
  const covers = (glob: string, text: string): boolean =>
    glob.includes("*") && text.startsWith(glob.slice(0, glob.indexOf("*")));
  return one === other || covers(one, other) || covers(other, one);
}
