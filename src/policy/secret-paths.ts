import { dirname } from "node:path";
import { isWithin, resolveExisting } from "../common/files.ts";
import type { Places } from "../sandbox/places.ts";
import { isSecretFileName } from "../secrets/file-names.ts";
import { isPublicSshFile, placesWithSecrets } from "../secrets/places.ts";
import { globBase, matchesName } from "../shell/glob.ts";
import { nameOf } from "../shell/paths.ts";
import { words } from "../shell/tables.ts";
import { isGlob, spellingOf } from "../shell/wildcards.ts";

import { exists, reaches } from "./paths.ts";

const PROCESS_ENVIRONMENT = /^\/proc\/.*\/environ$/;

/** Whether a path or glob can name a credential store, or something in one. */
export function isSecretPlace(path: string, places: Places): boolean {
  if (places.readable.some((folder) => isWithin(folder, path))) return false;
  if (dirname(path) === `${places.home}/.ssh` && isPublicSshFile(nameOf(path))) return false;
  if (PROCESS_ENVIRONMENT.test(path)) return true;
  const holdsWorkspace = (place: string) => isWithin(place, places.workspace) && isWithin(places.workspace, path);
  return secretPlacesReachedBy(path, places).some((place) => !holdsWorkspace(place));
}

/** There are hundreds of places, and nearly every call asks. So a path looks up its own folders instead. */
function secretPlacesReachedBy(path: string, places: Places): string[] {
  const all = secretPlaces(places);
  const around = all.has("/") && path.startsWith("/") ? ["/"] : [];
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
    const folder = path.slice(0, end);
    if (all.has(folder)) around.push(folder);
  }
  if (!isGlob(path)) return around;
  return [...around, ...secretPlacesUnder(globBase(path), places).filter((place) => reaches(path, place))];
}

export const secretPlacesUnder = (folder: string, places: Places): string[] =>
  [...secretPlaces(places)].filter((place) => isWithin(folder, place));

const secretsByPlaces = new WeakMap<Places, ReadonlySet<string>>();

/** Each place as it is spelled, and where it really leads. */
function secretPlaces(places: Places): ReadonlySet<string> {
  return secretsByPlaces.getOrInsertComputed(places, () => {
    const spelled = [...placesWithSecrets(places.home, process.env), ...places.hidden, places.agentDir];
    return new Set([...spelled, ...spelled.filter(exists).map((path) => resolveExisting(path))]);
  });
}

const SECRET_SAMPLES = words(
  ".env .env.local .env.production id_rsa id_ed25519 x.pem x.key x.p12 credentials.json secrets.yaml",
);
const ORDINARY_SAMPLES = words("x .x x.json x.yaml config.json settings.yaml index.js");

/** A data file in a folder of secrets, or anybody's cloud credentials. */
const IN_SECRET_FOLDER = /(?:^|\/)(?:\.?secrets\/(?:[\w*-]+(?:\.(?:txt|json|ya?ml))?)?|\.aws\/credentials)$/;

const IN_FOLDER_OF_SAMPLES = /\/(?:node_modules|site-packages|testdata|fixtures?|locales?|i18n)\//;

/** A pattern counts if it picks secrets out, as `.env*` does and `*.json` does not. */
export function hasSecretName(path: string): boolean {
  const name = nameOf(path);
  if (IN_FOLDER_OF_SAMPLES.test(path) && !name.startsWith(".env")) return false;
  if (isSecretFileName(spellingOf(name)) || IN_SECRET_FOLDER.test(spellingOf(path))) return true;
  const matches = (sample: string) => matchesName(name, sample);
  return isGlob(name) && SECRET_SAMPLES.some(matches) && !ORDINARY_SAMPLES.some(matches);
}
