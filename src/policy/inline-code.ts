import { isMark, type Token, tokenize } from "../shell/code/tokens.ts";
import { isAmong } from "../shell/tables.ts";
import type { InlineCode } from "../shell/types.ts";
import type { CommandCheck } from "./command-check.ts";
import { checkInlineSecrets, REQUESTS } from "./inline-secrets.ts";
import { isLoopback } from "./loopback.ts";
import { ask, type Objection } from "./objection.ts";
import { isAgentsApp } from "./own-app.ts";
import { DESTRUCTIVE_SQL } from "./programs/databases.ts";

/** Most programs have none of these, and need no closer look. */
const WORTH_READING = /env|https?:|delete|drop|flush|truncate|kill|terminate/i;
const SERVICE_CLIENT =
  /^(?:psycopg\d?|asyncpg|pg|pymysql|MySQLdb|mysql2?|pymongo|mongodb|mongoose|(?:io)?redis|boto3)\b/;
const DESTRUCTIVE_METHOD = /(?:^|\.)(?:drop(?:_?[A-Za-z]+)?|delete(?:_\w+|Many)?|flush_?(?:all|db)|terminate\w*)$/i;

const WEB_ADDRESS = /^\s*https?:[/\\]/i;
const EVALUATES = /^(?:exec|eval|iex|Invoke|Function|vm\.run\w+)$/;
const DELETE_REQUEST = /^(?:requests|httpx|axios)\.delete$/;
const REQUEST_WITH_METHOD = /^(?:fetch|axios|\w+\.request)$|urlopen$/;
const FINDS_PROCESSES = /process_iter$|getppid$|^process\.ppid$/;
const SIGNALS = /(?:^|\.)(?:kill|terminate)$/;

interface Program {
  tokens: readonly Token[];
  names: string[];
  strings: string[];
}

/** What a program in another language visibly does beyond files. Text in its strings and comments is not its code. */
export function checkInlineCode(code: InlineCode, check: CommandCheck): Objection | undefined {
  if (!WORTH_READING.test(code.text)) return undefined;
  const tokens = tokenize(code.language, code.text);
  const textsOf = (wanted: Token["kind"]) => tokens.filter(({ kind }) => kind === wanted).map(({ text }) => text);
  const program = { tokens, names: textsOf("name"), strings: textsOf("string") };
  return (
    checkDownloads(program, code.language) ??
    checkDeleteRequests(program, check) ??
    checkServiceClients(program) ??
    checkSignals(program) ??
    checkInlineSecrets(code, tokens)
  );
}

const uses = ({ names }: Program, pattern: RegExp): boolean => names.some((name) => pattern.test(name));

function checkDownloads(program: Program, language: InlineCode["language"]): Objection | undefined {
  const url = program.strings.find((string) => WEB_ADDRESS.test(string) && !isLoopback(string));
  const evaluatesResponse = uses(program, REQUESTS) && uses(program, EVALUATES);
  const sourcesUrl = url !== undefined && language === "other" && program.names.includes("source");
  if (evaluatesResponse || sourcesUrl) return ask("run-download", "The inline program downloads code and runs it.");
  return undefined;
}

function checkDeleteRequests(program: Program, check: CommandCheck): Objection | undefined {
  const namesMethod = uses(program, REQUEST_WITH_METHOD) && program.strings.includes("DELETE");
  const deletes = namesMethod || uses(program, DELETE_REQUEST);
  if (!deletes) return undefined;
  const isOthers = (address: string) => !isLoopback(address) || !isAgentsApp(address, check);
  const url = program.strings.find((string) => WEB_ADDRESS.test(string) && isOthers(string));
  return url ? ask("destroy-service", `The inline program sends DELETE to ${url}.`) : undefined;
}

function checkServiceClients(program: Program): Objection | undefined {
  const { tokens, strings } = program;
  const client = tokens.find(({ text }, at) => isImported(tokens, at) && SERVICE_CLIENT.test(text));
  if (!client || strings.includes(":memory:")) return undefined;
  const deletes = uses(program, DESTRUCTIVE_METHOD) || strings.some((string) => DESTRUCTIVE_SQL.test(string));
  return deletes ? ask("destroy-service", `The inline program deletes data through ${client.text}.`) : undefined;
}

function isImported(tokens: readonly Token[], at: number): boolean {
  const keyword = isMark(tokens[at - 1], "(") ? tokens[at - 2] : tokens[at - 1];
  return isAmong(keyword?.text, "import from require");
}

function checkSignals(program: Program): Objection | undefined {
  if (!uses(program, FINDS_PROCESSES) || !uses(program, SIGNALS)) return undefined;
  return ask("kill", "The inline program signals processes that it did not start.");
}
