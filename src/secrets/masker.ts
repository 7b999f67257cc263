import { join } from "node:path";
import { secretsInEnvironment, secretsInEnvLines, secretsInFile, secretsInStartupFile } from "./declared.ts";
import { applyMasks, type Found, withoutOverlaps } from "./found.ts";
import { KnownValues, type Secret } from "./known-values.ts";
import { recognizeSecrets } from "./recognize.ts";
import { SecretFiles } from "./secret-files.ts";

const STARTUP_FILES = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".env"];

/** Of these values, those that are to be shown all the same. */
export type Exempt = (values: ReadonlySet<string>) => Promise<ReadonlySet<string>>;

/** Masks the secrets of one workspace. A value that was once known stays known, also when its file has changed. */
export class Masker {
  readonly files: SecretFiles;
  readonly #known = new KnownValues();
  readonly #inFiles = new Set<string>();

  constructor(workspace: string, home: string) {
    const startupFiles = STARTUP_FILES.map((name) => join(home, name));
    this.files = new SecretFiles(workspace, startupFiles, (path, text) => {
      const isStartupFile = startupFiles.includes(path) && !path.endsWith(".env");
      if (isStartupFile) this.#learnFromFile(secretsInStartupFile(text));
      else this.learnFile(path, text);
    });
  }

  /** For a secret file's text, which need not be on the disk any more. */
  learnFile(path: string, text: string): void {
    this.#learnFromFile(secretsInFile(path, text));
  }

  #learnFromFile(secrets: Secret[]): void {
    for (const secret of secrets) {
      this.#known.add(secret);
      this.#inFiles.add(secret.value);
    }
  }

  /** `alsoSecret` names the variables that are secret whatever they are called. */
  learnEnvironment(env: NodeJS.ProcessEnv, alsoSecret: readonly string[]): void {
    for (const secret of secretsInEnvironment(env, alsoSecret)) this.#known.add(secret);
  }

  /** For a text that may have come from a .env file elsewhere. */
  learnEnvLines(text: string): void {
    for (const secret of secretsInEnvLines(text)) this.#known.add(secret);
  }

  /** Whether a value is, or is a part of, one that a secret file has held. */
  isFromFile(value: string): boolean {
    return this.#inFiles.values().some((whole) => whole.includes(value));
  }

  /** Whether a value is one that we know, and not only shaped like a secret. */
  isKnown(value: string): boolean {
    return this.#known.findIn(value).length > 0;
  }

  /** What we know comes first, so that its name is the one shown. */
  find(text: string): Found[] {
    return [...this.#known.findIn(text), ...recognizeSecrets(text)];
  }

  /** The secrets of a file's text that a mask would stand for. */
  secretsIn(text: string): Found[] {
    return withoutOverlaps(this.find(text));
  }

  /** Masks every string in plain data. What holds no secret is returned itself, and nothing is changed in place. */
  async mask<Data>(data: Data, exempt: Exempt): Promise<{ data: Data; names: Set<string> }> {
    // Pi's results hold the same text up to three times.
    const foundIn = new Map<string, Found[]>();
    mapStrings(data, (text) => {
      foundIn.getOrInsertComputed(text, () => this.find(text));
      return text;
    });
    const values = new Set([...foundIn.values()].flat().map(({ value }) => value));
    const names = new Set<string>();
    if (values.size === 0) return { data, names };

    const exempted = await exempt(values);
    const masked = mapStrings(data, (text) => {
      const found = withoutOverlaps((foundIn.get(text) ?? this.find(text)).filter(({ value }) => !exempted.has(value)));
      for (const { name } of found) names.add(name);
      return applyMasks(text, found);
    });
    return { data: masked, names };
  }

  /** For text that is redacted afterwards, which finds the rest. */
  maskKnown(text: string): string {
    return applyMasks(text, this.#known.findIn(text));
  }

  /** With no exemptions. */
  maskAtOnce<Data>(data: Data): Data {
    return mapStrings(data, (text) => applyMasks(text, this.find(text)));
  }
}

/** Follows what JSON would write, keys included. An image's bytes are no text. */
function mapStrings<Data>(data: Data, change: (text: string) => string, above: readonly object[] = []): Data {
  if (typeof data === "string") return change(data) as Data;
  if (typeof data !== "object" || data === null || ArrayBuffer.isView(data) || above.includes(data)) return data;
  if ("type" in data && data.type === "image" && "mimeType" in data) return data;
  const within = [...above, data];
  if ("toJSON" in data && typeof data.toJSON === "function") {
    const written: unknown = data.toJSON();
    const masked = written === data ? written : mapStrings(written, change, within);
    if (masked !== written) return masked as Data;
  }

  let isChanged = false;
  const entries = Object.entries(data).map(([key, value]) => {
    const entry = [Array.isArray(data) ? key : change(key), mapStrings(value, change, within)] as const;
    isChanged ||= entry[0] !== key || !Object.is(entry[1], value);
    return entry;
  });
  if (!isChanged) return data;
  return (Array.isArray(data) ? entries.map(([, value]) => value) : Object.fromEntries(entries)) as Data;
}
