// The licences of other people's code that the package holds.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const RULE = "=".repeat(80);

/** The heading and the licence of the npm package in a folder. */
export function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file, so it cannot be shipped.`);
  return [`${name} ${version}`, files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n")];
}

export function formatNotices(notices) {
  const parts = notices.map(([heading, text]) => `${RULE}\n${heading}\n${RULE}\n\n${text.trim()}\n`);
  return ["The files in this folder hold code from these projects.\n", ...parts].join("\n");
}
