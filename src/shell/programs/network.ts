import type { Arguments } from "../arguments.ts";
import type { Call, Table } from "../call.ts";
import { nameOf } from "../paths.ts";
import { copy, placements } from "./files.ts";

export const CURL_OPTIONS = `-o -d -F -H -X -u -T -A -b -c -e -m -w -x -K -D -E -r -C --output --output-dir --data --data-raw
  --data-binary --data-ascii --data-urlencode --json --form --form-string --header --request --user --upload-file --user-agent
  --cookie --cookie-jar --referer --max-time --connect-timeout --write-out --proxy --config --dump-header --cert --key
  --cacert --retry --retry-delay --url --resolve --unix-socket --proto --netrc-file --oauth2-bearer --trace --stderr`;

export const WGET_OPTIONS = `-O -o -a -P -i -U -T -t -e --output-document --output-file --directory-prefix --input-file
  --header --post-data --post-file --body-data --body-file --method --user --password --timeout --tries`;

export const SSH_OPTIONS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";
export const SCP_OPTIONS = "-c -F -i -J -l -o -P -S";
export const RSYNC_OPTIONS = `-e -f -T -B --rsh --exclude --include --exclude-from --include-from --files-from --filter --port
  --chmod --chown --rsync-path --link-dest --backup-dir --bwlimit --timeout --log-file`;

/** `host:path` or a URL, as scp and rsync tell them from a local path. */
export const isRemote = (word: string): boolean => /^[^/]+:/.test(word);

const remoteName = (url: string): string => nameOf(url.replace(/[?#].*/s, "")) || "index.html";

function curl(call: Call): void {
  const args = call.parse(CURL_OPTIONS);
  const urls = [...args.operands, ...args.values("--url")];
  const data = args.values("-d -H --data --data-binary --data-ascii --data-urlencode --json --header");
  const attached = [
    ...data.flatMap((value) => /^\w*@(.+)/s.exec(value)?.[1] ?? []),
    ...args.values("-F --form").flatMap((value) => /^[^=]*=[@<]([^;]+)/.exec(value)?.[1] ?? []),
    ...urls.flatMap((url) => /^file:\/\/(.+)/.exec(url)?.[1] ?? []),
    ...args.values("-T --upload-file -K --config --netrc-file"),
  ];
  if (attached.length > 0) call.invocation.input = call.read(attached);
  if (args.has("-K --config")) call.unread();
  call.touch(
    "write",
    args.values("-c -D --cookie-jar --dump-header --trace --stderr").filter((file) => file !== "-"),
  );
  call.enter(args.value("--output-dir"));
  const saved = args.has("-O --remote-name --remote-name-all") ? urls.map(remoteName) : args.values("-o --output");
  for (const file of saved) if (file !== "-") call.write(file);
}

function wget(call: Call): void {
  const args = call.parse(WGET_OPTIONS);
  const attached = args.values("-i --input-file --post-file --body-file");
  if (attached.length > 0) call.invocation.input = call.read(attached);
  call.touch("write", args.values("-o -a --output-file"));
  const document = args.value("-O --output-document");
  if (document === "-" || args.has("--spider")) return;
  if (document) {
    call.write(document);
    return;
  }
  call.mutates();
  for (const url of args.operands) call.write(`${args.value("-P --directory-prefix") ?? "."}/${remoteName(url)}`);
}

/** Whether ssh's options may name a program for it to run here. */
const startsHelper = (args: Arguments): boolean =>
  args.has("-F -I") || args.values("-o").some((option) => /^\w*(?:command|provider)/i.test(option));

function transfer(call: Call): void {
  const isRsync = call.invocation.program === "rsync";
  const args = call.parse(isRsync ? RSYNC_OPTIONS : SCP_OPTIONS);
  const [sources, target = ""] = [args.operands.slice(0, -1), args.operands.at(-1)];
  const recursive = args.has("-r -a --recursive --archive");
  const local = sources.filter((source) => !isRemote(source));
  if (isRsync && args.has("-n --dry-run --list-only")) {
    call.touch("list", local, recursive);
    return;
  }
  const shell = isRsync ? args.value("-e --rsh") : undefined;
  if (isRsync ? shell !== undefined && !/^ssh(?: -p ?\d+)?$/.test(shell) : args.has("-S") || startsHelper(args))
    call.unread();
  if (args.has("--remove-source-files")) call.touch("move", local, true);
  if (isRemote(target)) {
    call.invocation.input = call.read(local, recursive);
    return;
  }
  // With rsync, a source that ends in a slash stands for what is in it.
  const contents = sources.map((source) => (isRsync && source.endsWith("/") ? `${source}.` : source));
  const prunes = call.args.some((arg) => arg.startsWith("--del"));
  const pairs = isRsync && recursive ? placements(call, contents, target) : placements(call, [...contents, target]);
  for (const [source, destination] of pairs) {
    if (isRemote(source)) call.write(destination);
    else copy(call, source, destination, recursive);
    if (prunes) call.touch("remove", [destination], true);
  }
}

export const network: Table = {
  curl,
  wget,
  aria2c(call) {
    const args = call.parse("-o -d -x -s --out --dir");
    call.unread();
    call.enter(args.value("-d --dir"));
    for (const url of args.operands) call.write(args.value("-o --out") ?? remoteName(url));
  },
  "scp rsync": transfer,
  ssh(call) {
    const args = call.parse(SSH_OPTIONS, true);
    if (startsHelper(args)) call.unread();
  },
  "nc ncat netcat telnet"(call) {
    if (call.parse().has("-e -c --exec --sh-exec")) call.unread();
  },
  "http https xh"(call) {
    const args = call.parse("-o -a --output --auth");
    const attached = args.operands.flatMap((operand) => /^[\w-]*:?=?@(.+)/.exec(operand)?.[1] ?? []);
    if (attached.length > 0) call.invocation.input = call.read(attached);
    for (const file of args.values("-o --output")) call.write(file);
    if (args.has("-d --download")) call.mutates();
  },
  "ping dig host nslookup traceroute tracepath whois ssh-keyscan": () => {},
};
