// The logins in ~/.netrc, for a git that may not read the file.
import { locate } from "../../secrets/places.ts";
import { readIfFile } from "../files.ts";
import type { RelayContext } from "./types.ts";

export interface Login {
  /** As in `https://example.org:8443`. */
  origin: string;
  username: string;
  password: string;
}

/** `machine` is missing in the `default` entry. */
type Entry = Partial<Record<"machine" | "login" | "password", string>>;

/** A macro runs to the next empty line, or to the end of the file. */
const MACRO = /^[ \t]*macdef\s.*?(?:\n\r?\n|(?![\s\S]))/gms;
const COMMENT_OR_WORD = /#.*|"((?:[^"\\]|\\.)*)"|(\S+)/g;

/** Those that the settings do not hide. */
export function netrcFiles({ home, isHidden }: RelayContext): string[] {
  return locate("$NETRC ~/.netrc", home, process.env).filter((file) => !isHidden(file));
}

/** As curl chooses: the first entry for the address's host, and for its user if it names one. */
export function loginsIn(files: readonly string[], addresses: readonly string[]): Login[] {
  const entries = files.flatMap((file) => entriesOf(readIfFile(file) ?? ""));
  return addresses.flatMap((address) => {
    const url = URL.parse(address);
    if (!url || !/^https?:$/.test(url.protocol)) return [];
    const fits = ({ machine = url.hostname, login }: Entry): boolean =>
      machine.toLowerCase() === url.hostname && (url.username === "" || login === undefined || login === url.username);
    const { login: username = url.username, password } = entries.find(fits) ?? {};
    return password === undefined ? [] : [{ origin: url.origin, username, password }];
  });
}

function entriesOf(text: string): Entry[] {
  const words = [...text.replace(MACRO, "").matchAll(COMMENT_OR_WORD)].flatMap(
    ([, quoted, plain]) => plain ?? quoted?.replace(/\\(.)/g, "$1") ?? [],
  );
  const entries: Entry[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at];
    if (word === "machine" || word === "default") entries.push({});
    const entry = entries.at(-1);
    if (entry && (word === "machine" || word === "login" || word === "password")) entry[word] = words[++at];
  }
  return entries;
}
