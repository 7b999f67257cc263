import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, resolveExisting } from "../../common/files.ts";
import { isSecretName, redactAroundMasks } from "../../secrets/redact.ts";
import type { Entry, Kind } from "./events.ts";
import { newJournalPath, pruneJournals } from "./files.ts";

/** Each kind of event has so much room of its own, so that no kind can crowd out another. */
const BYTES_PER_KIND = 4 * 2 ** 20;
/** Past that room events are only counted. The count is written this often, and at the end. */
const COUNT_EVERY = 100;
const LONGEST_TEXT = 1000;
/** Text is masked before it is cut, with this much to spare, so that a cut cannot disguise a secret. */
const MASKED_LENGTH = 16 * LONGEST_TEXT;
/** These quote no command, file or output. */
const OUR_OWN_WORDS: readonly Kind[] = ["call", "first-tree", "last-tree", "change", "masked", "memory", "end"];
const PRUNE_DELAY_MS = 2000;

type Mask = <Data>(data: Data) => Promise<Data>;

/** One Pi's file for one session. It only grows, so it can be read at any moment. */
export class JournalWriter {
  readonly path: string;
  readonly #secrets = Object.fromEntries(Object.entries(process.env).filter(([name]) => isSecretName(name)));
  readonly #bytes = new Map<Kind, number>();
  readonly #leftOut = new Map<Kind, number>();

  constructor(cwd: string, sessionId: string, startedAt: number) {
    this.path = newJournalPath(resolveExisting(cwd), sessionId, startedAt);
    setTimeout(pruneJournals, PRUNE_DELAY_MS).unref();
  }

  async write(entry: Entry, mask: Mask): Promise<void> {
    const { kind, at } = entry;
    const used = this.#bytes.get(kind) ?? 0;
    if (used >= BYTES_PER_KIND) return this.#leaveOut(entry);
    if (kind === "end") this.#writeFinalCounts(at);
    const safe = OUR_OWN_WORDS.includes(kind) ? entry : await this.#withoutSecrets(entry, mask);
    this.#bytes.set(kind, used + this.#append(safe));
  }

  #writeFinalCounts(at: number): void {
    for (const [of, count] of this.#leftOut) this.#append({ kind: "left-out", of, count, at });
  }

  #leaveOut({ kind, at }: Entry): void {
    const count = (this.#leftOut.get(kind) ?? 0) + 1;
    this.#leftOut.set(kind, count);
    if (count % COUNT_EVERY === 1) this.#append({ kind: "left-out", of: kind, count, at });
  }

  async #withoutSecrets(entry: Entry, mask: Mask): Promise<Entry> {
    const masked = await mask(changeTexts(entry, (text) => text.slice(0, MASKED_LENGTH)));
    return changeTexts(masked, (text) => cut(redactAroundMasks(text, this.#secrets)));
  }

  /** Returns how many bytes that took. */
  #append(entry: Entry): number {
    // The line begins with its break, which cuts off one that was left unfinished.
    const line = `\n${JSON.stringify(entry)}`;
    try {
      appendFileSync(this.path, line, { mode: 0o600 });
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      appendFileSync(this.path, line, { mode: 0o600 });
    }
    return Buffer.byteLength(line);
  }
}

function changeTexts(entry: Entry, change: (text: string) => string): Entry {
  const fields = Object.entries(entry).map(([name, value]) => [
    name,
    typeof value === "string" ? change(value) : value,
  ]);
  return Object.fromEntries(fields);
}

const cut = (text: string): string => (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
