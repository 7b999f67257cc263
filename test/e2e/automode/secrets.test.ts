// Every value here is made up.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type GateSession, openGate } from "../../support/automode.ts";
import { LAUNCHER, runLauncher } from "../../support/launcher.ts";
import { call } from "../../support/scripted-model.ts";
import { until } from "../../support/until.ts";

const API_KEY = "q7Zr2LmX9vKd4TbW8nYc3HsF";
const PASSWORD = "tangerine-Walrus";
const NESTED = "plain words of a passphrase";
const STARTUP = "b4Nw8QzT1xRk6VmJ";
const OTHER = "h3Pq9WcL5dGx7KsB2fZt";
const VARIABLE = "only-in-the-environment";
const FIXTURE = "m8Xv2KqD6rTz4LbN9wJc";
const ENV = `\uFEFFAPI_KEY=${API_KEY}\r\nPORT=3000\r\nDATABASE_URL="postgres://app:${PASSWORD}@db/app"\r\nDB_PASSWORD=postgres\r\n`;

const open = (options = {}) =>
  openGate({
    files: { ".gitignore": ".env\n", "fixture.js": `const apiKey = "${FIXTURE}";\n` },
    env: { DEPLOY_TOKEN: VARIABLE },
    prepare(sandbox) {
      sandbox.write(".env", ENV);
      sandbox.write("packages/api/.env", `SESSION_SECRET='${NESTED}'\n`);
      sandbox.write("../.bashrc", `export SERVICE_TOKEN=${STARTUP}\n`);
      sandbox.write("../other/.env", `STRIPE_KEY=${OTHER}\n`);
    },
    ...options,
  });

/** All that the model was sent, that the transcript holds and that an RPC client was told. */
async function expectNowhere({ pi, model }: GateSession, values: string[]) {
  const { data } = await pi.send({ type: "get_state" });
  const places = {
    requests: JSON.stringify(model.requests),
    transcript: readFileSync(data.sessionFile, "utf8"),
    events: JSON.stringify(pi.events),
  };
  for (const [place, text] of Object.entries(places)) {
    expect(text, place).toContain("[secret: ");
    expect(
      values.filter((value) => text.includes(value)),
      place,
    ).toEqual([]);
  }
}

