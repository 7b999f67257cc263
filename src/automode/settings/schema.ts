import * as z from "zod/mini";
import { ruleProblem } from "../../policy/rules.ts";
import type { Rule } from "../../policy/types.ts";
import { normalEntry } from "../../sandbox/network/destination.ts";
import { HIGHEST_PORT } from "../../supervisor/network/limit.ts";

const LONGEST_WAIT_MS = 2 ** 31 - 1;

const flag = z.boolean("must be true or false");
const text = z.string("must be text").check(z.regex(/\S/, "must not be empty"));
const textOrNull = z._default(z.nullable(text), null);
const listOf = <Item extends z.ZodMiniType>(item: Item) => z._default(z.array(item, "must be a list"), []);
const oneOf = <const Word extends string>(...words: Word[]) => z.enum(words, `must be ${words.join(" or ")}`);

function between(least: number, most: number, fallback: number, kind: typeof z.number | typeof z.int = z.int) {
  const message = `must be a ${kind === z.int ? "whole " : ""}number from ${least} to ${most}`;
  return z._default(kind(message).check(z.gte(least, message), z.lte(most, message)), fallback);
}

const path = text.check(
  z.trim(),
  z.regex(/^[^*\0]+$/, "must be a plain path, which covers all below it, not a pattern"),
);

const NOT_A_HOST = "must be a host's name or address, such as example.org or *.example.org, with no scheme or path";
const host = z.pipe(
  z.string(NOT_A_HOST).check(z.refine((entry) => normalEntry(entry) !== undefined, NOT_A_HOST)),
  z.transform((entry) => normalEntry(entry) as string),
);
const socket = path.check(z.regex(/^(?:\/|~\/|@)/, "must be an absolute path, or @name for an abstract socket"));
const NOT_A_PORT = `must be a port's number, from 1 to ${HIGHEST_PORT}`;
const port = z.int(NOT_A_PORT).check(z.gte(1, NOT_A_PORT), z.lte(HIGHEST_PORT, NOT_A_PORT));
const allowed = { allowedHosts: listOf(host), allowedSockets: listOf(socket) };
const project = z.strictObject(
  { ...allowed, folders: listOf(path), runWithoutNetworkLimit: z._default(flag, false) },
  "must be an object",
);

const ruleShape = z.pipe(
  z.strictObject(
    {
      text,
      tool: z.optional(text),
      mode: z.optional(oneOf("glob", "exact", "regex")),
      enabled: z.optional(flag),
      unfenced: z.optional(flag),
      type: z.optional(z.literal("command", 'must be "command": rules in plain language are not supported')),
    },
    'must be a rule, such as {"text": "git push *"}',
  ),
  z.transform(({ type, ...rest }) => (type ? { ...rest, mode: "exact" } : rest) as Rule),
);

const rule = ruleShape.check(
  z.refine((parsed) => !ruleProblem(parsed), { error: ({ input }) => ruleProblem(input as Rule), path: ["text"] }),
);

const model = z.nullable(
  z.strictObject({ provider: text, model: text }, 'must be {"provider": …, "model": …} or null'),
);

const ABOVE_ZERO = "must be a whole number above zero";
const limit = z.optional(z.int(ABOVE_ZERO).check(z.gte(1, ABOVE_ZERO)));
const limits = z.strictObject({ memoryMb: limit, processes: limit }, 'must be such as {"memoryMb": 8192}');

export const SettingsFile = z.strictObject(
  {
    version: z.optional(z.literal(1, "must be 1")),
    enabled: z.optional(flag),
    allowlist: listOf(rule),
    blocklist: listOf(rule),
    writable: listOf(path),
    hidden: listOf(path),
    trustedExtensions: listOf(text.check(z.trim())),
    passEnv: listOf(z.string("must be text").check(z.regex(/^\w+$/, "must be the name of a variable"))),
    network: z._default(oneOf("limited", "open"), "limited"),
    ...allowed,
    openPorts: listOf(port),
    projects: z._default(z.record(z.string(), project, "must be an object"), {}),
    limits: z._default(limits, {}),
    approvalTimeoutMs: between(1, LONGEST_WAIT_MS, 600_000),
    logRetentionDays: between(1, 3650, 7),
    logMaxEntries: between(1, 100_000, 500),
    decisionModel: z.optional(model),
    classifier: z.optional(model),
    disclosureConsent: z._default(oneOf("none", "approved", "declined"), "none"),
    disclosureProvider: textOrNull,
    disclosureModel: textOrNull,
    disclosureEndpoint: textOrNull,
    disclosureWorkspace: textOrNull,
    disclosureVersion: z._default(z.nullable(z.union([z.number(), text], "must be a number")), null),
    reviewSafeThreshold: between(0.5, 1, 0.99, z.number),
    reviewConfidenceThreshold: between(0.5, 1, 0.67, z.number),
    reviewTimeoutMs: between(1, LONGEST_WAIT_MS, 2000),
    reviewMaxRequests: between(0, 1_000_000, 100),
  },
  "must be a JSON object",
);

export type Settings = z.output<typeof SettingsFile>;
export type SavedSettings = z.input<typeof SettingsFile>;
