import { canonicalJson } from "../canonical.ts";
import { AdlcError } from "../errors.ts";
import { hmac, isSignatureOf } from "../hash.ts";

export interface Anchor {
  segment: string;
  seq: number;
  lineHash: string;
}

export interface Entry {
  seq: number;
  ts: string;
  gate?: string;
  type?: string;
  ticket?: string;
  data?: Record<string, unknown>;
  files?: Record<string, string | null>;
  anchor?: Anchor | null;
  branch?: string;
  prev: string | null;
  sig?: string;
  [field: string]: unknown;
}

interface GenericDraft {
  gate: string;
  ticket?: string | undefined;
  data?: unknown;
  files?: Record<string, string | null> | undefined;
}

interface TypedDraft {
  type: string;
  [field: string]: unknown;
}

export type Draft = GenericDraft | TypedDraft;

/** What only the first entry of a segment carries. */
export interface Origin {
  anchor: Anchor | null;
  branch: string | undefined;
}

const CHAIN_FIELDS = ["seq", "prev", "sig", "sigVersion", "segment", "anchor", "branch"];
const OPERATOR_ACTS = new Set<unknown>([
  "spec-approval",
  "p6-acceptance-packet",
  "pi-adlc-accept",
  "rails-freeze",
  "rail-waiver",
]);

export const kindOf = (entry: Pick<Entry, "type" | "gate">): string => String(entry.type ?? entry.gate ?? "");

/** An approval, an acceptance, a freeze or a waiver, under either of its names. */
export const isOperatorAct = (entry: Pick<Entry, "type" | "gate">): boolean =>
  OPERATOR_ACTS.has(entry.type) || OPERATOR_ACTS.has(entry.gate);

/** The order of the keys is part of the format: a version 1 signature covers them as written. */
export function composeEntry(
  draft: Draft,
  { seq, prev, origin }: Pick<Entry, "seq" | "prev"> & { origin: Origin | undefined },
  key: string | undefined,
): Entry {
  const reserved = CHAIN_FIELDS.find((field) => field in draft);
  if (reserved) throw new AdlcError("INVALID_EVIDENCE", `Evidence may not set "${reserved}": the chain does`);
  const fields = { seq, ...("type" in draft ? typedFields(draft) : genericFields(draft)), ...origin, prev };
  // What is signed must be what a reader will parse, with undefined values gone.
  const entry: Entry = JSON.parse(JSON.stringify(fields));
  if (key === undefined) return entry;
  if ("type" in draft || origin) entry.sigVersion = 2;
  return { ...entry, sig: hmac(key, signedText(entry)) };
}

/** For sorting entries of several chains, oldest first. */
export const byTime = (one: Entry, other: Entry): number => Date.parse(one.ts) - Date.parse(other.ts);

/** What an entry says, without its place in a chain. */
export const draftOf = (entry: Entry): Draft =>
  Object.fromEntries(Object.entries(entry).filter(([field]) => !CHAIN_FIELDS.includes(field))) as Draft;

const genericFields = ({ gate, ticket, data, files = {} }: GenericDraft): object => ({
  gate,
  ts: new Date().toISOString(),
  ticket,
  data,
  files,
});

const typedFields = ({ type, gate = type, files = {}, ...payload }: TypedDraft): object => ({
  ts: new Date().toISOString(),
  type,
  ...payload,
  gate,
  files,
});

function signedText({ sig: _sig, segment: _segment, ...signed }: Entry): string {
  return signed.sigVersion === 2 ? canonicalJson(signed) : JSON.stringify(signed);
}

export const isSignedBy = (entry: Entry, key: string): boolean => isSignatureOf(entry.sig, key, signedText(entry));
