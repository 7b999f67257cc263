// Writes the declarations of the public modules into dist, with only the types that they reach.
import { globSync, rmSync } from "node:fs";
import { build } from "rolldown";
import { dts } from "rolldown-plugin-dts";
import { PUBLIC_MODULES } from "./public-modules.js";

for (const path of globSync("dist/*.d.ts")) rmSync(path);
await build({
  input: Object.fromEntries(Object.entries(PUBLIC_MODULES).map(([name, { source }]) => [name, source])),
  external: [/^node:/, /^@earendil-works\//],
  plugins: [dts({ dtsOnly: true })],
  checks: { bundlerTimings: false },
  output: { dir: "dist" },
});
