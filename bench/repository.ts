import { execFileSync } from "node:child_process";
import { createSandbox } from "../test/support/sandbox.ts";

export const nameOf = (index: number) => `src/${Math.floor(index / 2500)}/${Math.floor(index / 100)}/file${index}.ts`;

/** Packed, as a clone is. */
export function createRepository(files: number, others: Record<string, string> = {}) {
  const box = createSandbox({ files: { ".gitignore": "node_modules/\n*.log\n", ...others } });
  let input = "commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\nfrom refs/heads/main^0\n";
  for (let index = 0; index < files; index++) {
    const text = `export const value = ${index};\n`.repeat(20);
    input += `M 644 inline ${nameOf(index)}\ndata ${text.length}\n${text}\n`;
  }
  execFileSync("git", ["fast-import", "--quiet"], { cwd: box.workspace, env: box.env, input });
  box.git("reset", "-q", "--hard");
  return box;
}
