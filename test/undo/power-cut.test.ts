// What a power cut leaves of files that were not flushed: nothing, their start, or their length filled with zeros.
import { hash, randomBytes } from "node:crypto";
import fs from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listPoints } from "../../src/snapshot/journal.ts";
import { OBJECTS, POINTS, POOL, RUNNING, storeFolder, TREE } from "../../src/snapshot/layout.ts";
import { Undo } from "../../src/undo/undo.ts";
import { FORMATS, openWorkspace } from "./workspace.ts";

/** Each spares the first `flushed` bytes. */
const DAMAGES: Record<string, (file: string, flushed: number, size: number) => void> = {
  missing: (file, flushed) => fs.truncateSync(file, flushed),
  "cut short": (file, flushed, size) => fs.truncateSync(file, Math.floor((flushed + size) / 2)),
  zeros(file, flushed, size) {
    fs.truncateSync(file, flushed);
    fs.truncateSync(file, size);
  },
};

/** A loss that reached the disk, and then a later command of which `damage` spoils what it likes. */
async function afterFlushedLoss() {
  const workspace = await openWorkspace(FORMATS[0], { setUp: "echo early >early" });
  await workspace.run("rm early");
  const [earlier] = listPoints(workspace.box.workspace);
  const { folder } = earlier.archive;
  const filesAt = (name: string) =>
    name === OBJECTS
      ? fs.readdirSync(join(folder, name)).map((object) => join(folder, name, object))
      : [join(folder, name)];
  const flushed = new Map([OBJECTS, POINTS, TREE].flatMap(filesAt).map((file) => [file, fs.statSync(file).size]));
  const damage = (name: string, how: string) => {
    workspace.quit();
    for (const file of filesAt(name)) {
      fs.chmodSync(file, 0o600);
      DAMAGES[how](file, flushed.get(file) ?? 0, fs.statSync(file).size);
    }
  };
  return { ...workspace, earlier: earlier.id, folder, damage };
}

/** Dates all that the store shares to before the machine started. */
function reboot() {
  const beforeBoot = new Date(Date.now() - uptime() * 1000 - 60_000);
  const pool = join(storeFolder(), POOL);
  for (const name of fs.readdirSync(pool)) fs.utimesSync(join(pool, name), beforeBoot, beforeBoot);
}

async function removeInNextSession(box, path: string) {
  const next = await Undo.open({ workspace: box.workspace, home: box.home });
  onTestFinished(() => next.close());
  const saved = await next.begin({ tool: "bash", subject: "./next", decision: { unread: true, destroys: [] } });
  fs.rmSync(box.path(path));
  await next.finish(saved, false);
}

const RESTORED = { code: 0, output: expect.stringContaining("Restored") };
const CASES = [OBJECTS, POINTS, TREE].flatMap((name) => Object.keys(DAMAGES).map((how) => [name, how]));

test.for(CASES)(
  "with the newest of %s %s, earlier points stand and nothing comes back in part",
  async ([name, how]) => {
    const { box, run, shell, earlier, damage } = await afterFlushedLoss();
    const late = { small: "late ".repeat(100), large: randomBytes(200_000).toString("hex") };
    for (const [path, text] of Object.entries(late)) box.write(path, text);
    await run("rm small large");
    const [latest] = listPoints(box.workspace);
    damage(name, how);

    expect((await shell()).output).toContain(earlier);
    const { code, output } = await shell(latest.id);
    expect([code, Object.keys(late).filter((path) => fs.existsSync(box.path(path)))], output).toEqual([1, []]);
    expect(await shell(earlier)).toMatchObject(RESTORED);
    expect(fs.readFileSync(box.path("early"), "utf8")).toBe("early\n");

    await removeInNextSession(box, "early");
    expect(await shell("last")).toMatchObject(RESTORED);
    expect(fs.readFileSync(box.path("early"), "utf8")).toBe("early\n");
  },
);

test.for(Object.keys(DAMAGES))("a running command whose tree is %s does not hide the last loss", async (how) => {
  const { box, run, shell, folder, damage } = await afterFlushedLoss();
  box.write("late", "late");
  const { before } = await run("true");
  fs.writeFileSync(join(folder, RUNNING), before);
  damage(TREE, how);
  expect(await shell("last")).toMatchObject(RESTORED);
  expect(fs.readFileSync(box.path("early"), "utf8")).toBe("early\n");
});

test.for(Object.keys(DAMAGES))("a loss comes back though the log of its command's end is %s", async (how) => {
  const { box, run, shell, folder } = await afterFlushedLoss();
  box.write("late", "late");
  await run("rm late");
  const [{ treeBytes, endBytes }] = listPoints(box.workspace);
  DAMAGES[how](join(folder, TREE), treeBytes, endBytes);
  expect(await shell("last")).toMatchObject(RESTORED);
  expect(fs.readFileSync(box.path("late"), "utf8")).toBe("late");
});

// The tests share one pool, so each needs content of its own.
const largeText = () => randomBytes(200_000).toString("hex");
const firstVersion = largeText();

test.for([
  ["a small file", ["a small file"]],
  ["a large file", [largeText()]],
  ["a large file that was saved in parts", [firstVersion, `${firstVersion} and more`]],
])("%s is saved anew when a power cut has left zeros in its copy", async ([, versions]) => {
  const { box, run, shell, damage } = await afterFlushedLoss();
  for (const text of versions) {
    box.write("late", text);
    await run("true");
  }
  damage(OBJECTS, "zeros");
  reboot();
  await removeInNextSession(box, "late");
  expect(await shell("last")).toMatchObject(RESTORED);
  expect(fs.readFileSync(box.path("late"), "utf8") === versions.at(-1)).toBe(true);
});

test("a whole copy is still shared after a reboot", async () => {
  const { box, run, quit, folder } = await afterFlushedLoss();
  const large = largeText();
  box.write("late", large);
  await run("true");
  quit();
  reboot();
  await removeInNextSession(box, "late");
  const [{ archive }] = listPoints(box.workspace);
  const [earlierCopy, laterCopy] = [folder, archive.folder].map((each) =>
    fs.statSync(join(each, OBJECTS, hash("sha1", `blob ${large.length}\0${large}`))),
  );
  expect(archive.folder).not.toBe(folder);
  expect(laterCopy.ino).toBe(earlierCopy.ino);
});
