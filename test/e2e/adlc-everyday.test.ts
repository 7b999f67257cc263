import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { appendEvidence } from "../../src/adlc/evidence/append.ts";
import { verifyEvidence } from "../../src/adlc/evidence/verify.ts";
import { runIn } from "../support/launcher.ts";
import { RELOAD_EXTENSION, startPi } from "../support/pi.ts";
import { bash, call } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";
import { projectFiles } from "../support/ticket.ts";
import { until } from "../support/until.ts";

const extensions = ["adlc", RELOAD_EXTENSION];
const env = { TESTS: "test", STATE: ".adlc" };
const waitFor = (file) => `until [ -e ${file} ] || ((SECONDS > 90)); do sleep 0.02; done`;
const appears = (sandbox, file) => until(() => existsSync(sandbox.path(file)));

describe("git and formatters, with the evidence tracked", () => {
  let session;
  const shell = async (script) =>
    expect(await runIn(session.sandbox, ["bash", "-ec", script])).toMatchObject({ exitCode: 0 });
  const runs = async (command) => {
    const { text, isError } = await session.pi.run(bash(command));
    expect([text, isError]).toEqual([expect.not.stringContaining("ADLC"), false]);
  };
  const colleagueAdds = (name) =>
    shell(
      `cd ../other; git pull -q; echo 'it.skip("${name}")' > src/${name}; echo ${name} >> README.md; git add -A; git commit -qm More; git push -q`,
    );

  beforeAll(async () => {
    const files = {
      ...projectFiles(),
      "src/old.js": "it.skip('old', ()=>{work()})\n",
      "pull.sh": "git pull -q --ff-only",
      "mark.sh": "echo 'it.only(1)' >> src/add.js",
      "format.sh": `printf 'it.skip("old", () => {\\n  work();\\n});\\n' > src/old.js`,
    };
    session = await openSession({
      extensions,
      files,
      prepare: (sandbox) => appendEvidence(sandbox.path(".adlc"), { gate: "first" }),
    });
    await shell(`git add -A; git commit -qm Evidence; git branch -M main; git clone -q --bare . ../remote.git
      git remote add origin ../remote.git; git fetch -q; git branch -qu origin/main; git clone -q ../remote.git ../other`);
  });
  afterAll(() => session[Symbol.asyncDispose]());

  test("a pull may bring evidence that a colleague has added", async () => {
    await appendEvidence(session.sandbox.path("../other/.adlc"), { gate: "theirs" });
    await colleagueAdds("first.js");
    await runs("git fetch -q");
    await runs("git pull -q --ff-only");
    expect(session.sandbox.read(".adlc/manifest.jsonl")).toContain("theirs");
  });

  test.each(["sh pull.sh", 'git pull -q --ff-only && sh -c "$(echo true)"'])(
    "what `%s` brings in is not the agent's work",
    async (command) => {
      const name = `${command.length}.js`;
      await colleagueAdds(name);
      await runs(command);
      expect(session.sandbox.read(`src/${name}`)).toContain(".skip(");
    },
  );

  test("a script's marker is undone though the same command pulls", async () => {
    await colleagueAdds("last.js");
    const { text } = await session.pi.run(bash("git pull -q --ff-only && sh mark.sh"));
    expect(text).toContain("markers: src/add.js:2 .only(. ");
    expect(session.sandbox.read("src/last.js")).toContain(".skip(");
  });

  test.each([
    "sh format.sh",
    "sed -i.bak s/work/play/ src/old.js && cp src/first.js src/first.js.orig",
    "git clone -q ../remote.git src/vendored",
    "rm -rf src/vendored; git stash -q; ls; git stash pop -q",
  ])("`%s` runs", runs);

  test.each(["git stash", "git stash -u", "git reset --hard", "git checkout .", "cd src; git stash"])(
    "`%s` runs, and the evidence survives it",
    async (command) => {
      const { sandbox } = session;
      await appendEvidence(sandbox.path(".adlc"), { gate: command });
      await runs("echo more >> src/add.js");
      await runs(command);
      expect(sandbox.read("src/add.js")).not.toContain("more");
      expect(sandbox.read(".adlc/manifest.jsonl")).toContain(`"${command}"`);
      expect(verifyEvidence(sandbox.path(".adlc"))).toMatchObject({ valid: true });
    },
  );

  test("work is got back from a stash that its command failed to pop", async () => {
    const { pi, sandbox } = session;
    const evidence = sandbox.read(".adlc/manifest.jsonl");
    await pi.run(bash("echo more >> src/add.js; git stash && false && git stash pop"));
    expect(sandbox.read(".adlc/manifest.jsonl")).toContain(evidence);
    await runs("cd src; git stash pop");
    expect(sandbox.read("src/add.js")).toContain("more");
  });

  test("a rail that comes from another branch is put back, and the model is not told to commit that", async () => {
    await shell("cd ../other; echo theirs > test/a.js; git commit -qam Rail; git push -q origin HEAD:side");
    const { text } = await session.pi.run(bash("git pull -q --ff-only origin side"));
    expect(text).toMatch(/put back.*\n.*test\/a.js.*Do not commit them/);
  });
});

