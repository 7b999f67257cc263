import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, lstatSync, readFileSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { ignoring, OUT_OF_REACH, writeAtomically } from "../common/files.ts";
import { parseJson } from "../common/json.ts";
import { withFileLock } from "../common/lock.ts";
import type { Masker } from "../secrets/masker.ts";
import { isSecretName, redactAroundMasks } from "../secrets/redact.ts";
import { statsOf } from "../snapshot/entry.ts";
import type { Settings } from "./settings/schema.ts";

const LONGEST_TEXT = 2000;
/** Text is redacted before it is cut, with this much to spare, so that a cut cannot disguise a credential. */
const REDACTED_LENGTH = 8 * LONGEST_TEXT;
const DAY_MS = 24 * 60 * 60 * 1000;
/** A full log is cut to this share of its bound, so that few calls pay for rewriting it. */
const SHARE_KEPT = 0.9;

const OUR_OWN_TEXT = new Set(["id", "time", "outcome", "source"]);

const Entry = z.object({
  time: z.string(),
  action: z.object({ requestId: z.string(), tool: z.string(), args: z.unknown(), cwd: z.string() }),
  outcome: z.string(),
  source: z.string(),
  reason: z.string(),
  /** The host and port, or the socket, that the entry is about. */
  connection: z.optional(z.string()),
});

export type LogEntry = z.infer<typeof Entry>;
export type NewEntry = Omit<LogEntry, "time"> & Record<string, unknown>;
type Bounds = Pick<Settings, "logMaxEntries" | "logRetentionDays">;

/** One JSON object a line, oldest first. Every Pi of the user adds to it, and they rewrite it in turns. */
export class DecisionLog {
  readonly path: string;
  readonly #lock: string;
  readonly #secrets = Object.fromEntries(Object.entries(process.env).filter(([name]) => isSecretName(name)));
  /** What the file held after our last write, which spares reading it while no other Pi writes. */
  #known = { file: undefined as Stats | undefined, count: 0, oldest: 0 };

  constructor(agentDir: string) {
    this.path = join(agentDir, "automode-logs.json");
    this.#lock = `${this.path}.lock`;
  }

  async append(entry: NewEntry, bounds: Bounds, masker?: Masker): Promise<void> {
    const record = { version: 1, id: randomUUID(), time: new Date().toISOString(), ...entry };
    const line = JSON.stringify(record, (key, value) =>
      typeof value === "string" && !OUR_OWN_TEXT.has(key) ? clean(value, this.#secrets, masker) : value,
    );
    const cutoff = Date.now() - bounds.logRetentionDays * DAY_MS;
    const { count, oldest } = this.#known;
    const hasRoom = count < bounds.logMaxEntries && oldest >= cutoff;
    if (hasRoom && this.#addLine(line)) return;
    await withFileLock(this.#lock, () => this.#rewrite(line, cutoff, bounds.logMaxEntries));
  }

  /** Newest first. */
  read(): LogEntry[] {
    return this.#lines()
      .flatMap((line) => Entry.safeParse(parseJson(line)).data ?? [])
      .reverse();
  }

  clear(): Promise<void> {
    return withFileLock(this.#lock, () => rmSync(this.path, { force: true }));
  }

  /**
   * Needs no lock, which would cost more than all the rest. False unless the line is sure to stay: a rewrite that read
   * the file before the line came either still holds the lock, or has put another file in its place.
   */
  #addLine(line: string): boolean {
    const before = this.#known.file;
    if (!before || !isSameVersion(before, statsOf(this.path))) return false;
    const text = `${line}\n`;
    appendFileSync(this.path, text, { mode: 0o600 });
    const after = existsSync(this.#lock) ? undefined : statsOf(this.path);
    const isOnlyChange = after?.ino === before.ino && after.size === before.size + Buffer.byteLength(text);
    this.#known.file = isOnlyChange ? after : undefined;
    this.#known.count++;
    return isOnlyChange;
  }

  /** Replacing the file also puts right its mode, a torn line, or a link in its place. */
  #rewrite(line: string, cutoff: number, most: number): void {
    const fresh = [...this.#lines().filter((old) => old !== line && timeOf(old) >= cutoff), line];
    const kept = fresh.length > most ? newestWithRefusals(fresh, Math.ceil(most * SHARE_KEPT), isRefusalLine) : fresh;
    writeAtomically(this.path, `${kept.join("\n")}\n`, 0o600);
    this.#known = { file: statsOf(this.path), count: kept.length, oldest: timeOf(kept[0] as string) };
  }

  #lines(): string[] {
    const text = ignoring(OUT_OF_REACH, () => (lstatSync(this.path).isFile() ? readFileSync(this.path, "utf8") : ""));
    return (text ?? "").split("\n").filter((line) => line.endsWith("}"));
  }
}

const isSameVersion = (one: Stats, other: Stats | undefined): boolean =>
  one.ino === other?.ino && one.size === other.size && one.ctimeMs === other.ctimeMs;

/** Of entries that are oldest first, the newest `most`. Refusals get up to half of that room, however old they are. */
export function newestWithRefusals<Item>(entries: Item[], most: number, isRefusal: (entry: Item) => boolean): Item[] {
  const newestFirst = entries.toReversed();
  const kept = new Set(newestFirst.filter(isRefusal).slice(0, Math.floor(most / 2)));
  for (const entry of newestFirst) if (kept.size < most) kept.add(entry);
  return entries.filter((entry) => kept.has(entry));
}

/** Quotes inside a text are escaped, so only the field itself can match. */
const isRefusalLine = (line: string): boolean => line.includes('"outcome":"blocked"');

const timeOf = (line: string): number => Date.parse(/"time":"([^"]*)"/.exec(line)?.[1] ?? "");

function clean(value: string, secrets: NodeJS.ProcessEnv, masker: Masker | undefined): string {
  const start = value.slice(0, REDACTED_LENGTH);
  const text = redactAroundMasks(masker?.maskKnown(start) ?? start, secrets);
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}
