import { Arguments } from "../../../shell/arguments.ts";
import {
  CURL_OPTIONS,
  isRemote,
  RSYNC_OPTIONS,
  SCP_OPTIONS,
  SSH_OPTIONS,
  WGET_OPTIONS,
} from "../../../shell/programs/network.ts";
import { isAmong } from "../../../shell/tables.ts";
import { ask, named } from "../hearing.ts";
import { ANY, always, either, type Family, type Judge, objectTo, rows, starts } from "./table.ts";

const LOOPBACK = /^(?:\w+:\/\/)?(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|(?=:))(?:[:/]|$)/;

/** A request that deletes something, or uploads a file, anywhere but on this machine. */
const requests =
  (valued: string): Judge =>
  (invocation, { reading }) => {
    const args = new Arguments(invocation.argv.slice(1), valued);
    if (args.has("--unix-socket")) return objectTo(invocation, "daemon");
    const isMethod = (operand: string) => /^[A-Z]+$/.test(operand);
    const [url = args.value("--url") ?? ""] = args.operands.filter((operand) => !isMethod(operand));
    const method = (args.value("-X --request --method") ?? args.operands.find(isMethod))?.toUpperCase();
    // 9200 and 5984 are Elasticsearch and CouchDB, where a DELETE drops a database.
    if (LOOPBACK.test(url) && !(method === "DELETE" && /:(?:9200|5984)\b/.test(url))) return undefined;
    if (method === "DELETE") return ask("destroy-service", `It sends DELETE to ${url}.`);
    const uploads =
      reading.effects.some(({ by, action }) => by === invocation && action === "read") || args.has("-T --upload-file");
    return uploads ? ask("publish", `${named(invocation, 0)} uploads a file to ${url}.`) : undefined;
  };

const copiesOut =
  (valued: string): Judge =>
  (invocation) => {
    const args = new Arguments(invocation.argv.slice(1), valued);
    const target = args.operands.at(-1) ?? "";
    return isRemote(target) && !args.has("-n --dry-run")
      ? ask("publish", `${named(invocation, 0)} writes to ${target}, on another host.`)
      : undefined;
  };

const forgeApi: Judge = (invocation) => {
  const args = new Arguments(invocation.argv.slice(1), "-X -f -F -H -q --method --field --raw-field --jq");
  if (args.operands[0] !== "api") return undefined;
  const posts =
    args.operands[1] === "graphql"
      ? invocation.argv.some((arg) => /\bmutation\b/.test(arg))
      : args.has("-f -F --field --raw-field --input");
  const method = args.value("-X --method")?.toUpperCase() ?? (posts ? "POST" : "GET");
  if (method === "GET" || (method === "POST" && /\/(?:comments|replies)$/.test(args.operands[1] ?? "")))
    return undefined;
  return objectTo(invocation, method === "DELETE" ? "destroy-service" : "publish");
};

export const network: Family = {
  curl: requests(CURL_OPTIONS),
  wget: requests(WGET_OPTIONS),
  "http https xh": requests("-o -a --output --auth"),
  scp: copiesOut(SCP_OPTIONS),
  rsync: copiesOut(RSYNC_OPTIONS),
  "ssh mosh autossh": rows(SSH_OPTIONS, [starts("$|git@\\S+$"), undefined], [ANY, undefined, "-G"], [ANY, "daemon"]),
  "nc ncat netcat socat": (invocation) => {
    const serves = invocation.argv.some(
      (arg) => isAmong(arg, "-e -c --exec --sh-exec") || /^(?:exec|system):/i.test(arg),
    );
    if (serves) return objectTo(invocation, "daemon");
    return invocation.input && !invocation.argv.some((arg) => LOOPBACK.test(arg))
      ? ask("publish", `${named(invocation)} sends data to another host.`)
      : undefined;
  },
  "sftp ftp lftp ngrok cloudflared localtunnel mail mailx sendmail mutt ssh-copy-id": always("publish"),
  "gh glab": either(
    rows(
      "-R --repo -b -t --body --title",
      [starts("auth status"), "secret", "-t --show-token"],
      [starts("auth (?!status)\\S+|(?:secret|ssh-key|gpg-key) (?:set|add|delete|remove)"), "secret"],
      [starts("\\S+ (?:delete\\S*|archive|transfer)|repo rename|workflow disable"), "destroy-service"],
      [
        starts(
          "release (?:create|upload|edit)|(?:pr|mr) merge|repo (?:create|edit)|(?:gist|snippet) (?:create|edit)|workflow run|variable set",
        ),
        "publish",
      ],
      [starts("repo sync|pr checkout"), "discard-work", "-f --force"],
      [starts("extension (?:install|upgrade)"), "run-download"],
      [starts("(?:config|alias) set"), "outside-workspace"],
    ),
    forgeApi,
  ),
};