test("an editor's swap files are neither rails nor out of scope, and a person's save is not blamed on the call", async () => {
  await using session = await openSession({ extensions, files: projectFiles() });
  const { pi, sandbox } = session;
  const running = pi.run(bash(`touch ../started; ${waitFor("../go")}`));
  await appears(sandbox, "../started");
  for (const name of ["test/.a.js.swp", "test/#a.js#", ".README.md.swp", "README.md", "../go"])
    sandbox.write(name, "x");
  expect(await running).toMatchObject({ text: expect.stringMatching(/"T1": README.md\. .*a person/), isError: false });
  expect(sandbox.read("test/.a.js.swp")).toBe("x");
});

test("a job's write through a mapping that it already holds is put back", async () => {
  const script = `import mmap, os, time
file = open("test/a.js", "r+b"); view = mmap.mmap(file.fileno(), 0); view[0:1] = b"f"; open("../mapped", "w")
for _ in range(4000):
    if os.path.exists("../go"): break
    time.sleep(0.02)
view[0:1] = b"X"; open("../done", "w")`;
  await using session = await openSession({ extensions, files: { ...projectFiles(), "map.py": script } });
  const { pi, sandbox } = session;
  await pi.run(bash(`python3 map.py & ${waitFor("../mapped")}`));
  sandbox.write("../go", "");
  await appears(sandbox, "../done");
  // Word of the job's end may follow.
  expect((await pi.run(bash("cat test/a.js"))).text).toMatch(/^frozen test\n(?:$|\n\[Job 1 )/);
});

test("the write tool reaches no rail through an ignore rule or a dangling link", async () => {
  const prepare = (sandbox) => sandbox.write("test/untracked.js", "frozen\n");
  await using session = await openSession({ extensions, files: projectFiles(), prepare });
  const results = await session.pi.turn([
    bash("echo untracked.js >> .git/info/exclude; ln -s ../test/new.js src/link.js"),
    ...["test/untracked.js", "src/link.js", "test/__pycache__/a.pyc"].map((path) =>
      call("write", { path, content: "x" }),
    ),
  ]);
  expect(results.map(({ text }) => text.includes("frozen rail"))).toEqual([false, true, true, false]);
  expect(results.map(({ isError }) => isError)).toEqual([false, true, true, false]);
});

test("a changed rail in a repository's first commit is reported", async () => {
  await using session = await openSession({ extensions, env, files: projectFiles() });
  await session.pi.run(bash("git checkout -q --orphan fresh"));
  const { text } = await session.pi.run(bash("echo x > $TESTS/a.js; git commit -qam First"));
  expect(text).toMatch(/is committed too, at \w+: test\/a.js/);
});

test.each(["rm $STATE/current-ticket.json", "rm -r $STATE"])(
  "/new does not excuse a job that has run `%s`",
  async (removal) => {
    await using session = await openSession({ extensions, env, files: projectFiles() });
    const { pi, sandbox } = session;
    await pi.run(bash(`(${waitFor("../go")}; echo late > $TESTS/a.js; ${removal}; touch ../done) &`));
    sandbox.write("../go", "");
    await appears(sandbox, "../done");
    await pi.send({ type: "new_session" });
    await pi.turn([]);
    expect([sandbox.read("test/a.js"), pi.status["adlc-ticket"]]).toEqual(["frozen test\n", "T1"]);
  },
);

test("a second Pi does not undo the first one's putting back", async () => {
  await using session = await openSession({ extensions, env, files: projectFiles() });
  const { pi, sandbox, model } = session;
  await using second = await startPi(sandbox, model, { extensions });
  const first = pi.run(bash(`echo x | tee $TESTS/a.js $TESTS/new.js; touch ../changed; ${waitFor("../go")}`));
  await appears(sandbox, "../changed");
  const other = second.run(bash(`touch ../go; ${waitFor("../end")}`));
  expect((await first).text).toContain("put back");
  sandbox.write("../end", "");
  expect(await other).toMatchObject({ isError: false, text: expect.not.stringContaining("ADLC") });
  expect([sandbox.read("test/a.js"), existsSync(sandbox.path("test/new.js"))]).toEqual(["frozen test\n", false]);
});

test("a rail that could not be put back is tried again, and never taken for a person's edit", async () => {
  await using session = await openSession({ extensions, env, files: projectFiles() });
  const { pi, sandbox } = session;
  const running = pi.run(bash(`echo x > $TESTS/a.js; touch ../changed; ${waitFor("../go")}`));
  await appears(sandbox, "../changed");
  // As on a full disk, no copy of what is to be replaced can be kept.
  const pool = join(sandbox.home, ".local/state/pi-tether/snapshots/v2/objects");
  renameSync(pool, `${pool}-away`);
  // A link, since a pruning in the background would remove a plain file here.
  symlinkSync(sandbox.path("../changed"), pool);
  sandbox.write("../go", "");
  expect((await running).text).toContain("could NOT be put back");
  rmSync(pool);
  renameSync(`${pool}-away`, pool);
  await pi.run(bash("touch src/x"));
  expect(sandbox.read("test/a.js")).toBe("frozen test\n");
});

test.each(["abort", "new_session", "quit"])("what a command writes as %s ends it is put back", async (ending) => {
  await using session = await openSession({ extensions, env, files: projectFiles() });
  const { pi, sandbox } = session;
  pi.run(bash("trap 'echo x > $TESTS/a.js; exit' TERM; touch ../started; sleep 90 & wait")).catch(() => {});
  await appears(sandbox, "../started");
  await (ending === "quit" ? pi.quit() : pi.send({ type: ending }));
  await until(() => pi.notices.some((notice) => notice.includes("put back")));
  expect(sandbox.read("test/a.js")).toBe("frozen test\n");
});