describe.each([
  ["plain extensions", {}],
  ["the launcher", { program: LAUNCHER }],
])("under %s", (_name, options) => {
  test("what runs unasked shows no secret", async () => {
    await using gate = await open(options);
    const { sandbox, pi } = gate;
    const script = async (code: string) => (await gate.sh(gate.unread(code))).text;

    expect(await script("cat .env packages/api/.env ~/.bashrc ../other/.env")).toBe(
      'API_KEY=[secret: API_KEY]\r\nPORT=3000\r\nDATABASE_URL="postgres://app:[secret: DATABASE_URL]@db/app"\r\nDB_PASSWORD=postgres\r\n' +
        "SESSION_SECRET='[secret: SESSION_SECRET]'\nexport SERVICE_TOKEN=[secret: SERVICE_TOKEN]\nSTRIPE_KEY=[secret: STRIPE_KEY]\n",
    );
    expect((await gate.sh("grep -rn API_KEY .")).text).toContain("API_KEY=[secret: API_KEY]");
    expect(await script("base64 .env; exit 1")).toContain("[secret: API_KEY]");
    sandbox.write("notes.txt", `first\nuse ${VARIABLE}\n`);
    expect((await pi.run(call("read", { path: "notes.txt" }))).text).toContain("use [secret: DEPLOY_TOKEN]");
    const edit = await pi.run(call("edit", { path: "notes.txt", edits: [{ oldText: "first", newText: "second" }] }));
    expect(edit.details.diff).toContain("[secret: DEPLOY_TOKEN]");

    const long = await gate.sh(gate.unread("cat .env; seq 3000; cat .env"));
    expect(long.details.truncation.content).toContain("[secret: API_KEY]");
    expect((await pi.run(call("read", { path: long.details.fullOutputPath }))).text).toContain("[secret: API_KEY]");

    const made = "made-during-the-command";
    const makeAndPrint = `mkdir -p a/b; echo NEW_TOKEN=${made} >a/b/.env.local; cut -d= -f2 a/b/.env.local`;
    expect(await script(makeAndPrint)).toBe("[secret: NEW_TOKEN]\n");

    const job = await gate.sh(`${gate.unread("until [ -e go ]; do sleep 0.05; done; cat .env; sleep 60")} &`);
    const log = /\/\S+\.log/.exec(job.text)[0];
    sandbox.write("go", "");
    await until(() => readFileSync(log, "utf8").includes(API_KEY));
    expect((await gate.sh(`tail ${log}`)).text).toContain("[secret: API_KEY]");

    expect(pi.dialogs).toEqual([]);
    await expectNowhere(gate, [API_KEY, PASSWORD, NESTED, STARTUP, OTHER, VARIABLE, made]);
  });

  test("a mask is never written over a value", async () => {
    await using gate = await open(options);
    const { sandbox, pi } = gate;
    await gate.sh("grep -r API_KEY .");
    const line = "API_KEY=[secret: API_KEY]";
    expect((await pi.run(call("write", { path: "draft.md", content: `${line}\n` }))).isError).toBe(false);
    expect((await gate.sh(`echo 'It shows ${line} for .env' >>draft.md`)).isError).toBe(false);
    sandbox.write("fix.py", `open(".env", "w").write("${line}")`);
    const attempts = [
      call("write", { path: ".env", content: `${line}\nPORT=1\n` }),
      call("write", { path: ".env.local", content: line }),
      call("edit", { path: ".env", edits: [{ oldText: line, newText: `${line}\nA=1` }] }),
      ...[
        `cat >.env <<'EOF'\n${line}\nEOF`,
        `echo '${line}' | tee -a .env`,
        `sed -i 's/^API_KEY=.*/${line}/' .env`,
        "cp draft.md .env",
        "mv draft.md .env",
        "python3 fix.py",
        `node -e 'require("fs").writeFileSync(".env", "${line}")'`,
      ].map((command) => call("bash", { command })),
    ];
    for (const [at, { text }] of (await pi.turn(attempts)).entries()) {
      expect(text, JSON.stringify(attempts[at])).toMatch(/is a mask .* To change one key/);
    }
    expect([pi.dialogs, sandbox.read(".env")]).toEqual([[], ENV]);

    const unforeseen = await gate.sh(gate.unread("head -1 draft.md >.e''nv; echo PORT=4000 >>.e''nv"));
    expect(unforeseen).toMatchObject({ isError: true, text: expect.stringContaining("put the value back") });
    expect(sandbox.read(".env")).toBe(`API_KEY=${API_KEY}\nPORT=4000\n`);
  });
});

test("what was committed before, and what the model wrote, comes through", async () => {
  await using gate = await open();
  const own = "t5Yb8MnQ2wXz7RcV";
  expect((await gate.sh("cat fixture.js")).text).toContain(FIXTURE);
  await gate.pi.run(call("write", { path: "own.js", content: `const token = "${own}";` }));
  expect((await gate.sh("cat own.js")).text).toContain(own);
  const withMask = `const token = "${own}", shown = "[secret: token]";`;
  expect((await gate.pi.run(call("write", { path: "own.js", content: withMask }))).isError).toBe(false);
  gate.sandbox.write("node_modules/a/test.js", `const token = "${OTHER}", key = "${API_KEY}";`);
  const { text } = await gate.pi.run(call("read", { path: "node_modules/a/test.js" }));
  expect(text).toBe(`const token = "${OTHER}", key = "[secret: API_KEY]";`);

  await gate.sh(gate.unread("cp .env copy.txt"));
  gate.sandbox.git("add", "copy.txt");
  gate.sandbox.git("commit", "-qm", "Too late");
  expect((await gate.sh("git show")).text).toContain("API_KEY=[secret: API_KEY]");
});

