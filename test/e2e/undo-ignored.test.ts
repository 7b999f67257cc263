import { execFileSync } from "node:child_process";
import { existsSync, renameSync, statSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { treeOf } from "../snapshot/trees.ts";
import { runLauncher } from "../support/launcher.ts";
import { needs } from "../support/needs.ts";
import { bash, call } from "../support/scripted-model.ts";
import { openSession } from "../support/session.ts";

const IGNORED = ".env\n*.db\ndata/\n*.local.md\nnode_modules/\ndist/\nbuild/\ncoverage/\n";
const THERE =
  ".env dev.db data/rows.csv notes.local.md node_modules/x/i.js dist/app.js build/notes.md coverage/lcov.info";

const open = (files = {}, prepare = (_box) => {}) =>
  openSession({
    extensions: ["automode"],
    files: { ".gitignore": IGNORED, "nothing.py": "", ...files },
    prepare(box) {
      for (const path of THERE.split(" ")) box.write(path, `content of ${path}`, 0o600);
      prepare(box);
    },
  });

async function undoLast(box, cwd = box.workspace) {
  const { stderr, exitCode } = await runLauncher(box, ["--undo", "last"], { cwd });
  expect([stderr, exitCode]).toEqual(["", 0]);
}

const allow = ({ options }) => ({ value: options.find((option) => /once/i.test(option)) });

test("a script's damage to ignored files is told, and undone even after the workspace is renamed", async () => {
  const tidy = 'import os, shutil\nos.remove("dev.db")\nopen(".env", "w")\nshutil.rmtree("data")\n';
  await using session = await open({ "tidy.py": tidy });
  const { sandbox: box, pi } = session;
  const before = treeOf(box.workspace);
  const { text } = await pi.run(bash("python3 tidy.py"));
  expect(text).toContain("removed data/rows.csv, dev.db; emptied .env.");
  expect(pi.dialogs).toEqual([]);
  await pi.quit();
  renameSync(box.workspace, `${box.workspace}-2`);
  await undoLast(box, `${box.workspace}-2`);
  expect(treeOf(`${box.workspace}-2`)).toEqual(before);
});

test("naming an ignored file for deletion asks, and clearing dependencies and output is unasked and silent", async () => {
  await using session = await open();
  const { sandbox: box, pi } = session;
  const named = ["rm -rf data", "rm notes.local.md", "rm data/*.csv", "truncate -s0 dev.db"];
  for (const command of named) expect((await pi.run(bash(command))).isError).toBe(true);
  expect(pi.dialogs.map(({ title }) => /uncommitted work in 1 file \((.*?)\)/s.exec(title)?.[1])).toEqual([
    "data/rows.csv",
    "notes.local.md",
    "data/rows.csv",
    "dev.db",
  ]);
  const results = await pi.turn([bash("rm -rf node_modules dist build coverage"), bash("git clean -fd")]);
  expect(results.map(({ isError, text }) => isError || text.includes("undo"))).toEqual([false, false]);
  expect([pi.dialogs.length, pi.notices, existsSync(box.path("build"))]).toEqual([4, [], false]);
});

test("big data causes no question for a script or about its link, and comes back", async () => {
  const files = { "tidy.py": 'import os\nos.remove("data/huge")\n' };
  await using session = await open(files, (box) => {
    for (const name of ["huge", "other"]) truncateSync(box.write(`data/${name}`, "start"), 8 * 2 ** 30);
  });
  const { sandbox: box, pi } = session;
  expect((await pi.run(bash("python3 tidy.py"))).text).toContain("removed data/huge. The way back");
  expect(statSync(box.path("data/other")).nlink).toBe(2);
  expect(pi.dialogs).toEqual([]);
  pi.onDialog = allow;
  expect((await pi.run(call("write", { path: "data/other", content: "small" }))).isError).toBe(false);
  expect(pi.dialogs.map(({ title }) => [/too large to copy/.test(title), /link/.test(title)])).toEqual([[true, false]]);
  await pi.quit();
  await undoLast(box);
  const { size, nlink } = statSync(box.path("data/huge"));
  expect([size, nlink, statSync(box.path("data/other")).nlink]).toEqual([8 * 2 ** 30, 1, 1]);
});

test("what cannot be guarded is asked about by name until it is allowed, and then no more", async () => {
  await using session = await open({}, (box) => truncateSync(box.write("disk.img", ""), 3 * 2 ** 30));
  const { sandbox: box, pi } = session;
  const refused = async (flag: string) => (await pi.run(bash(`python3 nothing.py ${flag}`))).isError;
  expect(await refused("1")).toBe(true);
  pi.onDialog = allow;
  expect([await refused("2"), await refused("3")]).toEqual([false, false]);
  truncateSync(box.write("second.img", ""), 3 * 2 ** 30);
  expect(await refused("4")).toBe(false);
  expect(pi.dialogs.map(({ title }) => /\((\w+\.img)\)/.exec(title)?.[1])).toEqual([
    "disk.img",
    "disk.img",
    "second.img",
  ]);
});

test("the status line shows a save that a call waits for, and is cleared after it", async () => {
  // Many files, since a large one that has just been written is linked, and copied while nobody waits.
  const grow = 'import os\nfor n in range(300): open(f"{n}.bin", "wb").write(os.urandom(2**20))\n';
  await using session = await open({ "grow.py": grow });
  const { pi } = session;
  await pi.run(bash("python3 grow.py"));
  const shown = pi.events.filter(({ statusKey }) => statusKey === "undo").map(({ statusText }) => statusText);
  expect(shown).toContainEqual(expect.stringMatching(/^Saving for \/undo: .* of \d+\.0 MiB$/));
  expect(shown.at(-1)).toBeUndefined();
});

test("a real database that a script deletes comes back whole", needs("sqlite3"), async () => {
  const sql = (box, query) => String(execFileSync("sqlite3", [box.path("app.db"), query]));
  const files = {
    "add.sh": 'sqlite3 app.db "insert into t values (2)"\n',
    "tidy.py": 'import os\nos.remove("app.db")\n',
  };
  await using session = await open(files, (box) =>
    sql(box, "pragma journal_mode=wal; create table t (n); insert into t values (1)"),
  );
  const { sandbox: box, pi } = session;
  expect((await pi.run(bash("sh add.sh"))).text).not.toContain("undo");
  expect((await pi.run(bash("python3 tidy.py"))).text).toContain("removed app.db");
  await undoLast(box);
  expect(sql(box, "pragma integrity_check; select sum(n) from t")).toBe("ok\n3\n");
});

test("a write through a link that is made and removed in one command is in the next point", async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`many/${index}`, "old"]));
  await using session = await open({
    ...files,
    "tidy.py": 'import os\nos.remove("many/99")\n',
    "add.py": 'open("node_modules/twin", "w").write("new")\n',
  });
  const { sandbox: box, pi } = session;
  pi.onDialog = allow;
  await pi.turn([
    bash("ln many/99 node_modules/twin && python3 add.py && rm node_modules/twin"),
    bash("python3 tidy.py"),
  ]);
  await undoLast(box);
  expect(box.read("many/99")).toBe("new");
});

