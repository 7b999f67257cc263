import { basename } from "node:path";
import { variablesIn } from "../secrets/places.ts";
import { isSecretName } from "../secrets/redact.ts";

/** Paths are absolute. Build one for each change of settings and reuse it: what is derived from it is cached. */
export interface Places {
  workspace: string;
  /** Those that have joined the workspace so far. They and their git directories are in `writable` too. */
  otherFolders?: readonly OtherFolder[];
  /** The extensions that the launcher is told to load, which run outside the fence. */
  trustedCode?: readonly string[];
  home: string;
  agentDir: string;
  packageDir: string;
  /** Where undo keeps saved work. */
  snapshots: string;
  /** Readable although inside a hidden place: Pi's docs, skills, job logs, saved tool output. */
  readable: readonly string[];
  /** Writable besides the workspace and the temporary folders. */
  writable: readonly string[];
  /** Secret besides the built-in places. */
  hidden: readonly string[];
  /** The temporary folders. */
  temporary: readonly string[];
}

export interface OtherFolder {
  path: string;
  /** Those of its repository, where they lie outside it. */
  gitDirs: readonly string[];
}

/** A variable that is withheld has no value to rely on. */
const STORE_VARIABLES = variablesIn().filter((name) => !isSecretName(name));

type VariablePlaces = Pick<Places, "home" | "agentDir" | "temporary">;
type Variables = Readonly<Record<string, string | undefined>>;

/** Each look-up in the environment is a native call, and there are dozens. */
const variablesByPlaces = new WeakMap<VariablePlaces, Variables>();

/** The inherited variables whose values the reader of a command may rely on. */
export function knownVariables(places: VariablePlaces): Variables {
  return variablesByPlaces.getOrInsertComputed(places, () => readVariables(places));
}

function readVariables({ home, agentDir, temporary }: VariablePlaces): Variables {
  // So that `cat $KUBECONFIG` is seen to name a store.
  const stores = STORE_VARIABLES.map((name) => [name, process.env[name]]);
  return { ...Object.fromEntries(stores), TMPDIR: temporary[0], PI_CODING_AGENT_DIR: agentDir, USER: basename(home) };
}
