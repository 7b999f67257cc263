import { readFileSync } from "node:fs";

/** The oldest glibc that released prebuilds load on. It is the floor of Node 26's own builds. */
export const GLIBC_FLOOR = "2.28";

const byVersion = new Intl.Collator("en", { numeric: true }).compare;

/** The newest symbol version that an ELF file names, or nothing if it is static or built on musl. */
export function glibcNeededBy(path) {
  const versions = readFileSync(path, "latin1").match(/(?<=\0GLIBC_)\d[\d.]*(?=\0)/g) ?? [];
  return versions.toSorted(byVersion).at(-1);
}

export const isAboveFloor = (version) => version !== undefined && byVersion(version, GLIBC_FLOOR) > 0;
