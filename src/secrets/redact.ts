import { AFTER_A_LEAD, assignmentsIn, KNOWN_TOKEN, PRIVATE_KEY } from "./patterns.ts";

const MARK = "[redacted]";
const SHORTEST_SECRET = 8;

/** Matched against a name in capitals, with `_` between its words. */
const SECRET_WORDS = new RegExp(
  [
    /(?:^|_)\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY)S?(?:_|$)/,
    /(?:^|_)(?:CREDENTIALS?|CREDS|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|JWT|WEBHOOK)(?:_|$)/,
    /_(?:KEY|KEYS|PWD)$/,
    /(?:^|_)(?:API|ACCESS|PRIVATE|SIGNING)_KEY/,
    /^BW_SESSION$|^OP_SESSION_/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
/** These say where a secret is or how it is used. They do not hold one. */
const HARMLESS_NAMES =
  /_(?:FILE|PATH|DIR|SOCK|HELPER|TYPE|MODE|LIMIT|COUNT|ENABLED)$|(?:MAX|NUM|MIN)_\w*TOKENS|^GIT_CONFIG_KEY_/;

/** Whether a variable, field or flag is named like a credential: `GH_TOKEN`, `clientSecret`, `api-key`. */
export function isSecretName(name: string): boolean {
  const words = name
    .slice(-128)
    .replace(/([a-z])(?=[A-Z])/g, "$1_")
    .replace(/[-.]/g, "_")
    .toUpperCase();
  return SECRET_WORDS.test(words) && !HARMLESS_NAMES.test(words);
}

/** Replaces credentials: the values of `env`'s secret variables, well-known token shapes, and values named as secret. */
export function redact(text: string, env: NodeJS.ProcessEnv = process.env): string {
  let result = text.replace(PRIVATE_KEY, MARK);
  for (const [name, value = ""] of Object.entries(env)) {
    if (value.length >= SHORTEST_SECRET && result.includes(value) && isSecretName(name)) {
      result = result.replaceAll(value, MARK);
    }
  }
  for (const pattern of AFTER_A_LEAD) result = result.replace(pattern, `$1${MARK}`);
  return redactNamedValues(result.replace(KNOWN_TOKEN, MARK));
}

/** `redact` would take the name in `[secret: NAME]` for a secret's value. */
export function redactAroundMasks(text: string, secrets: NodeJS.ProcessEnv): string {
  const parts = text.split(/(\[secret: [\w .-]*\])/);
  return parts.map((part, at) => (at % 2 === 0 ? redact(part, secrets) : part)).join("");
}

function redactNamedValues(text: string): string {
  let result = "";
  let copied = 0;
  for (const { value, start } of assignmentsIn(text, isSecretName)) {
    result += `${text.slice(copied, start)}${MARK}`;
    copied = start + value.length;
  }
  return result + text.slice(copied);
}

/** `isSecretName` as a condition in awk on its variable `name`, for names that only a running shell knows. */
export function secretNameInAwk(): { prepare: string; condition: string } {
  const inAwk = ({ source }: RegExp) => `/${source.replaceAll("(?:", "(").replaceAll("\\w", "[A-Z0-9_]")}/`;
  const splitWords =
    'while (match(words, /[a-z][A-Z]/)) words = substr(words, 1, RSTART) "_" substr(words, RSTART + 1)';
  return {
    prepare: `words = name; ${splitWords}; words = toupper(words)`,
    condition: `words ~ ${inAwk(SECRET_WORDS)} && words !~ ${inAwk(HARMLESS_NAMES)}`,
  };
}
