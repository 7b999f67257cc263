import { AdlcError } from "../core/errors.ts";
import { hashFiles } from "../core/hash.ts";
import { isRecord, parseJson } from "../core/json.ts";
import { slugOf } from "../core/slug.ts";
import { isOperatorAct, kindOf } from "../evidence/entry.ts";
import { readAllEvidence } from "../evidence/read.ts";
import { verifyEvidence } from "../evidence/verify.ts";
import { columns } from "./registry/help.ts";
import { requireOperatorInPerson } from "./registry/in-person.ts";
import type { GateFunction } from "./registry/types.ts";
import type { RECORD, SHOW, VERIFY } from "./specs/evidence.ts";
import { evidenceDirectory, record } from "./support/evidence.ts";
import { fromRoot } from "./support/files.ts";

export const recordEntry: GateFunction<typeof RECORD> = async (flags, context) => {
  const { gate, ticket } = flags;
  if (isOperatorAct({ gate: slugOf(gate.normalize("NFKC"), 100) }))
    requireOperatorInPerson(`Recording ${gate}`, context);
  const data = flags.data === undefined ? undefined : parseJson(flags.data, "--data", "USAGE");
  if (data !== undefined && !isRecord(data)) throw new AdlcError("USAGE", "--data must be a JSON object");
  const typed = flags.files.flatMap((list) => list.split(",").map((path) => path.trim())).filter(Boolean);
  const paths = typed.map((path) => (context.cwd === context.root ? path : fromRoot(path, context)));
  const files = hashFiles(paths, context.root);
  const [entry] = await record(flags, context, { gate, ticket, data, files });
  const unread = paths
    .filter((path) => files[path] === null)
    .map((path) => `${path} could not be read: it has no hash`);
  const text = [`Recorded ${gate} as entry ${entry?.seq}, ${entry?.sig ? "signed" : "unsigned"}`, ...unread].join("\n");
  return { status: 0, json: entry, text };
};

export const verify: GateFunction<typeof VERIFY> = (flags, context) => {
  const allowLegacyUnsigned = flags["allow-legacy-unsigned"];
  const verdict = verifyEvidence(evidenceDirectory(flags, context), { allowLegacyUnsigned });
  return { status: verdict.valid ? 0 : 2, json: verdict, text: verdict.message };
};

export const show: GateFunction<typeof SHOW> = (flags, context) => {
  const evidence = readAllEvidence(evidenceDirectory(flags, context));
  const entries = evidence.entries.filter(({ ticket }) => flags.ticket === undefined || ticket === flags.ticket);
  const rows = entries.map((it) => [it.seq, it.ts, kindOf(it), it.ticket ?? "", it.sig ? "signed" : ""].map(String));
  const skipped = evidence.skipped.map(({ segment, line, error }) => `Line ${line} of ${segment} is ${error}`);
  const text = [columns(rows) || "There is no evidence.", ...skipped].join("\n");
  return { status: 0, json: { entries, skipped: evidence.skipped }, text };
};
