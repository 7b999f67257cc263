import { visibleLine } from "../common/text.ts";

/** Before this one, Pi's file tools read a path in ways that `toolPath` does not know, such as `@path`. */
const LOWEST_PI = "1.11.0";
/** The test suite has passed on these. Any other version is tried on the user's machine before the launcher uses it. */
export const TESTED_PI = ["1.11.0", "1.12.0"];

export const PI_PACKAGE = "@earendil-works/pi-coding-agent";
export const INSTALL_PI = `\`npm install -g --ignore-scripts ${PI_PACKAGE}\``;
export const INSTALL_TESTED_PI = `\`npm install -g --ignore-scripts ${PI_PACKAGE}@${TESTED_PI.at(-1)}\``;

const VERSION = /^(\d+)\.(\d+)\.(\d+)(-)?/;

/** Why nothing may be guarded on this Pi, as a sentence with the remedy. There is no highest version. */
export function whyTooOld(version: string): string | undefined {
  if (compareVersions(version, LOWEST_PI) >= 0) return undefined;
  return (
    `Pi ${visibleLine(String(version))} is too old: before ${LOWEST_PI} its tools read paths in ways that cannot be ` +
    "checked. Update it with `pi update`."
  );
}

export const isNewerThanTested = (version: string): boolean =>
  TESTED_PI.every((tested) => compareVersions(version, tested) > 0);

/** Negative if the version comes before the release. So do its pre-releases, and what is no version at all. */
function compareVersions(version: string, release: string): number {
  const match = VERSION.exec(version);
  if (!match) return -1;
  const differences = release.split(".").map((number, index) => Number(match[index + 1]) - Number(number));
  const isPreRelease = match[4] !== undefined;
  return differences.find((difference) => difference !== 0) ?? (isPreRelease ? -1 : 0);
}
