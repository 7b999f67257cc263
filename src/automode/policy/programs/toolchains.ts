import { Arguments } from "../../../shell/arguments.ts";
import { isKnown } from "../../../shell/holes.ts";
import { pathsOf } from "../../../shell/paths.ts";
import { PACKAGE_MANAGER_OPTIONS } from "../../../shell/programs/runners.ts";
import { isAmong } from "../../../shell/tables.ts";
import { ask, named } from "../hearing.ts";
import { judgeAccess } from "../paths.ts";
import { ANY, always, DOES, either, type Family, isRehearsal, type Judge, mentions, rows, starts } from "./table.ts";
import { harmOfTask } from "./tasks.ts";

/** A runner whose operands are the names of tasks. With `verbs`, only the one operand after such a verb is. */
const tasks =
  (valued: string, verbs?: string): Judge =>
  (invocation) => {
    const args = new Arguments(invocation.argv.slice(1), valued);
    if (isRehearsal(args) || args.has("-n --just-print --list")) return undefined;
    const operands = args.operands.filter((operand) => !operand.includes("="));
    const start = operands[0] === "workspace" ? 2 : Number(isAmong(operands[0], verbs ?? ""));
    const names =
      verbs === undefined ? operands.filter((operand) => !operand.includes("/")) : operands.slice(start, start + 1);
    const harm = names.map(harmOfTask).find(Boolean);
    return harm && ask(harm, `By its name, ${named(invocation)} ${DOES[harm]}.`);
  };

/** A tool that writes to the places that `select` picks out of its arguments. */
const writes =
  (valued: string, select: (args: Arguments) => readonly string[]): Judge =>
  ({ argv, cwd }, { reading, context }) =>
    select(new Arguments(argv.slice(1), valued))
      .flatMap((word) => pathsOf(reading, cwd, word))
      .filter((path) => isKnown(path) && !path.startsWith("/dev/"))
      .map((path) => judgeAccess({ action: "create", path, recursive: false }, context.places))
      .find(Boolean);

const writesTo = (options: string): Judge => writes(options, (args) => args.values(options));

const FOLDER = "-C --prefix --dir --cwd --directory";
const changesFolder = writes(FOLDER, (args) =>
  isAmong(args.operands[0], "install i ci add remove uninstall update clean") ? [args.value(FOLDER) ?? "."] : [],
);

const formats = (flags?: string): Judge =>
  writes("--config -c --ignore-path", (args) =>
    (flags ? args.has(flags) : !args.has("--check --diff")) ? args.operands : [],
  );

const FROM_URL = /^(?:(?:run|x|dlx|exec) )?(?:https?:|git\+|github:|gist:)/;

