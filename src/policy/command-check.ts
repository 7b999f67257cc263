import { show } from "../shell/holes.ts";
import type { Invocation, Reading } from "../shell/types.ts";
import type { Objection } from "./objection.ts";
import type { Finding, PolicyContext, Uncommitted } from "./types.ts";

export interface CommandFinding {
  finding: Finding;
  /** The simple command that it is about. No rule lifts a finding about the command as a whole. */
  by?: Invocation;
  onlyIfUnfenced?: boolean;
  secretFile?: string | undefined;
}

const LONGEST_TEXT = 2000;

/** The check of one command: its reading, and what has been found against it so far. */
export class CommandCheck {
  readonly reading: Reading;
  readonly context: PolicyContext;
  readonly findings: CommandFinding[] = [];
  readonly #uncommitted = new Map<string, Promise<readonly Uncommitted[] | undefined>>();

  constructor(reading: Reading, context: PolicyContext) {
    this.reading = reading;
    this.context = context;
  }

  hasFinding(invocation: Invocation): boolean {
    return this.findings.some(({ by }) => by === invocation);
  }

  /** Git is asked once for each folder. */
  uncommitted(folder: string): Promise<readonly Uncommitted[] | undefined> {
    return this.#uncommitted.getOrInsertComputed(folder, () => this.context.uncommitted(folder));
  }

  /** Records an objection, if there is one, about a simple command or a piece of text. */
  addFinding(objection: Objection | undefined, about: Invocation | string): void {
    if (!objection) return;
    const by = typeof about === "string" ? undefined : about;
    const text = typeof about === "string" ? about : about.text;
    const reason = show(this.reading, objection.reason.slice(0, LONGEST_TEXT));
    const part = show(this.reading, text.slice(0, LONGEST_TEXT));
    const { verdict, harm, onlyIfUnfenced, secretFile } = objection;
    this.findings.push({ finding: { verdict, harm, reason, part }, by, onlyIfUnfenced, secretFile });
  }
}