test("overwriting an ignored file that is only linked asks once, and appending to it does not", async () => {
  const size = 600 * 2 ** 20;
  await using session = await open({}, (box) => truncateSync(box.write("data/big.bin", ""), size));
  const { sandbox: box, pi } = session;
  await pi.run(bash("cp nothing.py data/big.bin"));
  await pi.run(call("write", { path: "data/big.bin", content: "x" }));
  await pi.run(bash("echo x >>data/big.bin; echo new >data/rows.csv; cp *.py data/"));
  expect(box.read("data/rows.csv")).toBe("new\n");
  expect(pi.dialogs.map(({ title }) => title.includes("too large to copy (data/big.bin)"))).toEqual([true, true]);
  expect(statSync(box.path("data/big.bin")).size).toBe(size + 2);
  pi.onDialog = allow;
  await pi.run(bash("echo new >data/big.bin"));
  expect([pi.dialogs.length, box.read("data/big.bin")]).toEqual([3, "new\n"]);
});

test("a package's script that overwrites the user's file is told of, though the reader sees it", async () => {
  const notes = "Renew the certificate on Friday\n";
  const manifest = JSON.stringify({ scripts: { notes: "echo x > notes.md" } });
  await using session = await open(
    { "package.json": manifest, ".npmrc": "update-notifier=false\noffline=true\n" },
    (box) => box.write("notes.md", notes),
  );
  expect((await session.pi.run(bash("npm run -s notes"))).text).toContain("overwrote notes.md");
  await undoLast(session.sandbox);
  expect(session.sandbox.read("notes.md")).toBe(notes);
});
