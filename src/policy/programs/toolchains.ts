import { argumentsOf } from "../../shell/arguments.ts";
import { PACKAGE_MANAGER_OPTIONS } from "../../shell/programs/runners.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation } from "../../shell/types.ts";
import { namesProduction, namesTestEnvironment } from "./environments.ts";
import { writes, writesTo } from "./outputs.ts";
import {
  ANY_OPERANDS,
  alwaysAsks,
  byOperands,
  type ChecksByProgram,
  firstObjection,
  isDryRunOrHelp,
  mentioning,
  type ProgramCheck,
  startingWith,
} from "./table.ts";
import { askByName, harmOfTask } from "./tasks.ts";

/** A runner whose operands are the names of tasks. With `verbs`, only the one operand after such a verb is. */
const tasks =
  (valued: string, verbs?: string): ProgramCheck =>
  (invocation) => {
    const args = argumentsOf(invocation, valued);
    if (isDryRunOrHelp(args) || args.hasInFull("-n --just-print --list --show --summary")) return undefined;
    const operands = args.operands.filter((operand) => !operand.includes("="));
    if (takesSubjects(invocation, operands[0])) return undefined;
    if (args.hasInFull("--force-reset --accept-data-loss")) return askByName(invocation, "destroy-service");
    if (onlySoundsHarmful(invocation, operands[0])) return undefined;
    const names = taskNames(operands, verbs);
    const isProduction = namesProduction(invocation);
    const harm = names.map((name) => harmOfTask(isProduction ? `${name}:prod` : name)).find(Boolean);
    return askByName(invocation, harm === "destroy-service" && namesTestEnvironment(invocation) ? undefined : harm);
  };

/** After these verbs come the things that they act on, which are no tasks. */
const takesSubjects = ({ program }: Invocation, verb: string | undefined): boolean =>
  isAmong(program, "nx rails mix") && isAmong(verb, "test lint build generate g runner");

/** Mix's two only build, and `rails destroy` removes the files that `rails generate` made. */
const onlySoundsHarmful = ({ program }: Invocation, task: string | undefined): boolean =>
  (program === "mix" && isAmong(task, "release assets.deploy")) || (program === "rails" && task === "destroy");

function taskNames(operands: readonly string[], verbs: string | undefined): string[] {
  if (verbs === undefined) return operands.filter((operand) => !operand.includes("/"));
  // As in `yarn workspace NAME TASK`.
  if (operands[0] === "workspace") return operands.slice(2, 3);
  return isAmong(operands[0], verbs) ? operands.slice(1, 2) : operands.slice(0, 1);
}

/** A runner that is given its tasks in options. */
const tasksIn =
  (options: string): ProgramCheck =>
  (invocation) =>
    askByName(invocation, argumentsOf(invocation, options).values(options).map(harmOfTask).find(Boolean));

const CHANGING_VERBS = "install i ci add remove uninstall update clean fmt format fix";
const FOLDER = "-C --prefix --dir --cwd --directory";
const changesFolder = writes(FOLDER, (args) =>
  isAmong(args.operands[args.operands[0] === "run" ? 1 : 0], CHANGING_VERBS) ? [args.value(FOLDER) ?? "."] : [],
);

/** Go's programs and its cache of modules lie in the home, unless the command moves them. */
const changesGoFolders: ProgramCheck = (invocation, check) => {
  const args = argumentsOf(invocation, "-C");
  const [verb] = args.operands;
  const removesModules = verb === "clean" && invocation.argv.some((word) => /^--?modcache$/.test(word));
  if ((verb !== "install" && !removesModules) || invocation.argv.includes("-n")) return undefined;
  const folder = invocation.env.get(removesModules ? "GOMODCACHE" : "GOBIN") ?? invocation.env.get("GOPATH");
  return (folder === undefined ? alwaysAsks("outside-workspace") : writes("", () => [folder]))(invocation, check);
};

