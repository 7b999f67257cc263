import { isWithin, resolveExisting } from "../../common/files.ts";
import type { Change } from "../../snapshot/entry.ts";
import { Recording, type Selection } from "../../snapshot/recording.ts";
import { globBase } from "../core/glob.ts";
import { ignoredOutput } from "./ignored.ts";
import type { Rules } from "./rules.ts";

const ARMED_AS = "adlc-rails";

/** Listing its folder finds such a rail's files and nothing else. The others, like `**\/*.snap`, are scattered. */
const isCompact = (rail: string): boolean => /^[^*]+(?:\/\*\*)?$/.test(rail);

/** The rails and trust roots as they should be, compared with the disk directly. */
export class Baseline {
  readonly rules: Rules;
  readonly #bases: string[];
  /** For each path that git was asked about: whether it is ignored. */
  readonly #ignored = new Map<string, boolean>();
  readonly #unsorted = new Set<string>();
  readonly #files = new Set<string>();
  recording!: Recording;

  /** `everyName` lists the tree, to find scattered rails in. Without it their folders are listed at each look. */
  static async take(rules: Rules, everyName: Iterable<string> | undefined): Promise<Baseline> {
    const baseline = new Baseline(rules, everyName !== undefined);
    baseline.recording = new Recording(baseline.#selection());
    try {
      const changes = await baseline.changes({ also: rules.rails.every(isCompact) ? [] : everyName });
      const unsaved = changes.find(({ after }) => after?.type === "file" && !after.held);
      if (unsaved) throw new Error(`${rules.show(unsaved.path)} could not be saved, so it could not be put back`);
      baseline.recording.accept(changes);
      return baseline;
    } catch (error) {
      baseline.recording.dispose();
      throw error;
    }
  }

  /** What Pis that died in the middle of a command left behind, with that command. */
  static abandoned(rules: Rules): { command: string; baseline: Baseline }[] {
    const model = new Baseline(rules, true);
    return Recording.abandoned(ARMED_AS, model.#selection()).map(({ note, recording }) => ({
      command: note,
      baseline: model.#with(recording),
    }));
  }

  private constructor(rules: Rules, isTreeListed: boolean, shared?: Baseline) {
    this.rules = rules;
    const bases = rules.rails
      .filter((rail) => isCompact(rail) || !isTreeListed)
      .map((rail) => rules.pathOf(globBase(rail)));
    this.#bases = [...new Set(bases.flatMap((base) => [base, resolveExisting(base)]))];
    if (shared) [this.#ignored, this.#unsorted] = [shared.#ignored, shared.#unsorted];
  }

  /** The frozen files that have been seen. */
  get files(): ReadonlySet<string> {
    return this.#files;
  }

  /** `also` names paths elsewhere that have changed, among which there may be new rails. */
  async changes({
    thorough = false,
    also = [],
  }: {
    thorough?: boolean;
    also?: Iterable<string> | undefined;
  }): Promise<Change[]> {
    const scattered = [...also].filter((name) => this.rules.railOf(this.rules.pathOf(name)));
    // Git is asked one level at a time, so an ignored folder is never listed or copied.
    for (let depth = 0; ; depth++) {
      const changes = this.recording.changes({ thorough, also: scattered });
      const unsorted = [...this.#unsorted];
      this.#unsorted.clear();
      // A program that makes new files without end must not hold the call.
      if (unsorted.length === 0 || depth === 64) return changes;
      const ignored = await ignoredOutput(this.rules, unsorted);
      for (const path of unsorted) this.#ignored.set(path, ignored.has(path));
    }
  }

  /** From now on, this process's death leaves enough for the next Pi to compare. */
  arm(command: string): void {
    this.recording.arm(ARMED_AS, command);
  }

  #with(recording: Recording): Baseline {
    return Object.assign(new Baseline(this.rules, true, this), { recording });
  }

  #selection(): Selection {
    const { rules } = this;
    const isWanted = (path: string): boolean => {
      if (!rules.mayBeOutput(path) || this.#bases.includes(path)) return true;
      const ignored = this.#ignored.get(path);
      if (ignored === undefined) this.#unsorted.add(path);
      return ignored === false;
    };
    return {
      root: rules.root,
      paths: [...this.#bases, ...rules.trustRoots],
      includes: (name, isFolder) => {
        const path = rules.pathOf(name);
        const included = (this.#bases.includes(path) || rules.isFrozen(path)) && isWanted(path);
        if (included && !isFolder) this.#files.add(path);
        return included;
      },
      enters: (name) => {
        const path = rules.pathOf(name);
        const isListed = rules.isTrustRoot(path) || this.#bases.some((base) => isWithin(base, path));
        return name !== ".git" && isListed && isWanted(path);
      },
    };
  }
}
