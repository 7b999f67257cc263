// Random trees and changes, and a reader of trees that shares no code with src/snapshot.
import * as fs from "node:fs";
import type { seededRandom } from "../support/random.ts";

/** Paths here are Latin-1 spellings of bytes, so that any name can be written. */
const bytes = (path: string) => Buffer.from(path, "latin1");
const NAMES = ["a", "b", "c", "d d", "caf\xe9", "new\nline", "-x*", "\xc3\xa9"];

export function treeOf(root: string, skip = /^\.git$/) {
  const tree: Record<string, string> = {};
  const visit = (folder: string) => {
    for (const name of fs.readdirSync(bytes(`${root}/${folder}`), "latin1")) {
      const path = folder + name;
      if (skip.test(path)) continue;
      const file = bytes(`${root}/${path}`);
      const stats = fs.lstatSync(file);
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) tree[path] = `link ${fs.readlinkSync(file, "latin1")}`;
      else tree[path] = stats.isFile() ? `file ${mode} ${fs.readFileSync(file, "hex")}` : `folder ${mode}`;
      if (stats.isDirectory()) visit(`${path}/`);
    }
  };
  visit("");
  return tree;
}

export function changeAtRandom(root: string, random: ReturnType<typeof seededRandom>, count: number) {
  for (let step = 0; step < count; step++) {
    const tree = treeOf(root);
    const ofType = (type: string) => Object.keys(tree).filter((path) => tree[path].startsWith(type));
    const at = (path: string) => bytes(`${root}/${path}`);
    const fresh = at(`${random.pick(["", ...ofType("folder")])}/${random.pick(NAMES)}`);
    const any = at(random.pick(Object.keys(tree)) ?? "none");
    const file = at(random.pick(ofType("file")) ?? "none");
    const content = Buffer.from(Array.from({ length: random.pick([0, 4, 4, 40]) }, () => random.below(256)));
    const clear = () => fs.rmSync(fresh, { recursive: true, force: true }) ?? fresh;
    const create = () => fs.writeFileSync(clear(), content);
    const change = random.pick([
      create,
      create,
      create,
      () => fs.mkdirSync(clear()),
      () => fs.mkdirSync(fresh),
      () => fs.symlinkSync(bytes(random.pick(NAMES)), clear()),
      () => fs.writeFileSync(file, content),
      () => fs.appendFileSync(file, content),
      () => fs.chmodSync(file, random.pick([0o600, 0o755, 0o644])),
      () => fs.chmodSync(at(random.pick(ofType("folder")) ?? "none"), random.pick([0o700, 0o775])),
      () => fs.linkSync(file, fresh),
      () => fs.renameSync(any, fresh),
      () => fs.rmSync(any, { recursive: true }),
    ]);
    try {
      change();
    } catch (error) {
      // Many random changes make no sense, such as moving a folder into itself.
      if (!error.code) throw error;
    }
  }
}
