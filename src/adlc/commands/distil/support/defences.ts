import { existsSync, readdirSync } from "node:fs";
import { extname, join } from "node:path";
import { readText, unlessMissing } from "../../../../common/files.ts";
import { canonicalJson, prettyJson } from "../../../canonical.ts";
import { writeDocument } from "../../../documents.ts";
import { unlessUnreadable } from "../../../file-errors.ts";
import { sha256 } from "../../../hash.ts";
import type { LedgerFinding } from "../../../review/findings.ts";
import { nameFor, oneLine, QUOTED } from "./clusters.ts";

export interface Lesson {
  name: string;
  route: "lint" | "skill" | "spec-gap";
  /** The text that a lint rule looks for. */
  literal: string | undefined;
  findings: LedgerFinding[];
}

const QUESTIONS = "interrogation-template.md";
const MEMBERS = /(cluster-members"?:\s*)(\[[^\]]*\]|[0-9a-f, ]+)/g;
const MARKER = /\b(TODO|FIXME|HACK|XXX|eslint-disable|console\.log)\b|(@ts-ignore|@ts-expect-error|\.skip\(|\.only\()/;
const SKILL_CATEGORIES = /^(?:convention|pattern|architecture|style)$/i;

const CHECKER = `// Fails if a tracked file holds the pattern of the lint rule beside this script.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const rule = JSON.parse(readFileSync(new URL(import.meta.url.replace(/check-([^/]*)\\.mjs$/, "$1.lint.json"))));
const paths = [...rule.paths.map((glob) => \`:(top,glob)\${glob}\`), ":(top,exclude).adlc"];
const { status } = spawnSync("git", ["--no-pager", "grep", "-nE", "-e", rule.pattern, "--", ...paths], { stdio: "inherit" });
if (status === 0) console.error(rule.message);
process.exit(status === 1 ? 0 : status === 0 ? 2 : 1);
`;

export const memberId = (finding: LedgerFinding): string => sha256(canonicalJson(finding)).slice(0, 12);

export function lessonOf(findings: LedgerFinding[]): Lesson {
  const literals = findings.flatMap(
    ({ desc }) => (QUOTED.exec(desc) ?? MARKER.exec(desc))?.slice(1).find(Boolean) ?? [],
  );
  const literal = [...Map.groupBy(literals, String).values()].sort((a, b) => b.length - a.length)[0]?.[0];
  const route = literal ? "lint" : proseRouteOf(findings);
  return { name: nameFor(findings[0]?.desc ?? ""), route, literal, findings };
}

function proseRouteOf(findings: LedgerFinding[]): Lesson["route"] {
  const isConvention = findings.some(({ category }) => SKILL_CATEGORIES.test(String(category)));
  return isConvention ? "skill" : "spec-gap";
}

const idsIn = (text: string): string[] => text.match(/[0-9a-f]{12}/g) ?? [];

/** The findings that some defence in the folder claims. */
export function defendedMembers(folder: string): Set<string> {
  const texts = (unlessMissing(() => readdirSync(folder)) ?? []).map(
    (name) => unlessUnreadable(() => readText(join(folder, name))) ?? "",
  );
  return new Set(texts.flatMap((text) => [...text.matchAll(MEMBERS)].flatMap(([, , list = ""]) => idsIn(list))));
}

/** A defence that exists may have been edited, so it only gains members. Returns the file's name. */
export function writeDefence(folder: string, lesson: Lesson, rule: string): string {
  const { name, route, findings } = lesson;
  const ids = findings.map(memberId);
  const file = { lint: `${name}.lint.json`, skill: `${name}.SKILL.md`, "spec-gap": QUESTIONS }[route];
  const path = join(folder, file);
  const old = existsSync(path) ? readText(path) : undefined;
  let isListed = false;
  const extended = old?.replace(MEMBERS, (whole, label: string, list: string) => {
    if (isListed || (route === "spec-gap" && !idsIn(list).some((id) => ids.includes(id)))) return whole;
    isListed = true;
    const all = [...new Set([...idsIn(list), ...ids])];
    return label + (list.startsWith("[") ? JSON.stringify(all) : all.join(", ") + (list.endsWith(" ") ? " " : ""));
  });
  writeDocument(path, isListed ? String(extended) : withNewDefence(old, lesson, rule, ids));
  const checker = join(folder, `check-${name}.mjs`);
  if (route === "lint" && !existsSync(checker)) writeDocument(checker, CHECKER);
  return file;
}

function withNewDefence(old: string | undefined, lesson: Lesson, rule: string, ids: string[]): string {
  const { name, route, literal = "", findings } = lesson;
  const members = `<!-- cluster-members: ${ids.join(", ")} -->`;
  if (route === "spec-gap") {
    const before = old?.trimEnd() ?? "# Questions to ask of every specification\n";
    return `${before}\n- [ ] What prevents this? ${rule} ${members}\n`;
  }
  if (route === "lint") {
    const paths = [...new Set(findings.map(({ file = "" }) => `**/*${extname(file)}`))];
    // The pattern is for `git grep -E`, which cannot read what `RegExp.escape` writes.
    const fresh = { name, pattern: literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), paths, message: rule };
    return prettyJson({ ...(old === undefined ? fresh : JSON.parse(old)), "cluster-members": ids });
  }
  const seen = findings.map(({ desc, file }) => `- ${oneLine(desc)}${file ? ` (${oneLine(file)})` : ""}`).join("\n");
  const fresh = `---\nname: ${name}\ndescription: ${JSON.stringify(rule)}\n---\n\nReviews kept finding this:\n\n${seen}`;
  return `${old?.trimEnd() ?? fresh}\n\n${members}\n`;
}
