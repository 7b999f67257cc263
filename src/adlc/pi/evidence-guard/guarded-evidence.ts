import { relative } from "node:path";
import { isWithin, resolveExisting } from "../../../common/files.ts";
import { editsAnywhere, idOf, idOfContent } from "../../../git/history.ts";
import { readObjects } from "../../../git/objects.ts";
import { findRepository, type Repository } from "../../../git/repository.ts";
import type { CommitOrigins } from "../../../protect/commit-origins.ts";
import type { Breach, Contents, ProtectedSet } from "../../../protect/types.ts";
import type { Change, Entry } from "../../../snapshot/entry.ts";
import type { PutBack } from "../../../snapshot/put-back.ts";
import type { Recording, Selection } from "../../../snapshot/recording.ts";
import { Rules } from "../../rails/rules.ts";
import type { TrustRoots } from "../../rails/trust-roots.ts";
import { adlcDirectory } from "../../root.ts";
import { defaultLegacyStore } from "../../tickets/location.ts";

export const EVIDENCE_KIND = "adlc-evidence-1";
const NO_TICKET = { id: "", title: "" };
/** How far back a file's commits are searched for entries that have left the worktree. */
const MOST_VERSIONS = 20;

/** The evidence, as the protector takes it while no ticket is active. Git may move it to any version that is not the agent's own. */
export class GuardedEvidence implements ProtectedSet {
  readonly kind = EVIDENCE_KIND;
  readonly needsNote = false;
  readonly selection: Selection;
  readonly rules: Rules;
  readonly #trustRoots: TrustRoots;
  readonly #origins: CommitOrigins | undefined;
  /** The hash and path of each version that has stood in this session. */
  readonly #known = new Set<string>();

  /** Without `origins`, no commit is known to be somebody else's. */
  constructor(root: string, trustRoots: TrustRoots, origins: CommitOrigins | undefined) {
    const rules = new Rules({ root, ticket: NO_TICKET, store: defaultLegacyStore(root) });
    this.rules = rules;
    this.#trustRoots = trustRoots;
    this.#origins = origins;
    const dir = resolveExisting(adlcDirectory(rules.root));
    const segments = `${dir}/manifest.d`;
    this.selection = {
      root: rules.root,
      paths: [`${dir}/manifest.jsonl`, segments],
      includes: (name) => rules.isEvidence(rules.pathOf(name)),
      enters: (name) => isWithin(segments, rules.pathOf(name)),
    };
  }

  async findBreaches(changes: Change[], contents: Contents): Promise<Breach[]> {
    const breaches: Breach[] = [];
    for (const change of changes) {
      const stands =
        this.#trustRoots.mayStand(change, this.rules, contents) || (await this.#isGitsDoing(change, contents));
      if (!stands) breaches.push({ change, description: change.path });
    }
    return breaches;
  }

  onAccepted(changes: readonly Change[]): void {
    for (const { path, before } of changes) if (before) this.#known.add(`${before.hash} ${path}`);
  }

  async putBack(changes: Change[], recording: Recording, label: string): Promise<PutBack[]> {
    const results: PutBack[] = [];
    for (const change of changes)
      results.push(await this.#trustRoots.repairEvidence(change, this.rules, recording, label));
    return results;
  }

  noteFor(command: string): string {
    return command;
  }

  sharedWith(): undefined {}

  /** The file is as git has it from somebody else or from earlier, and git still holds whatever has left it. */
  async #isGitsDoing({ path, before, after }: Change, contents: Contents): Promise<boolean> {
    const repository = findRepository(this.rules.root);
    if (!repository || [before, after].some((entry) => entry && entry.type !== "file")) return false;
    const file = this.rules.pathOf(path);
    const name = relative(repository.root, file);
    const read = (entry: Entry | undefined): Buffer => (entry ? contents.read(entry) : Buffer.alloc(0));
    const [was, now] = [read(before), read(after)];
    const edits = await editsAnywhere([name], repository);
    const versions = edits.slice(0, MOST_VERSIONS).flatMap((edit) => edit.after?.id ?? []);
    if (!startsWith(now, was) && !(await isInAnyOf(versions, was, repository))) return false;
    if (!after) return (await idOf(`HEAD:${name}`, repository)) === undefined;

    const id = await idOfContent(now, file, repository);
    const isShortened = startsWith(was, now);
    if (isShortened) return id === (await idOf(`HEAD:${name}`, repository));
    if (this.#known.has(`${after.hash} ${path}`)) return true;
    const commits = edits.filter((edit) => edit.after?.id === id).map(({ commit }) => commit);
    return this.#origins !== undefined && (await this.#origins.among(commits, repository)).size > 0;
  }
}

const startsWith = (content: Buffer, start: Buffer): boolean => content.subarray(0, start.length).equals(start);

async function isInAnyOf(versions: string[], entries: Buffer, { root }: Repository): Promise<boolean> {
  const objects = await readObjects(versions, { cwd: root });
  return objects.some(({ content }) => startsWith(content, entries));
}