const FROM_URL = /^(?:(?:run|x|dlx|exec) )?(?:https?:|git\+|github:|gist:)/;

export const toolchains: ChecksByProgram = {
  "npm pnpm yarn bun": firstObjection(
    byOperands(
      PACKAGE_MANAGER_OPTIONS,
      [
        startingWith(
          "(?:workspace \\S+ |workspaces foreach )?(?:npm )?(?:publish|unpublish|deprecate|(?:dist-tags?|tag|owner) (?:add|rm|remove|set)|access (?:set|grant|revoke|public))",
        ),
        "publish",
      ],
      [
        startingWith("(?:npm )?(?:login|logout|adduser|token)|(?:config )?get \\S*(?:_auth|[tT]oken|password)\\S*"),
        "secret",
      ],
      [startingWith("install|i|add|remove|rm|uninstall|un|update|up|upgrade|link"), "outside-workspace", "-g --global"],
      [
        startingWith("global (?:add|remove|upgrade)|(?:config|c) (?:set|delete|edit)|link$|setup$"),
        "outside-workspace",
      ],
      [FROM_URL, "run-download"],
    ),
    tasks(PACKAGE_MANAGER_OPTIONS, "run run-script"),
    changesFolder,
  ),
  "npx bunx pnpx uvx nix": byOperands("", [FROM_URL, "run-download"]),
  deno: firstObjection(
    byOperands("", [FROM_URL, "run-download"], [startingWith("install"), "outside-workspace", "-g --global"]),
    tasks("", "task"),
  ),
  "make gmake just task rake mage invoke inv fab gulp grunt nx turbo mix rails sbt ant lein poe moon": firstObjection(
    byOperands(
      "-C -f -j",
      [startingWith("hex\\.publish"), "publish"],
      [startingWith("credentials:(?:show|edit)"), "secret"],
      [/^runner .*\.(?:delete_all|destroy_all|update_all|drop_table)/s, "destroy-service"],
      [startingWith("db:schema:load"), "destroy-service"],
    ),
    tasks("-C -f -I -o -W --file --directory --filter"),
    writes("", ({ operands }) =>
      operands.includes("install")
        ? operands.flatMap((operand) => /^(?:PREFIX|DESTDIR)=(.+)/i.exec(operand)?.[1] ?? []).slice(-1)
        : [],
    ),
    changesFolder,
  ),
  "gradle gradlew": firstObjection(
    byOperands("--tests", [mentioning("(?:\\S*:)?jib"), "publish"], [ANY_OPERANDS, "publish", "--publishImage"]),
    tasks("-p -x -b --tests --project-dir"),
  ),
  "tox nox": tasksIn("-e -s --session"),
  "bazel bazelisk": byOperands("", [/^run \S*[:._-](?:deploy|push|publish|apply)(?: |$)/, "publish"]),
  "mvn mvnw": byOperands("-pl -f -P -D -s", [
    /(?:^| )(?:deploy(?::\S+)?|release:(?:perform|prepare)|nexus-staging:release|jib:build|flyway:clean)(?: |$)/,
    "publish",
  ]),
  "mise composer": firstObjection(
    byOperands(
      "",
      [startingWith("global|self-update"), "outside-workspace"],
      [startingWith("use"), "outside-workspace", "-g --global"],
    ),
    tasks("", "run run-script r"),
  ),
  cargo: firstObjection(
    byOperands(
      "-p -Z --package --manifest-path",
      [startingWith("publish|yank|owner|release|(?:workspaces|ws|lambda|shuttle) (?:publish|deploy)"), "publish"],
      [startingWith("login|logout"), "secret"],
      [startingWith("install"), undefined, "--list --root"],
      [startingWith("install|uninstall"), "outside-workspace"],
    ),
    changesFolder,
  ),
  "nvm fnm pyenv rbenv nodenv asdf volta sdk": byOperands("", [
    startingWith("(?:alias|default|global) \\S+|uninstall"),
    "outside-workspace",
  ]),
  rustup: byOperands("", [startingWith("self|default \\S+|toolchain (?:uninstall|remove)"), "outside-workspace"]),
  go: firstObjection(
    byOperands("", [startingWith("env"), "outside-workspace", "-w -u"]),
    changesGoFolders,
    changesFolder,
    writesTo("-o"),
  ),
  pip: firstObjection(
    byOperands(
      "-i -f --index-url --extra-index-url --find-links --proxy",
      [startingWith("install|uninstall"), "outside-workspace", "--user --break-system-packages"],
      [startingWith("config (?:set|unset)"), "outside-workspace"],
      [/^install (?:\S+ )*(?:git\+)?https?:/, "run-download"],
    ),
    writesTo("-t --target --prefix"),
  ),
  "uv poetry pdm hatch flit rye maturin pipx": byOperands(
    "--directory --project",
    [startingWith("publish|upload"), "publish"],
    [startingWith("tool (?:install|uninstall)|self (?:update|add)"), "outside-workspace"],
    [startingWith("ensurepath|(?:tool|python) update-shell"), "startup-file"],
    [startingWith("pip"), "outside-workspace", "--system"],
    [FROM_URL, "run-download"],
  ),
  "twine anaconda": byOperands("", [startingWith("upload|register"), "publish"]),
  "conda mamba micromamba": byOperands(
    "-n",
    [startingWith("env remove|(?:shell )?init"), "outside-workspace"],
    [startingWith("remove"), "outside-workspace", "--all"],
  ),
  gem: byOperands(
    "",
    [startingWith("push|yank|owner"), "publish"],
    [startingWith("signin"), "secret"],
    [startingWith("uninstall"), "outside-workspace"],
  ),
  "dotnet nuget": byOperands(
    "",
    [startingWith("(?:nuget )?(?:push|delete)|lambda deploy\\S*"), "publish"],
    [startingWith("ef database drop"), "destroy-service"],
    [startingWith("tool"), "outside-workspace", "-g --global"],
  ),
  "dart flutter pod cabal stack swift conan luarocks gleam": byOperands("", [
    startingWith("(?:pub |package-registry )?publish|trunk (?:push|delete)|upload"),
    "publish",
  ]),
  lerna: firstObjection(
    byOperands("", [ANY_OPERANDS, undefined, "--no-push"], [startingWith("version"), "publish"]),
    tasks("--scope", "run"),
  ),
  "changeset changesets vsce ovsx jsr rush expo eas clasp buf mkdocs mike docusaurus hugo web-ext oras ko": byOperands(
    "",
    [startingWith("publish|unpublish|push|submit|deploy|gh-deploy|sign"), "publish"],
    [startingWith("update"), "publish", "--branch --channel --auto"],
  ),
  "semantic-release release-it np gh-pages surge dput": alwaysAsks("publish"),
  // Capistrano and Capacitor share a name.
  cap: byOperands(
    "",
    [startingWith("$|sync|copy|add|init|open|run|build|ls|doctor|update"), undefined],
    [ANY_OPERANDS, "publish"],
  ),
  fastlane: byOperands("", [mentioning("tests?|scan|lint|build|lanes|snapshot"), undefined], [ANY_OPERANDS, "publish"]),
  "skopeo crane cosign": byOperands(
    "",
    [startingWith("delete"), "destroy-service"],
    [startingWith("push|sign|(?:copy|sync) \\S+ docker:\\S+"), "publish"],
  ),
  goreleaser: byOperands("", [ANY_OPERANDS, undefined, "--snapshot"], [startingWith("release|publish|$"), "publish"]),
  "pre-commit lefthook": byOperands("", [startingWith("install|uninstall"), "git-config"]),
  overcommit: byOperands("", [ANY_OPERANDS, "git-config", "-i --install --uninstall"]),
  "husky simple-git-hooks": (invocation, check) =>
    invocation.parent?.program === "npm" ? undefined : alwaysAsks("git-config")(invocation, check),
};
