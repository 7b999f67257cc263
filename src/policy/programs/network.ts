import { type Arguments, argumentsOf } from "../../shell/arguments.ts";
import { isKnown } from "../../shell/holes.ts";
import {
  CURL_OPTIONS,
  HTTPIE_OPTIONS,
  isRemote,
  RSYNC_OPTIONS,
  SCP_OPTIONS,
  SSH_OPTIONS,
  WGET_OPTIONS,
} from "../../shell/programs/network.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation, Reading } from "../../shell/types.ts";
import type { CommandCheck } from "../command-check.ts";
import { destinationsOf, httpieRequest, staysOnThisMachine } from "../destinations.ts";
import { isDestructiveRequest, isDestructiveStatement } from "../local-services.ts";
import { isLoopback } from "../loopback.ts";
import type { Objection } from "../objection.ts";
import { ask, quoteCommand } from "../objection.ts";
import { isAgentsApp } from "../own-app.ts";
import { onlyAnswersReview } from "./review-threads.ts";
import {
  ANY_OPERANDS,
  alwaysAsks,
  askAbout,
  byOperands,
  type ChecksByProgram,
  firstObjection,
  type ProgramCheck,
  startingWith,
} from "./table.ts";

const BODY = `-d -F --data --data-ascii --data-raw --data-binary --data-urlencode --json --form --form-string --post-data
  --body-data`;
/** Searches are posted too. */
const QUERY = /graphql|search|query$/;

interface Request {
  methods: string[];
  hasBody: boolean;
  /** What it sends, as far as the command line shows. */
  bodies: string[];
}

const requestByOptions = (args: Arguments): Request => ({
  methods: args.values("-X --request --method"),
  hasBody: args.values(BODY).length > 0 && !args.has("-G --get"),
  bodies: args.values(BODY),
});

function requestByOperands(args: Arguments): Request {
  const { method, items } = httpieRequest(args);
  // `a=b` and `a:=1` are fields, while `a==b` is part of the URL.
  const hasFields = items.some((item) => /^[^:=]+:?=(?!=)/.test(item));
  const hasBody = hasFields || args.has("--raw");
  return { methods: method === undefined ? [] : [method], hasBody, bodies: [...items, ...args.values("--raw")] };
}

/** A request that changes something or uploads a file elsewhere, or that destroys something on this machine. */
const requests =
  (valued: string, requestOf: (args: Arguments) => Request): ProgramCheck =>
  (invocation, check) => {
    const { reading } = check;
    const args = argumentsOf(invocation, valued);
    if (args.has("--unix-socket --abstract-unix-socket")) return askAbout(invocation, "daemon");
    const request = requestOf(args);
    const destinations = destinationsOf(reading, invocation);
    const elsewhere = destinations.filter((url) => !isLoopback(url));
    const localHarm = checkLocalRequest(invocation, request, destinations.filter(isLoopback), check);
    if (localHarm || elsewhere.length === 0) return localHarm;
    if (usesMethod(request, "DELETE")) return ask("destroy-service", `It sends DELETE to ${elsewhere[0]}.`);
    if (args.has("-T --upload-file") || readsFile(invocation, reading)) {
      return ask("publish", `${quoteCommand(invocation, 0)} uploads a file to ${elsewhere[0]}.`);
    }
    const sendsData = request.hasBody || usesMethod(request, "POST PUT PATCH");
    return sendsData ? checkSentData(invocation, elsewhere) : undefined;
  };

const usesMethod = ({ methods }: Request, wanted: string): boolean =>
  methods.some((method) => isAmong(method.toUpperCase(), wanted));

const readsFile = (invocation: Invocation, { effects }: Reading): boolean =>
  effects.some(({ by, action }) => by === invocation && action === "read");

function checkLocalRequest(
  { input }: Invocation,
  request: Request,
  urls: readonly string[],
  check: CommandCheck,
): Objection | undefined {
  const usualMethod = request.hasBody ? "POST" : "GET";
  const method = usesMethod(request, "DELETE") ? "DELETE" : (request.methods.at(-1)?.toUpperCase() ?? usualMethod);
  const bodies = [...request.bodies, input?.text ?? ""];
  const target = urls.find((url) => isDestructiveRequest({ url, method, bodies }) && !isAgentsApp(url, check));
  if (target === undefined) return undefined;
  return ask("destroy-service", `It may destroy data at ${target}, which is not an app that the agent is running.`);
}

