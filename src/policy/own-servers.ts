// A server that is one of the agent's jobs may be stopped. Its data is the agent's only if the agent made that too.
import { readlinkSync } from "node:fs";
import { resolve } from "node:path";
import { ignoring, resolveExisting, UNREADABLE } from "../common/files.ts";
import { readSmallText } from "../secrets/secret-files.ts";
import { argumentsOf } from "../shell/arguments.ts";
import { isKnown } from "../shell/holes.ts";
import { earlierThan } from "../shell/summary.ts";
import { byProgram, isAmong } from "../shell/tables.ts";
import type { Invocation } from "../shell/types.ts";
import type { Listener } from "../supervisor/ports.ts";
import type { CommandCheck } from "./command-check.ts";
import { databaseHostsOf } from "./database-hosts.ts";
import { isLoopback, parseAddress } from "./loopback.ts";
import type { PolicyContext } from "./types.ts";

/** Redis takes these after `shutdown`. Even `nosave` loses only what was written since the agent started the server. */
const WAYS_TO_SHUT_DOWN = "save nosave now force";

/** Whether a database client stops the agent's own server, or destroys only data that the agent made. */
export async function harmsOnlyOwnServer(invocation: Invocation, { reading, context }: CommandCheck): Promise<boolean> {
  const { program, argv, env } = invocation;
  if (![...argv, ...env.values()].every(isKnown)) return false;
  if (program === "pg_ctl") return controlsOwnPostgres(invocation, context);
  const isAddressed = addressFinderOf(program)?.(invocation);
  if (!isAddressed || !databaseHostsOf(invocation).every(isLoopback)) return false;
  const servers = context.listeners?.().filter(isAddressed) ?? [];
  const pids = servers.flatMap(({ pid }) => pid ?? []);
  if (servers.length === 0 || pids.length < servers.length) return false;
  const verb = argv.findLast((word) => !isAmong(word.toLowerCase(), WAYS_TO_SHUT_DOWN));
  if (verb?.toLowerCase() === "shutdown" && !invocation.input) return true;
  // What listens now says nothing if the same command first puts another server in its place.
  const earlier = reading.hasLoop ? reading.invocations : earlierThan(invocation, reading);
  return !earlier.some(mayStopServer) && madeDataOf(pids, context);
}

/** These servers work in their data directory. */
async function madeDataOf(pids: number[], context: PolicyContext): Promise<boolean> {
  const folders = new Set(pids.map((pid) => ignoring(UNREADABLE, () => readlinkSync(`/proc/${pid}/cwd`))));
  for (const folder of folders) if (!folder || !(await context.ownWork?.madeFolder(folder))) return false;
  return true;
}

function mayStopServer({ program, argv }: Invocation): boolean {
  if (isAmong(program, "kill pkill killall fuser")) return true;
  const controlsServer = isAmong(program, "pg_ctl pg_ctlcluster") || addressFinderOf(program) !== undefined;
  return controlsServer && argv.some((word) => /^(?:stop|restart|kill|shutdown)$/i.test(word));
}

const variableOf = ({ env }: Invocation, name: string): string | undefined => env.get(name) ?? process.env[name];

function controlsOwnPostgres(invocation: Invocation, context: PolicyContext): boolean {
  const args = argumentsOf(invocation, "-D -m -t -l -o --pgdata --mode --timeout --log --options");
  const folder = args.value("-D --pgdata") ?? variableOf(invocation, "PGDATA");
  if (folder === undefined || !/^(?:stop|restart|promote)$/.test(args.operands.join(" "))) return false;
  const pid = Number.parseInt(readSmallText(resolve(invocation.cwd, folder, "postmaster.pid")) ?? "", 10);
  return context.ownProcesses().some((own) => own.pid === pid);
}

/** Picks the listeners that a client may connect to. Undefined if its command line does not settle that. */
type AddressFinder = (invocation: Invocation) => ((listener: Listener) => boolean) | undefined;

const isSameSocket = ({ socket }: Listener, path: string, cwd: string): boolean =>
  socket !== undefined && resolveExisting(socket) === resolveExisting(resolve(cwd, path));

const postgres: AddressFinder = (invocation) => {
  const databaseOptions = "-d --dbname --maintenance-db";
  const args = argumentsOf(invocation, `-h -p -U -c -f --host --port --username --command --file ${databaseOptions}`);
  // The name of a database may be a whole address, which then overrides the options.
  const [connection, ...others] = [...args.values(databaseOptions), ...args.operands].filter((word) =>
    /[=:]/.test(word),
  );
  const url = connection?.includes("://") && !connection.includes("?") ? parseAddress(connection) : undefined;
  const mayGoElsewhere =
    (connection !== undefined && !url) ||
    others.length > 0 ||
    ["PGSERVICE", "PGHOSTADDR"].some((name) => variableOf(invocation, name)) ||
    [...invocation.argv, invocation.input?.text ?? ""].some((text) => /\\c(?:onnect)?\b/.test(text));
  const host = url?.hostname ?? args.value("-h --host") ?? variableOf(invocation, "PGHOST");
  const port = Number(url?.port || (args.value("-p --port") ?? variableOf(invocation, "PGPORT") ?? 5432));
  const socketName = `/.s.PGSQL.${port}`;
  if (mayGoElsewhere) return undefined;
  if (host === undefined) return ({ socket }) => socket?.endsWith(socketName) ?? false;
  if (host.startsWith("/")) return (listener) => isSameSocket(listener, host + socketName, "/");
  return isLoopback(host) ? (listener) => listener.port === port : undefined;
};

const redis: AddressFinder = (invocation) => {
  const args = argumentsOf(invocation, "-h -p -s -u -n -a");
  const [socket, url] = [args.value("-s"), args.value("-u")];
  if (socket !== undefined) return (listener) => isSameSocket(listener, socket, invocation.cwd);
  if (args.has("-c --cluster") || (url !== undefined && !isLoopback(url))) return undefined;
  const port = Number((url && parseAddress(url)?.port) || (args.value("-p") ?? 6379));
  return (listener) => listener.port === port;
};

/** Its option files may name any server, so only the command line counts. */
const mysql: AddressFinder = (invocation) => {
  const args = argumentsOf(invocation, "-h -P -S -u -e --host --port --socket --user --execute");
  const socket = args.value("-S --socket");
  const usesTcp = args.value("-h --host") === "127.0.0.1";
  if (usesTcp) return (listener) => listener.port === Number(args.value("-P --port"));
  return socket === undefined ? undefined : (listener) => isSameSocket(listener, socket, invocation.cwd);
};

const addressFinderOf = byProgram<AddressFinder>({
  "psql dropdb dropuser pg_restore": postgres,
  "redis-cli valkey-cli keydb-cli": redis,
  "mysql mariadb mysqladmin mariadb-admin": mysql,
});
