import { isUtf8 } from "node:buffer";

// A file's name is any bytes. Each byte that is not UTF-8 travels as a lone surrogate, U+DC80 to U+DCFF.
const STRAY_BASE = 0xdc00;

/** Names as the kernel or git gave them, with nothing lost. */
export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let name = "";
  for (let at = 0; at < bytes.length; ) {
    const first = bytes[at] as number;
    const character = bytes.subarray(at, at + Math.max(1, Math.clz32(~(first << 24))));
    const valid = isUtf8(character);
    name += valid ? character.toString() : String.fromCharCode(STRAY_BASE + first);
    at += valid ? character.length : 1;
  }
  return name;
}

export function encodeName(name: string): Buffer {
  if (name.isWellFormed()) return Buffer.from(name);
  const parts = name.split(/(\p{Cs})/u);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0)) : Buffer.from(part))));
}

/** A decoded path, for `node:fs`. */
export const onDisk = (path: string): string | Buffer => (path.isWellFormed() ? path : encodeName(path));
