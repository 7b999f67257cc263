import { join } from "node:path";
import { Answers } from "./answers.ts";
import type { Repository } from "./repository.ts";
import { gitLine } from "./run.ts";

type Folders = Pick<Repository, "gitDir" | "commonDir">;

const answers = new Answers<string | undefined>();

const ASK_REF = ["symbolic-ref", "--quiet", "HEAD"];
const ASK_COMMIT = ["rev-parse", "--quiet", "--verify", "HEAD"];
const ASK_BOTH = ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"];

/** The full name of the branch that is checked out. Undefined on a detached HEAD. */
export const headRef = ({ gitDir }: Pick<Folders, "gitDir">): string | undefined =>
  ask(gitDir, ASK_REF, () => filesBehindHead(gitDir));

/** The commit at HEAD. Undefined before the first one. */
export function headCommit(folders: Folders): string | undefined {
  const known = answers.recall(questionOf(folders.gitDir, ASK_COMMIT));
  if (known) return known.answer;
  return askForBoth(folders) ?? ask(folders.gitDir, ASK_COMMIT, () => filesBehindCommit(folders, headRef(folders)));
}

/** The answer to `ASK_BOTH`. A detached HEAD is named as itself. */
const COMMIT_AND_REF = /^([\da-f]+)\n(?:HEAD|(refs\/heads\/.+))$/;

/** Keeping the commit takes its branch, so one git tells both. Undefined before the first commit, or if a tag is named HEAD. */
function askForBoth(folders: Folders): string | undefined {
  const { gitDir } = folders;
  const askedAt = Date.now();
  const [, commit, ref] = COMMIT_AND_REF.exec(gitLine(ASK_BOTH, gitDir).line ?? "") ?? [];
  if (commit === undefined) return undefined;
  answers.remember(questionOf(gitDir, ASK_REF), ref, filesBehindHead(gitDir), askedAt);
  answers.remember(questionOf(gitDir, ASK_COMMIT), commit, filesBehindCommit(folders, ref), askedAt);
  return commit;
}

/** With reftable, the file HEAD never changes, and every update replaces the list of tables. */
export const filesBehindHead = (gitDir: string): string[] => [
  join(gitDir, "HEAD"),
  join(gitDir, "reftable/tables.list"),
];

function filesBehindCommit(folders: Folders, ref: string | undefined): string[] {
  const shared = [ref ?? "HEAD", "packed-refs", "reftable/tables.list"];
  return [...filesBehindHead(folders.gitDir), ...shared.map((name) => join(folders.commonDir, name))];
}

const questionOf = (gitDir: string, [command]: string[]): string => `${command} ${gitDir}`;

function ask(gitDir: string, args: string[], filesBehind: () => string[]): string | undefined {
  const question = questionOf(gitDir, args);
  const known = answers.recall(question);
  if (known) return known.answer;
  const askedAt = Date.now();
  const { line, isAnswer } = gitLine(args, gitDir);
  if (isAnswer) answers.remember(question, line, filesBehind(), askedAt);
  return line;
}