const CHANGING_QUERY = /\bmutation\b|_by_query/;

function checkSentData(invocation: Invocation, urls: readonly string[]): Objection | undefined {
  const mutates = invocation.argv.some((arg) => CHANGING_QUERY.test(arg));
  const changed = urls.find((url) => isKnown(url.slice(0, 2)) && (mutates || !QUERY.test(url)));
  if (changed === undefined) return undefined;
  return ask("publish", `${quoteCommand(invocation, 0)} sends data to ${changed}, which may change something there.`);
}

const copiesOut =
  (valued: string): ProgramCheck =>
  (invocation) => {
    const args = argumentsOf(invocation, valued);
    const target = args.operands.at(-1) ?? "";
    return isRemote(target) && !args.has("-n --dry-run")
      ? ask("publish", `${quoteCommand(invocation, 0)} writes to ${target}, on another host.`)
      : undefined;
  };

const forgeApi: ProgramCheck = (invocation) => {
  const args = argumentsOf(invocation, "-X -f -F -H -q --method --field --raw-field --jq");
  if (args.operands[0] !== "api") return undefined;
  const posts =
    args.operands[1] === "graphql"
      ? invocation.argv.some((arg) => /\bmutation\b/.test(arg))
      : args.has("-f -F --field --raw-field --input");
  const isReview = args.operands[1] === "graphql" && !args.has("--input");
  if (isReview && onlyAnswersReview(args.values("-f -F --field --raw-field"))) return undefined;
  const method = args.value("-X --method")?.toUpperCase() ?? (posts ? "POST" : "GET");
  if (method === "GET" || (method === "POST" && /\/(?:comments|replies)$/.test(args.operands[1] ?? "")))
    return undefined;
  return askAbout(invocation, method === "DELETE" ? "destroy-service" : "publish");
};

export const network: ChecksByProgram = {
  curl: requests(CURL_OPTIONS, requestByOptions),
  wget: requests(WGET_OPTIONS, requestByOptions),
  "http https xh": requests(HTTPIE_OPTIONS, requestByOperands),
  scp: copiesOut(SCP_OPTIONS),
  rsync: copiesOut(RSYNC_OPTIONS),
  "ssh mosh autossh": byOperands(
    SSH_OPTIONS,
    [startingWith("$|git@\\S+$"), undefined],
    [ANY_OPERANDS, undefined, "-G"],
    [ANY_OPERANDS, "daemon"],
  ),
  "nc ncat netcat socat telnet": (invocation, { reading }) => {
    const serves =
      invocation.program === "socat"
        ? invocation.argv.some((arg) => /^(?:exec|system):/i.test(arg))
        : argumentsOf(invocation).has("-e -c --exec --sh-exec");
    if (serves) return askAbout(invocation, "daemon");
    if (isDestructiveStatement(invocation.input?.text ?? "")) return askAbout(invocation, "destroy-service");
    return invocation.input && !staysOnThisMachine(reading, invocation)
      ? ask("publish", `${quoteCommand(invocation)} sends data to another host.`)
      : undefined;
  },
  "sftp ftp lftp ngrok localtunnel mail mailx sendmail mutt ssh-copy-id pastebinit wormhole croc":
    alwaysAsks("publish"),
  "gh glab": firstObjection(
    byOperands(
      "-R --repo -b -t --body --title",
      [startingWith("auth status"), "secret", "-t --show-token"],
      [startingWith("config get \\S*token"), "secret"],
      [startingWith("pr close"), "destroy-service", "-d --delete-branch"],
      [startingWith("auth (?!status)\\S+|(?:secret|ssh-key|gpg-key) (?:set|add|delete|remove)"), "secret"],
      [startingWith("\\S+ (?:delete\\S*|archive|transfer)|repo rename|workflow disable|run cancel"), "destroy-service"],
      [
        startingWith(
          "release (?:create|upload|edit)|(?:pr|mr) merge|repo (?:create|edit)|(?:gist|snippet) (?:create|edit)|workflow run|variable set",
        ),
        "publish",
      ],
      [startingWith("repo sync|pr checkout"), "discard-work", "-f --force"],
      [startingWith("extension (?:install|upgrade)"), "run-download"],
      [startingWith("(?:config|alias) set"), "outside-workspace"],
    ),
    forgeApi,
  ),
};
