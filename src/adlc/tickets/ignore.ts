import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { resolveExisting, writeAtomically } from "../../common/files.ts";

const TRACKED = [
  "tickets.json",
  "tickets/",
  "tickets/**",
  "ticket-archive/",
  "ticket-archive/**",
  "specs/",
  "config.json",
  "findings.jsonl",
  "lessons/",
  "manifest.jsonl",
  "manifest.d/",
  "manifest.d/**",
];

/** The order matters: the last line that matches a path decides. */
const BLOCK = [
  ".adlc/*",
  ...TRACKED.map((path) => `!.adlc/${path}`),
  ...[".lineage", "*.lock", "*.tmp-*"].map((path) => `.adlc/manifest.d/${path}`),
];

/** git does not look inside an ignored folder, so these would void every exception. */
const WHOLE_FOLDER = /^\/?\.adlc\/?$/;

/** Makes git track what travels with the repository, and nothing else under `.adlc`. True if that took a change. */
export function ensureIgnoreBlock(root: string): boolean {
  const path = resolveExisting(join(root, ".gitignore"));
  // Latin-1 keeps every byte of the other lines, whatever their encoding.
  const before = existsSync(path) ? readFileSync(path, "latin1") : "";
  const after = withIgnoreBlock(before);
  if (after !== before) writeAtomically(path, Buffer.from(after, "latin1"));
  return after !== before;
}

function withIgnoreBlock(text: string): string {
  const [, mark = "", body = ""] = /^(\xef\xbb\xbf)?(.*)$/s.exec(text) ?? [];
  const lines = body === "" ? [] : body.replace(/\r?\n$/, "").split(/\r?\n/);
  const isOurs = (line: string): boolean => BLOCK.includes(line.trimEnd()) || WHOLE_FOLDER.test(line.trimEnd());
  if (lines.filter(isOurs).join() === BLOCK.join()) return text;
  const first = lines.findIndex(isOurs);
  const repaired = lines.filter((line) => !isOurs(line)).toSpliced(first < 0 ? lines.length : first, 0, ...BLOCK);
  const newline = body.includes("\r\n") ? "\r\n" : "\n";
  return mark + repaired.join(newline) + newline;
}
