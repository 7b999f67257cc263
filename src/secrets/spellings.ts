// The ways in which programs write a value.

/** Plain, quoted, in a URL and in hex. */
export function spellingsOf(value: string): string[] {
  const json = inJson(value);
  const inUrl = encodeURIComponent(value.toWellFormed());
  return [
    value,
    json,
    inJson(json),
    json.replaceAll("/", "\\/"),
    json.replace(/[^ -~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`),
    inUrl,
    inUrl.replaceAll("%2F", "/"),
    new URLSearchParams({ "": value }).toString().slice(1),
    // As Node and Python print a string.
    value.replaceAll("\\", "\\\\"),
    value.replace(/['\\]/g, "\\$&"),
    // As shells quote one.
    value.replaceAll("'", "'\\''"),
    value.replace(/["$`\\]/g, "\\$&"),
    value.replace(/[^\w@%+=:./-]/g, "\\$&"),
    Buffer.from(value).toString("hex"),
  ];
}

/** The value alone in base64. */
export const spellingsAsBase64 = (value: string): string[] => [
  Buffer.from(value).toString("base64"),
  Buffer.from(value).toString("base64url"),
];

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/**
 * The value inside a longer text in base64, which writes it in three ways, by what precedes it.
 * The characters at its edges depend on its neighbours, and are left out.
 */
export function spellingsInsideBase64(value: string): string[] {
  return [0, 1, 2].flatMap((bytesBefore) => {
    const bytes = Buffer.concat([Buffer.alloc(bytesBefore), Buffer.from(value)]);
    const first = Math.ceil((bytesBefore * 8) / 6);
    const end = Math.floor((bytes.length * 8) / 6);
    return [bytes.toString("base64").slice(first, end), bytes.toString("base64url").slice(first, end)];
  });
}