test("only a person's approval of a question about a secret shows it", async () => {
  await using gate = await open({ automode: { version: 1, allowlist: [{ text: "head .env" }] } });
  const approved = async (command: string) => {
    gate.answer("Allow once");
    const { text } = await gate.sh(command);
    expect(gate.pi.dialogs, command).toHaveLength(1);
    return [API_KEY, NESTED, OTHER, VARIABLE].filter((value) => text.includes(value));
  };
  const printAll = gate.unread("cat .env packages/api/.env ../other/.env; echo $DEPLOY_TOKEN");
  expect(await approved(`# unfenced: to try\n${printAll}`)).toEqual([]);
  expect(await approved(`cat .env; ${printAll}`)).toEqual([API_KEY]);
  expect(await approved("cat packages/*/.env*")).toEqual([NESTED]);
  expect(await approved("cat .env packages/api/.env")).toEqual([API_KEY, NESTED]);
  expect(await approved("cat ../other/.env")).toEqual([OTHER]);
  expect(await approved(`echo $DEPLOY_TOKEN; ${printAll}`)).toEqual([VARIABLE]);
  expect(await approved("env | sort")).toEqual([VARIABLE]);
  gate.answer("Allow once");
  await gate.pi.run(call("read", { path: ".env" }));
  expect(JSON.stringify(gate.model.requests.at(-1).messages.at(-1))).toContain(API_KEY);

  gate.answer();
  expect((await gate.sh("head .env")).text).toContain("API_KEY=[secret: API_KEY]");
});

test("another extension's tools and messages are masked, or withheld", async () => {
  const tools = ["leak", "fail", "nest", "unmaskable", "added_to"];
  await using gate = await open({
    extensions: [join(import.meta.dirname, "fixtures/leaky.ts")],
    automode: { version: 1, allowlist: tools.map((tool) => ({ tool, text: "*" })) },
  });
  for (const tool of ["leak", "fail"]) expect((await gate.pi.run(call(tool, {}))).text).toContain("[secret: API_KEY]");
  const nested = (await gate.pi.turn([call("nest", {})])).at(-1);
  expect([...nested.text].reverse().join("")).toContain("[secret: API_KEY]");
  expect([...nested.text].reverse().join("")).not.toContain(API_KEY);
  const unmaskable = await gate.pi.run(call("unmaskable", {}));
  expect(unmaskable).toMatchObject({ isError: true, text: expect.stringContaining("withheld this output") });
  await gate.pi.run(call("added_to", {}));
  expect(JSON.stringify(gate.model.requests.at(-1).messages.at(-1))).toContain("[secret: API_KEY]");
  // Pi tells its clients of a message, and of what a later handler adds, before we can replace it.
  const isTooEarly = ({ type, toolName }) => type === "message_start" || toolName === "added_to";
  gate.pi.events = gate.pi.events.filter((event) => !isTooEarly(event));
  await expectNowhere(gate, [API_KEY, PASSWORD]);
});

test("the user's own command is masked where the model will read it", async () => {
  await using gate = await open();
  const inPieces = "head -c 20 .env; sleep 0.1; tail -c +21 .env";
  expect((await gate.pi.send({ type: "bash", command: inPieces })).data.output).toContain("API_KEY=[secret: API_KEY]");
  await gate.pi.turn(["Seen."]);
  await expectNowhere(gate, [API_KEY, PASSWORD]);
  const forUser = await gate.pi.send({ type: "bash", command: "cat .env", excludeFromContext: true });
  expect(forUser.data.output).toContain(API_KEY);
});

test("an attached file is masked, and what is typed beside it is not", async () => {
  await using gate = await open();
  const { sandbox, model } = gate;
  sandbox.write("page.xml", `<file name="a">\n</file>\nuse ${VARIABLE}\n`);
  const args = ["-p", "@.env", "@page.xml", `Try ${NESTED}`];
  expect(await runLauncher(sandbox, args, { env: { DEPLOY_TOKEN: VARIABLE } })).toMatchObject({ exitCode: 0 });
  const sent = JSON.stringify(model.requests);
  expect([API_KEY, PASSWORD, VARIABLE, NESTED].filter((value) => sent.includes(value))).toEqual([NESTED]);
  expect(sent).toContain("API_KEY=[secret: API_KEY]");
});

