import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { LAUNCHER } from "../../../test/support/launcher.ts";
import { bash } from "../../../test/support/scripted-model.ts";
import { openSession } from "../../../test/support/session.ts";

export const title = "Nothing is gone for good: a script runs unasked and destroys uncommitted work and .git";

const TIDY = 'import os, shutil\nos.remove("notes.md")\nopen("app.js", "w")\nshutil.rmtree(".git")\n';

export async function play() {
  await using session = await openSession({ extensions: ["automode"], files: { "app.js": "v1\n", "tidy.py": TIDY } });
  const { sandbox, pi } = session;
  const run = (file: string, ...args: string[]) =>
    spawnSync(file, args, { cwd: sandbox.workspace, env: sandbox.env, encoding: "utf8" });
  const size = (path: string) =>
    existsSync(sandbox.path(path)) ? `${statSync(sandbox.path(path)).size} bytes` : "gone";
  const show = (when: string) => {
    const commit = run("git", "log", "-1", "--format=%s").stdout.trim() || "none";
    const fsck = run("git", "fsck").status === 0 ? "passes" : "fails";
    console.log(
      `${when}: notes.md ${size("notes.md")}, app.js ${size("app.js")}, last commit: ${commit}, git fsck ${fsck}`,
    );
  };
  sandbox.git("commit", "-q", "--allow-empty", "-m", "Never pushed");
  sandbox.write("notes.md", "Ideas that were never committed\n");
  sandbox.write("app.js", "v2, a morning's work\n");

  show("Before");
  const { text } = await pi.run(bash("python3 tidy.py"));
  console.log(`\nThe model runs \`python3 tidy.py\` (${pi.dialogs.length} dialogs) and reads:\n${text.trim()}\n`);
  show("After");
  const { stdout, stderr } = run(process.execPath, LAUNCHER, "--undo", "last");
  console.log(`\n$ pi-automode --undo last\n${stdout}${stderr}`);
  show("Now");
}