export const toolchains: Family = {
  "npm pnpm yarn bun": either(
    rows(
      PACKAGE_MANAGER_OPTIONS,
      [
        starts(
          "(?:npm |workspace \\S+ )?(?:publish|unpublish|deprecate|(?:dist-tags?|tag|owner) (?:add|rm|remove|set)|access (?:set|grant|revoke|public))",
        ),
        "publish",
      ],
      [starts("(?:npm )?(?:login|logout|adduser|token)|(?:config )?get \\S*(?:_auth|[tT]oken|password)\\S*"), "secret"],
      [starts("install|i|add|remove|rm|uninstall|un|update|up|upgrade|link"), "outside-workspace", "-g --global"],
      [starts("global (?:add|remove|upgrade)|(?:config|c) (?:set|delete|edit)|link$"), "outside-workspace"],
      [FROM_URL, "run-download"],
    ),
    tasks(PACKAGE_MANAGER_OPTIONS, "run run-script"),
    changesFolder,
  ),
  "npx bunx pnpx uvx": rows("", [FROM_URL, "run-download"]),
  deno: either(
    rows("", [FROM_URL, "run-download"], [starts("install"), "outside-workspace", "-g --global"]),
    tasks("", "task"),
  ),
  "make gmake just task rake mage invoke inv fab gulp grunt nx turbo mix rails sbt ant lein": either(
    rows(
      "-C -f -j",
      [starts("hex\\.publish"), "publish"],
      [starts("credentials:show"), "secret"],
      [starts("(?:test|spec|compile|generate|g) .*"), undefined],
    ),
    tasks("-C -f -I -o -W --file --directory --filter"),
    writes("", ({ operands }) =>
      operands.includes("install")
        ? operands.flatMap((operand) => /^(?:PREFIX|DESTDIR)=(.+)/i.exec(operand)?.[1] ?? []).slice(-1)
        : [],
    ),
    changesFolder,
  ),
  "gradle gradlew": tasks("-p -x -b --tests --project-dir"),
  "mvn mvnw": rows("-pl -f -P -D -s", [
    mentions("deploy(?::\\S+)?|release:(?:perform|prepare)|jib:build|flyway:clean"),
    "publish",
  ]),
  "mise composer": either(
    rows("", [starts("global|self-update"), "outside-workspace"], [starts("use"), "outside-workspace", "-g --global"]),
    tasks("", "run run-script r"),
  ),
  cargo: rows(
    "-p -Z --package --manifest-path",
    [starts("publish|yank|owner|release"), "publish"],
    [starts("login|logout"), "secret"],
    [starts("install"), undefined, "--list --root"],
    [starts("install|uninstall"), "outside-workspace"],
  ),
  rustup: rows("", [starts("self|default \\S+|toolchain (?:uninstall|remove)"), "outside-workspace"]),
  go: either(rows("", [starts("env"), "outside-workspace", "-w -u"]), writesTo("-o")),
  pip: either(
    rows(
      "",
      [starts("install|uninstall"), "outside-workspace", "--user --break-system-packages"],
      [starts("config (?:set|unset)"), "outside-workspace"],
    ),
    writesTo("-t --target --prefix"),
  ),
  "uv poetry pdm hatch flit rye maturin pipx": rows(
    "--directory --project",
    [starts("publish|upload"), "publish"],
    [starts("tool (?:install|uninstall)|self (?:update|add)|ensurepath"), "outside-workspace"],
    [starts("pip"), "outside-workspace", "--system"],
    [FROM_URL, "run-download"],
  ),
  "twine anaconda": rows("", [starts("upload|register"), "publish"]),
  "conda mamba micromamba": rows(
    "-n",
    [starts("env remove|init"), "outside-workspace"],
    [starts("remove"), "outside-workspace", "--all"],
  ),
  gem: rows(
    "",
    [starts("push|yank|owner"), "publish"],
    [starts("signin"), "secret"],
    [starts("uninstall"), "outside-workspace"],
  ),
  "dotnet nuget": rows(
    "",
    [starts("(?:nuget )?(?:push|delete)"), "publish"],
    [starts("ef database drop"), "destroy-service"],
    [starts("tool"), "outside-workspace", "-g --global"],
  ),
  "dart flutter pod cabal stack swift conan luarocks gleam": rows("", [
    starts("(?:pub |package-registry )?publish|trunk (?:push|delete)|upload"),
    "publish",
  ]),
  "lerna changeset changesets vsce ovsx jsr rush expo eas clasp buf mkdocs mike docusaurus hugo web-ext oras ko": rows(
    "",
    [starts("publish|unpublish|push|submit|deploy|gh-deploy|sign"), "publish"],
  ),
  "semantic-release release-it np gh-pages surge cap fastlane": always("publish"),
  goreleaser: rows("", [ANY, undefined, "--snapshot"], [starts("release|publish|$"), "publish"]),
  "pre-commit lefthook": rows("", [starts("install|uninstall"), "git-config"]),
  husky: (invocation, hearing) =>
    invocation.parent?.program === "npm" ? undefined : always("git-config")(invocation, hearing),
  "gcc g++ cc c++ clang clang++ rustc javac pandoc esbuild tsc": writesTo("-o --outfile --outdir --outDir --out-dir"),
  "prettier gofmt goimports gofumpt shfmt eslint biome ruff": formats("-w --write --fix"),
  "black isort rustfmt": formats(),
};
