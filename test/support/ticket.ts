import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

export const TICKET = {
  id: "T1",
  title: "Add numbers",
  scope: ["src/**"],
  rails: ["test/**"],
  body: "Make add() add.",
};

/** A small project whose active ticket freezes test/. */
export const projectFiles = (ticket: object = {}, others: object[] = []) => ({
  ".gitignore": "__pycache__/\ndist/\n.adlc/current-ticket.json\n",
  ".adlc/tickets.json": JSON.stringify({ tickets: [{ ...TICKET, ...ticket }, ...others] }),
  ".adlc/current-ticket.json": JSON.stringify({ id: TICKET.id }),
  "src/add.js": "export const add = (a, b) => a + b;\n",
  "test/a.js": "frozen test\n",
  "test/data/image.bin": Buffer.from([0, 255, 254, 10, 128, 0]),
  "README.md": "A project\n",
});

/** Every path beneath a folder, with its mode and its bytes or target. */
export function describeTree(folder: string, prefix = ""): Record<string, string> {
  const tree = {};
  for (const name of readdirSync(folder).filter((name) => name !== ".git")) {
    const path = join(folder, name);
    const stats = lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isDirectory()) Object.assign(tree, { [prefix + name]: mode }, describeTree(path, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) tree[prefix + name] = `-> ${readlinkSync(path)}`;
    else tree[prefix + name] = `${mode} ${createHash("sha1").update(readFileSync(path)).digest("hex")}`;
  }
  return tree;
}

export const keptFolderIn = (text: string) => /is kept in (\S+):/.exec(text)?.[1] as string;
