// Bundles src into dist. Pi's loader shares a JavaScript module between extensions and keeps it
// through /reload, and a bundled zod loads several times faster than an installed one.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";
import { RARE_LIBRARIES } from "./libraries.js";
import { formatNotices, noticeOf } from "./notices.js";
import { PUBLIC_MODULES } from "./public-modules.js";

const root = dirname(import.meta.dirname);
const dist = join(root, "dist");

const common = {
  absWorkingDir: root,
  outdir: "dist",
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  target: "node26",
  external: ["@earendil-works/*"],
  minify: true,
  lineLimit: 200,
  metafile: true,
  write: false,
  logLevel: "warning",
};

// One CommonJS file spares a program dozens of chunks, and the parts of Node's own modules that only an
// `import` loads. What the source imports late is still evaluated on first use.
const commonJs = {
  ...common,
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: { "import.meta.url": "__filename" },
};

const rareLibrariesApart = {
  name: "rare libraries apart",
  setup({ onResolve, onLoad }) {
    const filter = new RegExp(`^(${Object.keys(RARE_LIBRARIES).join("|")})$`);
    onResolve({ filter }, ({ path }) => ({ path: `./${RARE_LIBRARIES[path]}.cjs`, namespace: "rare" }));
    // Imported straight from `src`, the whole of the file's exports would be taken for its default export.
    onLoad({ filter: /./, namespace: "rare" }, ({ path }) => ({
      contents: `export * from "${path}"; export { default } from "${path}";`,
    }));
    onResolve({ filter: /./, namespace: "rare" }, ({ path }) => ({ path, external: true }));
  },
};

/** A real `import()` starts Node's ES module loader, which is slow, and which code from the launcher's cache lacks. */
const builtinsByRequire = {
  name: "builtins by require",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "dynamic-import" ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({ contents: `module.exports = require("${path}");` }));
  },
};

/** The file that a program imports. It takes its exports from a bundle, so that no code is shipped once more for it. */
async function publicModule([name, { source, from }]) {
  const { metafile } = await build({ ...common, bundle: false, external: [], format: "esm", entryPoints: [source] });
  const [{ exports }] = Object.values(metafile.outputs);
  const contents = `import { createRequire } from "node:module";

const { requireBundle } = createRequire(import.meta.url)("../bin/start-up.js");
const bundled = ${from};
// The bundle is minified.
for (const [name, exported] of Object.entries(bundled)) Object.defineProperty(exported, "name", { value: name });

export const { ${exports.join(", ")} } = bundled;
`;
  return { path: join(dist, `${name}.js`), contents };
}

/** The folder of each package that has code in a bundle. */
function bundledPackages(builds) {
  const inputs = builds.flatMap(({ metafile }) =>
    Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  return [...new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))].sort();
}

const builds = await Promise.all([
  build({
    ...commonJs,
    entryPoints: {
      extensions: "scripts/bundle-entry.js",
      "adlc-cli": "src/adlc/cli/main.ts",
      supervisor: "src/index.ts",
    },
    plugins: [rareLibrariesApart, builtinsByRequire],
  }),
  build({ ...commonJs, entryPoints: Object.entries(RARE_LIBRARIES).map(([library, out]) => ({ in: library, out })) }),
  // A reviewer's Pi loads this one by its path.
  build({ ...common, format: "esm", entryPoints: ["src/adlc/review/model/read-guard.ts"] }),
]);

const notices = bundledPackages(builds).map((folder) => noticeOf(join(root, folder)));
const files = [
  ...builds.flatMap(({ outputFiles }) => outputFiles),
  ...(await Promise.all(Object.entries(PUBLIC_MODULES).map(publicModule))),
  { path: join(dist, "NOTICES.txt"), contents: formatNotices(notices) },
];

mkdirSync(dist, { recursive: true });
for (const { path, contents } of files) writeFileSync(path, contents);
const written = new Set(files.map(({ path }) => basename(path)));
for (const name of readdirSync(dist)) {
  if (!written.has(name) && !name.endsWith(".d.ts")) rmSync(join(dist, name), { recursive: true });
}
