import { isWithin, resolveExisting, stateDirectory } from "../common/files.ts";
import { credentialStores } from "../secrets/places.ts";
import type { Places } from "./places.ts";

/** Why a folder can never be part of the workspace, whoever names it. Landlock cannot close a path in a writable one. */
export function whyNeverWritable(folder: string, { home, agentDir, hidden }: Places): string | undefined {
  if (isWithin(folder, home)) return "it is the home or lies above it";
  const closed = [...credentialStores(home, process.env), agentDir, stateDirectory(), ...hidden].map(resolveExisting);
  const overlap = closed.find((place) => isWithin(folder, place) || isWithin(place, folder));
  return overlap && `commands must stay out of ${overlap}`;
}
