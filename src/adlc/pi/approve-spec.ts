import { userInfo } from "node:os";
import { ignoring } from "../../common/files.ts";
import { visibleLine } from "../../common/text.ts";
import { git } from "../../git/run.ts";
import { fromRoot } from "../documents.ts";
import { AdlcError } from "../errors.ts";
import { appendEvidence } from "../evidence/append.ts";
import { assessPhase } from "../evidence/phases/assess.ts";
import { readEvidence } from "../evidence/read.ts";
import { draftApproval } from "../review/approval.ts";
import { adlcDirectory } from "../root.ts";
import { type OperatorRequest, operatorAct, type Proposal } from "./operator-act.ts";

export const approveSpec = operatorAct("/adlc-approve-spec <spec.md>", approve);

/** The one question also covers `freeze`. */
export async function approve(request: OperatorRequest, freeze?: Proposal): Promise<string> {
  const { root, active, file, context, confirm } = request;
  if (!active) throw new AdlcError("USAGE", "No ticket is active: choose one with /adlc-ticket");
  const { ticket } = active;
  const approver = await approverOf(root);
  const draft = await draftApproval(context, ticket, file, approver);
  const name = visibleLine(fromRoot(file, context), 300);
  const question = [
    `${name}, as it is now`,
    `For: ${visibleLine(ticket.title, 200)}`,
    `Approver: ${visibleLine(approver, 100)}`,
    ...(freeze?.lines ?? []),
  ];
  if (!(await confirm(`Approve the specification of ${visibleLine(ticket.id, 80)}?`, question, [file])))
    return "Nothing was approved.";
  const dir = adlcDirectory(root);
  await appendEvidence(dir, freeze ? [draft, freeze.draft] : draft);
  const { missing, problems } = await assessPhase("p1", { context, ticket, entries: readEvidence(dir).entries });
  const gaps = [...missing.map((kind) => `there is no ${kind} evidence`), ...problems];
  return `Approved ${name}. ${gaps.length === 0 ? "P1 passes." : `P1 does not pass yet: ${gaps.join("; ")}. Approve it again after that.`}`;
}

async function approverOf(root: string): Promise<string> {
  const { stdout } = await git(["config", "user.email"], { cwd: root });
  // A container's user may have no entry in /etc/passwd.
  return stdout.trim() || (ignoring(["ERR_SYSTEM_ERROR"], () => userInfo().username) ?? "operator");
}
