// Which values of a secret file, or of the environment, are secrets.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { unescape as decodeUrl } from "node:querystring";
import { parseEnv } from "node:util";
import type { Secret } from "./known-values.ts";
import { assignmentsIn } from "./patterns.ts";
import { namesCredential, recognizeSecrets } from "./recognize.ts";
import { isDeclaredStandIn, looksRandom } from "./values.ts";

const SHORTEST_VALUE = 4;
const ENV_FILE = /^\.env|\.env$|^\.dev\.vars$/;
/** A random value under such a name identifies something, and opens nothing. */
const IDENTIFIER =
  /public|publishable|(?:^|_)(?:id|sha|hash|commit|version|name|host|bucket|region|address|arn|path|dir)$/i;
const LINE_OF_ONE_WORD = /^[\w+/=-]{20,}$/gm;

/** In a file that is there to hold secrets, a random value is one whatever its name. */
export function secretsInFile(path: string, text: string): Secret[] {
  const file = basename(path);
  const variables = ENV_FILE.test(file)
    ? Object.entries(parseEnv(text.replaceAll("\r", "\n")) as Record<string, string>)
    : [];
  const assigned = assignmentsIn(text, () => true).map(({ name, value }) => [name, value] as const);
  const named = [...variables, ...assigned].flatMap(([name, value]) => {
    if (namesCredential(name)) return secretsOfVariable(name, value);
    const isRandomWord = /^[^\s:]{16,}$/.test(value) && looksRandom(value) && !isPath(value);
    return isRandomWord && !IDENTIFIER.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_"))
      ? secretsOfVariable(name, value)
      : [];
  });
  const unnamed = unnamedValues(file, text).flatMap((value) => secretsOfVariable(file, value));
  return [...named, ...recognizedIn(text), ...unnamed];
}

/** A shell's start-up file holds much else, so only the names and shapes of secrets count. */
export function secretsInStartupFile(text: string): Secret[] {
  const variables = assignmentsIn(text, (name) => /^[A-Z\d_]+$/.test(name) && namesCredential(name));
  return [...variables.flatMap(({ name, value }) => secretsOfVariable(name, value)), ...recognizedIn(text)];
}

const LINE_OF_ENV_FILE = /^(?:export )?[A-Z][A-Z\d_]*=.*$/gm;

/** For a text that may be anything, such as a pipe's. Only its lines that would do in a .env file count. */
export function secretsInEnvLines(text: string): Secret[] {
  const variables = (text.match(LINE_OF_ENV_FILE) ?? []).flatMap((line) => Object.entries(parseEnv(line)));
  return variables.flatMap(([name, value = ""]) => (namesCredential(name) ? secretsOfVariable(name, value) : []));
}

/** `alsoSecret` names the variables that are secret whatever they are called. */
export function secretsInEnvironment(env: NodeJS.ProcessEnv, alsoSecret: readonly string[]): Secret[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    namesCredential(name) || alsoSecret.includes(name) ? secretsOfVariable(name, value) : recognizedIn(value, name),
  );
}

function secretsOfVariable(name: string, value: string): Secret[] {
  if (value.includes("PRIVATE KEY") || /^\s*[{[]\s*"/.test(value)) return recognizedIn(value, name);
  if (/^[\w+:]+:\/\//.test(value)) {
    const tokens = value.match(/[\w-]{16,}/g)?.filter(looksRandom) ?? [];
    return [...recognizedIn(value, name), ...tokens.map((token) => ({ name, value: token }))];
  }
  const lines = value.split(/[\r\n]+/).map((line) => line.trim());
  return lines
    .filter(
      (line) => line.length >= SHORTEST_VALUE && !isDeclaredStandIn(line) && !isPath(line) && !isSetting(name, line),
    )
    .map((line) => ({ name, value: line }));
}

/** A password in a URL is escaped there, and a program may print it plain. */
function recognizedIn(text: string, variable?: string): Secret[] {
  return recognizeSecrets(text).flatMap(({ name, value }) =>
    [...new Set([value, decodeUrl(value)])].map((spelled) => ({ name: variable ?? name, value: spelled })),
  );
}

/** The values of files that give them no names. */
function unnamedValues(file: string, text: string): string[] {
  if (file === ".pgpass") return text.match(/(?<=^(?:[^:\n]*:){4}).+/gm) ?? [];
  if (file === ".netrc") return text.match(/(?<=\bpassword\s)\S+/g) ?? [];
  if (ENV_FILE.test(file) || text.includes("-----BEGIN")) return [];
  const isOneWord = /^[^\s=:]+=*$/.test(text.trim());
  if (isOneWord) return [text.trim()];
  return text.match(LINE_OF_ONE_WORD)?.filter(looksRandom) ?? [];
}

/** A random key can start with a slash too. */
const isPath = (value: string): boolean =>
  /^(?:~|\.{1,2})\//.test(value) || (value.startsWith("/") && (!looksRandom(value) || existsSync(value)));

/** Such as `TOKEN_TTL=3600` or `AUTH_TIMEOUT=30s`. */
const SETTING = /^(?:\d{1,5}[a-z]{0,3}|[HRE]S\d{3}|enabled|disabled)$/;
/** Under such a name a number is the password itself. */
const ENDS_IN_PASSWORD = /(?:password|passwd|pass|pwd)$/i;

const isSetting = (name: string, value: string): boolean =>
  SETTING.test(value) && !(ENDS_IN_PASSWORD.test(name) && /^\d/.test(value));
