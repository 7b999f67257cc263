import { holesAsStars, isKnown, knownPrefix } from "../../shell/holes.ts";
import { nameOf } from "../../shell/paths.ts";
import type { PathEffect } from "../../shell/types.ts";
import { ask, type Hearing, named, type Objection } from "./hearing.ts";
import { hasSecretName, inWorkspace, isScratch, judgeAccess } from "./paths.ts";
import { isOutput } from "./work.ts";

const SENSITIVE_TAIL = /\/\.(?:ssh|aws|gnupg|netrc|npmrc|pi|git|bashrc|zshrc|profile|bash_profile)(?:\/|$)/;

export function judgeEffect({ context }: Hearing, effect: PathEffect): Objection | undefined {
  const { places, fenced } = context;
  const { action, path, by, recursive } = effect;
  if (path.startsWith("/dev/tcp/") || path.startsWith("/dev/udp/"))
    return ask("system", `It opens a raw connection to ${path}.`);
  if (isKnown(path)) return judgeAccess(effect, places);
  if (action === "list") return undefined;
  const prefix = knownPrefix(path);
  // Judged with a name in each hole. That a hole may be empty is the next question.
  const objection = prefix
    ? judgeAccess({ ...effect, path: action === "read" ? holesAsStars(path) : path.replace(/\0./gs, "…") }, places)
    : undefined;
  if (objection) return objection;
  if (action === "read") {
    const secret = hasSecretName(holesAsStars(path)) || /\/\.(?:ssh|aws|gnupg)\//.test(path);
    return secret ? ask("secret", `It reads ${path}, which holds secrets.`) : undefined;
  }
  const confined = inWorkspace(prefix, places)
    ? isOutput(prefix, places.workspace) || (action !== "remove" && !recursive) || action === "create"
    : prefix !== "" && isScratch(prefix, places) && !places.temporary.includes(prefix.replace(/\/$/, ""));
  const destructive = action !== "create" && (action !== "write" || /^(?:dd|truncate|rsync)$/.test(by.program));
  if (confined || effect.onlyEmpty || (fenced && !destructive && !SENSITIVE_TAIL.test(path))) return undefined;
  const who = by.program === "" ? "A redirect" : named(by, 0);
  return ask(
    "unknown-target",
    `${who} acts on ${prefix ? `…/${nameOf(path)}` : path}, which is not known until it runs. Spell the path out, or set the variable in the same command.`,
  );
}
