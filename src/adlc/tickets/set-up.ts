import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ignoring } from "../../common/files.ts";
import { prettyJson } from "../canonical.ts";
import { enableSegments, layoutOf } from "../evidence/segments.ts";
import { unlessUnreadable } from "../file-errors.ts";
import { isRecord, readJson } from "../json.ts";
import { adlcDirectory } from "../root.ts";
import { ensureIgnoreBlock } from "./ignore.ts";
import { locateStore } from "./location.ts";
import { createStore } from "./maintain.ts";

export interface InitReport {
  /** Relative to the root. */
  created: string[];
  updated: string[];
  /** What is left for a person to do. */
  warnings: string[];
  /** The store is a tickets.json, which `migrateStore` can convert. */
  legacyStore: boolean;
}

type Settings = Record<string, unknown>;

const CONFIG = {
  version: 1,
  securityMode: "unsigned-fallback",
  acknowledgedNewRailBypass: true,
  harnesses: { pi: {} },
};

export function initialize(root: string, env = process.env): InitReport {
  const store = locateStore(root, {}, env);
  const legacyStore = store.backend === "legacy" && existsSync(store.path);
  const report: InitReport = { created: [], updated: [], warnings: [], legacyStore };
  if (!legacyStore && createStore(root)) report.created.push(".adlc/tickets/", ".adlc/ticket-archive/");
  if (mkdirSync(join(adlcDirectory(root), "specs"), { recursive: true })) report.created.push(".adlc/specs/");
  setUpConfig(root, report);
  setUpEvidence(adlcDirectory(root), report);
  if (ensureIgnoreBlock(root)) report.updated.push(".gitignore");
  // Hashes cover exact bytes, so a formatter must keep out.
  for (const name of [".prettierignore", ".eslintignore"]) ignoreByLine(root, name, report);
  for (const name of [".eslintrc", ".eslintrc.json"]) ignoreBySetting(root, name, withEslintIgnore, report);
  for (const name of ["biome.json", "biome.jsonc"]) ignoreBySetting(root, name, withBiomeOverride, report);
  return report;
}

export function describeInit({ created, updated, warnings, legacyStore }: InitReport): string {
  const changes = [...created.map((path) => `Created ${path}`), ...updated.map((path) => `Updated ${path}`)];
  const next = legacyStore
    ? "The tickets are in one file. To give each its own: pi-adlc ticket store migrate --write --yes"
    : "Next: pi-adlc ticket create --help";
  return [...(changes.length > 0 ? changes : ["Already set up."]), ...warnings, next].join("\n");
}

function setUpConfig(root: string, report: InitReport): void {
  const name = ".adlc/config.json";
  const path = join(root, name);
  if (!existsSync(path)) {
    writeFileSync(path, prettyJson(CONFIG));
    report.created.push(name);
    return;
  }
  // One that was written by hand, for its test command, lacks what the backstop requires.
  const config = ignoring(["INVALID_CONFIG"], () => readJson(path, "INVALID_CONFIG"));
  if (!isRecord(config) || "securityMode" in config) return;
  writeFileSync(path, prettyJson({ ...CONFIG, ...config }));
  report.updated.push(name);
}

function setUpEvidence(dir: string, report: InitReport): void {
  const layout = layoutOf(dir);
  if (layout === "one-file") {
    report.warnings.push(
      "The evidence is in one file, so branches conflict. Run: pi-adlc gate-manifest migrate --write",
    );
  } else if (layout === "empty") {
    enableSegments(dir);
    report.created.push(".adlc/manifest.d/");
  }
}

function ignoreByLine(root: string, name: string, report: InitReport): void {
  const text = unlessUnreadable(() => readFileSync(join(root, name), "utf8"));
  if (text === undefined || /^\ufeff?\/?\.adlc(\/|\/\*\*)?\s*$/m.test(text)) return;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  writeFileSync(join(root, name), `${/(^|\n)$/.test(text) ? "" : newline}.adlc/${newline}`, { flag: "a" });
  report.updated.push(name);
}

function ignoreBySetting(root: string, name: string, add: (settings: Settings) => Settings, report: InitReport): void {
  const path = join(root, name);
  const text = unlessUnreadable(() => readFileSync(path, "utf8"));
  if (text === undefined || text.includes(".adlc")) return;
  const settings = ignoring(["INVALID_SETTINGS"], () => readJson(path, "INVALID_SETTINGS"));
  if (!isRecord(settings)) {
    report.warnings.push(`${name} is not plain JSON and was left alone: make it ignore .adlc/** yourself.`);
    return;
  }
  const updated = `${JSON.stringify(add(settings), null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
  writeFileSync(path, text.includes("\r\n") ? updated.replaceAll("\n", "\r\n") : updated);
  report.updated.push(name);
}

const withEslintIgnore = (settings: Settings): Settings => ({
  ...settings,
  ignorePatterns: [settings.ignorePatterns ?? [], ".adlc/**"].flat(),
});

function withBiomeOverride(settings: Settings): Settings {
  // Biome 2 renamed the key, and each version rejects the other's.
  const key = /\/schemas\/1\.|"(include|ignore)":\[/.test(JSON.stringify(settings)) ? "include" : "includes";
  const override = { [key]: [".adlc/**"], formatter: { enabled: false }, linter: { enabled: false } };
  return { ...settings, overrides: [settings.overrides ?? [], override].flat() };
}