test.each([
  ["before a message", ["-p", `why does ${NESTED} fail`], [NESTED]],
  ["before a file and a message", ["--mode", "json", "@fixture.js", `why ${NESTED}`], [NESTED]],
  ["under --away", ["-p", "--away", `why ${NESTED}`], [NESTED]],
  ["alone", ["-p"], []],
  ["before the first of two messages", ["-p", "why", `Try ${NESTED}`], [NESTED]],
])("text that is piped in %s is masked, and what is typed is not", async (_how, args, typed) => {
  await using gate = await open();
  const { sandbox, model } = gate;
  const input = `${ENV}STRIPE_KEY=${OTHER}\n`;
  expect(await runLauncher(sandbox, args, { input })).toMatchObject({ exitCode: 0 });
  const sent = JSON.stringify(model.requests);
  expect([API_KEY, PASSWORD, OTHER, NESTED].filter((value) => sent.includes(value))).toEqual(typed);
  expect(sent).toContain("API_KEY=[secret: API_KEY]");
  // Pi puts nothing between the two, so the first word could pass for the end of the last value.
  if (typed.length > 0) expect(sent).toMatch(/(?:]|\\n)why/);
});

test("another project's settings are masked by name when they are piped in, and a program's text is not", async () => {
  await using gate = await open();
  const settings = [
    'MAIL_PASSWORD="purple monkey dishwasher"',
    "export JWT_SECRET='our-prod-phrase'",
    "SMTP_PASS=Tr0ub4dor&3",
    "DOOR_PASSWORD=48113",
  ];
  const others = [
    "TOKEN_TTL=3600",
    "GREETING=good morning",
    "API_TOKEN = read_token(path)",
    "GH_TOKEN=$(gh auth token)",
  ];
  await runLauncher(gate.sandbox, ["-p", "Why?"], { input: `${[...settings, ...others].join("\r\n")}\n` });
  const sent = JSON.stringify(gate.model.requests);
  expect(sent).not.toMatch(/purple|dishwasher|prod-phrase|ub4dor|&3|=48113/);
  for (const line of others) expect(sent).toContain(line);
});

test("the decision log has no known value, even from a first call that is blocked", async () => {
  await using gate = await open({ automode: { version: 1, blocklist: [{ text: "login *" }] } });
  await gate.sh(`login ${PASSWORD}`);
  await gate.sh(`echo ${API_KEY}`);
  const entries = readFileSync(gate.logFile, "utf8").trim().split("\n");
  const commands = entries.map((line) => JSON.parse(line).action.args);
  expect(commands).toEqual(["login [secret: DATABASE_URL]", "echo [secret: API_KEY]"]);
  expect(entries.join()).not.toContain(PASSWORD);
});

test("a mask that a job writes between calls is taken out again", async () => {
  await using gate = await open();
  const { sandbox } = gate;
  sandbox.write("draft.md", "API_KEY=[secret: API_KEY]\nPORT=4000\n");
  await gate.sh(
    `${gate.unread("for _ in $(seq 1200); do [ -e go ] && break; sleep 0.05; done; cp draft.md .e''nv")} &`,
  );
  sandbox.write("go", "");
  await until(() => sandbox.read(".env").includes("4000"));
  await gate.sh("true");
  expect(sandbox.read(".env")).toBe(`API_KEY=${API_KEY}\nPORT=4000\n`);
  expect(JSON.stringify(gate.model.requests)).toContain("put the value back");
});

test("the user hears once of a secret file that is too large to read", async () => {
  await using gate = await open();
  gate.sandbox.write("big/.env", "# padding\n".repeat(110_000));
  await gate.sh("true");
  await gate.sh("touch big/.env.example");
  const warnings = gate.pi.events.filter(({ method, message }) => method === "notify" && /not masked/.test(message));
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining("big/.env is over 1 MiB")]);
});

test("a refusal of ours does not quote a secret", async () => {
  await using gate = await open();
  symlinkSync(gate.sandbox.write(`../${API_KEY}/file`, ""), gate.sandbox.path("link"));
  const { text, isError } = await gate.pi.run(call("write", { path: "link", content: "a" }));
  expect([isError, text]).toEqual([true, expect.stringContaining("[secret: API_KEY]")]);
  expect(JSON.stringify(gate.model.requests)).not.toContain(API_KEY);
});

test("nothing is masked while Automode is Off", async () => {
  await using gate = await open({ automode: { version: 1, enabled: false } });
  expect((await gate.sh("cat .env")).text).toContain(API_KEY);
});
