import { relative } from "node:path";
import { isWithin, resolveExisting } from "../../common/files.ts";
import type { Places } from "../../sandbox/places.ts";

const SYSTEM_FOLDER =
  /^\/(?:bin|boot|dev|etc|lib\w*|proc|run|sbin|sys|usr|var(?!\/(?:home|tmp|www)\/))(?:\/|$)|^\/[^/]+$/;

/** Settings and programs later run outside the fence, so a dialog does not suggest their folders. */
export function holdsSettingsOrPrograms(folder: string, { home }: Places): boolean {
  const searched = (process.env.PATH ?? "").split(":").filter((entry) => entry.startsWith("/"));
  if (searched.some((entry) => resolveExisting(entry) === folder)) return true;
  return isWithin(home, folder) ? relative(home, folder).startsWith(".") : SYSTEM_FOLDER.test(folder);
}
