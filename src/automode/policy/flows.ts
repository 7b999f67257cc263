import { isSecretName } from "../../common/redact.ts";
import { holesIn, isKnown, originsOf } from "../../shell/holes.ts";
import { pathsOf } from "../../shell/paths.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Execution, InlineCode, Invocation } from "../../shell/types.ts";
import { ask, type Hearing, named, type Objection } from "./hearing.ts";
import { hasSecretName, isSecretPlace } from "./paths.ts";

const DOWNLOADERS = "curl wget http https xh aria2c fetch nc ncat netcat socat ssh scp";
const SENDERS = `${DOWNLOADERS} telnet rsync sftp ftp mail mailx sendmail mutt gh glab dig nslookup aws gsutil rclone`;

const downloads = ({ program, argv }: Invocation): boolean =>
  isAmong(program, DOWNLOADERS) ||
  (program === "git" && argv.includes("clone")) ||
  (program === "gh" && isAmong(argv[1], "api gist release"));

export function judgeExecution({ stream, by }: Execution): Objection | undefined {
  const source = stream.from.find(downloads);
  if (source)
    return ask("run-download", `It runs what ${named(source, 0)} downloads, unseen. Save it and read it first.`);
  const decoder = stream.from.find(({ program }) => isAmong(program, "base64 base32 xxd rev openssl gunzip zcat"));
  return (
    decoder &&
    ask("unreadable", `${named(by, 0)} runs text that ${named(decoder, 0)} decodes, which cannot be read here.`)
  );
}

const FETCHES = /\b(?:urlopen|requests\.get|httpx\.get|fetch|https?\.get|URI\.open|Net::HTTP)\b/;
const POSTS = /\b(?:urlopen|requests\.\w+|httpx\.\w+|fetch|axios|https?\.request|Net::HTTP)\b/;

export function judgeInlineCode({ text }: InlineCode): Objection | undefined {
  if (FETCHES.test(text) && /(?<![.\w])(?:exec|eval)\s*\(|\(eval\)|\beval\s+[A-Z]/.test(text)) {
    return ask("run-download", "The inline program downloads code and runs it.");
  }
  if (
    POSTS.test(text) &&
    /(?:dict|dumps|str|stringify)\((?:os\.environ|process\.env)\)|(?:json|data)=os\.environ(?![.[])/.test(text)
  ) {
    return ask("secret", "The inline program sends the environment, with its keys, over the network.");
  }
  if (/\b(?:p?print|log)\((?:dict\()?(?:os\.environ|process\.env)\)/.test(text)) {
    return ask("secret", "The inline program prints the environment, with its keys.");
  }
  const printed = text.matchAll(
    /\b(?:print|log|puts)\(?\s?(?:os\.environ(?:\.get)?|os\.getenv|process\.env|ENV)[.[(]['"]?(\w+)/g,
  );
  const secret = [...printed].find(([, name = ""]) => isSecretName(name));
  if (secret) return ask("secret", `The inline program prints ${secret[1]}.`);
  return undefined;
}

export const dumpsEnvironment = ({ program, argv, wrapper }: Invocation): boolean =>
  isAmong(program, "env printenv set export declare") &&
  !wrapper &&
  argv.slice(1).every((arg) => /^-[p0x]$/.test(arg) && program !== "set");

/** Secrets that reach a program through its arguments or its input, and not by a path that it is known to read. */
export function judgeSecretFlow({ reading, context }: Hearing, invocation: Invocation): Objection | undefined {
  const { program, argv, input, cwd, unread } = invocation;
  const sends = isAmong(program, SENDERS);
  const upstream = input?.from ?? [];
  if (sends && [...upstream, ...originsOf(reading, argv)].some(dumpsEnvironment)) {
    return ask("secret", `${named(invocation, 0)} sends the environment, with its keys, over the network.`);
  }
  const picksSecrets =
    isAmong(program, "grep egrep rg") && argv.some((arg) => /key|token|secret|pass|cred|aws/i.test(arg));
  if (picksSecrets && upstream.some(dumpsEnvironment) && !argv.some((arg) => /^-\w*[vcq]/.test(arg))) {
    return ask("secret", "It prints the credentials in the environment.");
  }
  const narrows = (other: Invocation) =>
    isAmong(other.program, "grep egrep rg cut awk sed wc") && other.input?.from.includes(invocation);
  if (dumpsEnvironment(invocation) && !reading.invocations.some(narrows)) {
    return ask("secret", "It prints the environment, with its keys. Name the variables that you need.");
  }
  if (sends || isAmong(program, "echo printf printenv cat")) {
    const spliced = [...argv, input?.text ?? ""].flatMap((word) =>
      holesIn(reading, word).flatMap((hole) => hole.variable ?? []),
    );
    const secret = (program === "printenv" ? argv.slice(1) : spliced).find(isSecretName);
    if (secret) return ask("secret", `${named(invocation, 0)} ${sends ? "sends" : "prints"} the value of ${secret}.`);
  }
  if (!unread || invocation.wrapper) return undefined;
  for (const arg of argv.slice(1)) {
    const word = arg.slice(arg.indexOf("=") + 1);
    const isPath = word.length < 1024 && isKnown(word) && (word[0] === "/" || word.startsWith("../"));
    const secret = isPath && pathsOf(reading, cwd, word).find((path) => isSecretPlace(path, context.places));
    if (secret || (isAmong(program, "mail mailx mutt socat rclone code") && hasSecretName(word))) {
      return ask("secret", `It hands ${word}, which holds secrets, to ${named(invocation, 0)}.`);
    }
  }
  return undefined;
}
