import type { Call } from "../call.ts";
import { isAmong } from "../tables.ts";
import type { Action } from "../types.ts";
import { expressionsAt, isMark, receiverBefore, type Token, tokenize } from "./tokens.ts";
import { listOf, pathOf, type Surroundings } from "./values.ts";

/** What the library functions of Python, Node, Deno, Ruby, Perl and PHP do to their first and second argument. */
const FUNCTIONS: [names: string, actions: Action[], recursive?: boolean][] = [
  ["rmtree rmSync rm rm_rf rm_r remove_tree remove_dir removeSync rimraf emptyDirSync rmdirSync", ["remove"], true],
  ["unlink unlinkSync rm_f os.remove File.delete Deno.remove fs.remove", ["remove"]],
  ["writeFile writeFileSync appendFile appendFileSync createWriteStream truncate truncateSync", ["write"]],
  ["write_text write_bytes writeTextFile writeTextFileSync file_put_contents File.write IO.write Bun.write", ["write"]],
  ["readFile readFileSync createReadStream read_text read_bytes readTextFile readTextFileSync", ["read"]],
  ["file_get_contents readfile dotenv_values File.read File.readlines IO.read Bun.file", ["read"]],
  ["copyfile copy2 copytree copyFile copyFileSync cpSync shutil.copy FileUtils.cp FileUtils.cp_r", ["read", "write"]],
  ["renameSync os.rename os.replace fs.rename shutil.move File.rename FileUtils.mv", ["move", "write"]],
  ["chmodSync os.chmod os.chown fs.chmod", ["chmod"]],
  ["makedirs mkdirSync os.mkdir", ["create"]],
];
const METHODS = "unlink write_text write_bytes read_text read_bytes open";
const COMMANDS = `system popen exec execSync execFile execFileSync spawn spawnSync shell_exec passthru getoutput Popen check_call
  check_output subprocess.run subprocess.call`;

/**
 * Records what a program in another language visibly does to files, and the commands that it visibly runs. This
 * adds to what is known. It proves nothing: the program still counts as unread.
 */
export function readCode(call: Call, language: string, text: string): void {
  call.reader.countText(text.length * 2);
  const tokens = tokenize(language, text);
  const variables = new Map<string, string>();
  const surroundings = { home: call.reader.options.home, variables };
  for (const [at, token] of tokens.entries()) {
    if (token.kind !== "name") continue;
    const next = tokens[at + 1];
    const assigns = isMark(next, "=") && !isMark(tokens[at + 2], "=>") && !isMark(tokens[at - 1], "(,");
    if (assigns || (next?.text === "in" && tokens[at - 1]?.text === "for")) {
      const [expression = []] = expressionsAt(tokens, at + 2, false);
      const colon = expression.findIndex((part) => isMark(part, ":"));
      const path = pathOf(colon < 0 ? expression : expression.slice(0, colon), surroundings);
      if (path === undefined) variables.delete(token.text);
      else variables.set(token.text, path);
    } else if (
      isMark(next, "(") ||
      (language !== "python" && (next?.kind === "string" || next?.text === "glob")) ||
      token.text === "open"
    ) {
      readCall(call, tokens, at, surroundings);
    }
  }
}

function readCall(call: Call, tokens: readonly Token[], at: number, surroundings: Surroundings): void {
  const name = (tokens[at] as Token).text;
  const method = name.slice(Math.max(name.lastIndexOf("."), name.lastIndexOf(":")) + 1);
  const isNamed = (names: string) => isAmong(name, names) || isAmong(method, names);
  const entry = FUNCTIONS.find(([names]) => isNamed(names));
  const opens = isNamed("open fopen openSync");
  const pid = isAmong(name, "os.kill os.killpg process.kill") ? tokens[at + 2]?.text : undefined;
  if (pid && /^(?:\d+|-)$/.test(pid) && tokens[at + 4]?.text !== "0") call.run(["kill", "--", pid]);
  if (!entry && !opens && !isNamed(COMMANDS)) return;
  call.reader.countText(200);
  const bracketed = isMark(tokens[at + 1], "(");
  const args = expressionsAt(tokens, at + (bracketed ? 2 : 1), bracketed);
  if (!entry && !opens) {
    if (method !== "exec" || isShellExec(call, tokens, at)) runCommand(call, args, surroundings);
    return;
  }
  const owner = isMark(tokens[at - 1], ".")
    ? receiverBefore(tokens, at - 1)
    : [{ kind: "name" as const, text: name.slice(0, -method.length - 1) }];
  const receiver =
    isAmong(method, METHODS) && name.length + Number(isMark(tokens[at - 1], ".")) > method.length
      ? pathOf(owner, surroundings)
      : undefined;
  const values = [...(receiver === undefined ? [] : [receiver]), ...args.map((arg) => pathOf(arg, surroundings))];
  if (!entry) {
    open(call, values, args.slice(receiver === undefined ? 1 : 0), surroundings.home);
    return;
  }
  for (const [index, action] of entry[1].entries()) call.touch(action, [values[index] ?? ""], entry[2]);
}

/** Python's `exec` runs Python, and a regular expression or a database has one too. */
function isShellExec(call: Call, tokens: readonly Token[], at: number): boolean {
  if (isMark(tokens[at - 1], ".")) return /child_process$/.test(tokens[at - 3]?.text ?? "");
  return /^(?:(?:cp|child\w*|shell)\.)?exec$/.test(tokens[at]?.text ?? "") && !call.invocation.program.startsWith("py");
}

function open(call: Call, values: readonly (string | undefined)[], rest: readonly Token[][], home: string): void {
  const strings = rest.flat().flatMap((token) => (token.kind === "string" ? [token.text] : []));
  // Perl's handle comes first, and its mode may open the path's own string.
  const [, arrow, inline] = /^([<>]+)\s*(.*)/.exec(strings[0] ?? "") ?? [];
  const path = arrow ? inline?.replace(/^\$ENV\{HOME\}/, () => home) || values[2] : values[0];
  const writes = arrow ? arrow[0] === ">" : strings.some((mode) => /^(?:[wax][bt+]*|r[bt]?\+b?)$/.test(mode));
  call.touch(writes ? "write" : "read", [path ?? ""]);
}

function runCommand(call: Call, [first = [], second]: readonly Token[][], surroundings: Surroundings): void {
  const argv = listOf(first, surroundings);
  const literal = first[0]?.kind === "string" && !isMark(first[1], "+%.") ? first[0].text : undefined;
  const following = listOf(second, surroundings);
  if (argv?.[0]) call.run(argv);
  else if (literal && following) call.run([literal, ...following]);
  else if (literal) {
    // What looks like a command may be SQL or a regular expression's subject, so a failure to parse it means nothing.
    const { unknowns } = call.reader.reading;
    const before = unknowns.length;
    call.runShell(literal.replace(/(?<!\$)\{\w+\}/g, "$$$&"));
    unknowns.splice(before, Infinity, ...unknowns.slice(before).filter(({ kind }) => kind !== "syntax"));
  }
}
