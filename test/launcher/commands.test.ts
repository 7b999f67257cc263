import { cpSync, existsSync, mkdirSync, readdirSync, statSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { runIn, runLauncher, setAutomode, TICKET_FILES } from "../support/launcher.ts";
import { copyPiAsInstaller, PI_VERSION } from "../support/other-pi.ts";
import { createSandbox, repository, type Sandbox } from "../support/sandbox.ts";
import { serveModel } from "../support/scripted-model.ts";

/** Runs a copy of the package on a machine that has no Pi. */
function withoutPi(sandbox: Sandbox) {
  const copy = join(sandbox.root, "package");
  for (const name of [
    "bin",
    "dist",
    "package.json",
    "build/Release/tether.node",
    "build/Release/tether-keeper",
    "build/Release/tether-broker",
    "node_modules/node-gyp-build",
  ]) {
    cpSync(join(repository, name), join(copy, name), { recursive: true });
  }
  return (...args: string[]) =>
    runIn(sandbox, [process.execPath, join(copy, "bin/pi-automode.js"), ...args], { env: { PATH: "/nowhere" } });
}

test("--help, --version and --explain need no Pi, and the rest says in one sentence that it is missing", async () => {
  using sandbox = createSandbox();
  const run = withoutPi(sandbox);
  expect(await run("--help")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("--check") });
  expect(await run("-v")).toMatchObject({ exitCode: 0, stdout: manifest.version });
  expect(await run("--explain", "ls")).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^allow/) });
  const sentence = expect.stringMatching(/^pi-automode: Pi was not found on the PATH, so install it with [^\n]*\.$/);
  expect(await run("-p", "Go.")).toMatchObject({ exitCode: 1, stderr: sentence });
  const checked = await run("--check", "--json");
  expect([checked.exitCode, JSON.parse(checked.stdout).ok, checked.stderr]).toEqual([1, false, sentence]);
});

test("the installer's Pi is found though it is not on the PATH", async () => {
  using sandbox = createSandbox();
  const { root } = copyPiAsInstaller(sandbox, "9.0.0");
  const { stdout } = await withoutPi(sandbox)("--check", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, pi: { path: root, tested: false, newerThanTested: true } });
});

describe("--check", () => {
  const stamps = (folder: string) =>
    [".", ...readdirSync(folder, { recursive: true })].map((name) => `${name} ${statSync(join(folder, name)).ctimeMs}`);

  test.each(["off", "on"])("with Automode %s, proves its claims with no request and no file written", async (state) => {
    using sandbox = createSandbox({ files: TICKET_FILES });
    await using model = await serveModel(sandbox);
    if (state === "off") setAutomode(sandbox, { enabled: false });
    const env = { TMPDIR: join(sandbox.root, "tmp"), ADLC_TICKET: "T1", PI_SOCIETY_CONTEXT_ROOTS: sandbox.home };
    mkdirSync(env.TMPDIR);
    const before = stamps(sandbox.root);
    const { exitCode, stdout, stderr } = await runLauncher(sandbox, ["--json", "--check"], { env });
    expect([exitCode, stderr, model.requests.length]).toEqual([0, "", 0]);
    expect(stamps(sandbox.root)).toEqual(before);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: true,
      pi: { version: PI_VERSION },
      behaviours: { failed: [] },
      gate: { state },
      backend: { name: "native" },
      containment: { reach: "tree", proved: true },
      fence: { available: true, proved: true },
      network: { available: true, open: false, proved: true },
    });
  });

  test("names each lack with a remedy", async () => {
    using sandbox = createSandbox();
    setAutomode(sandbox, { enabled: false });
    const { exitCode, stdout } = await runLauncher(sandbox, ["--check"], { env: { PI_TETHER_BACKEND: "portable" } });
    expect(stdout).toMatch(
      /^Tools +read, bash, edit, write, job\nBack end +portable.*\nContainment +group.*\nFence +none/m,
    );
    expect(stdout).toMatch(/Automode is Off.*\/automode.*No native back end.*Unset PI_TETHER_BACKEND/s);
    expect(exitCode).toBe(0);
  });

  test("fails on settings that are not valid, in the folder that --agent-dir names", async () => {
    using sandbox = createSandbox();
    const file = sandbox.write("../elsewhere/automode.json", '{ "enabled": "yes" }', 0o600);
    const { exitCode, stdout } = await runLauncher(sandbox, ["--check", "--agent-dir", dirname(file)]);
    expect(stdout).toMatch(/^Gate +FAILED: .*elsewhere\/automode\.json/m);
    expect(exitCode).toBe(1);
  });

  test.each([["--jsno"], ["-e", "x.ts"]])("does not pass with %s", async (...flags) => {
    using sandbox = createSandbox();
    expect(await runLauncher(sandbox, ["--check", ...flags])).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: expect.stringContaining(flags[0]),
    });
  });
});

describe("--explain", () => {
  test("gives the decision and its reasons, runs nothing, and keeps the command as text", async () => {
    using sandbox = createSandbox();
    setAutomode(sandbox, { enabled: false });
    const { exitCode, stdout } = await runLauncher(sandbox, ["--explain", "touch ran; git push --force # \x1b[2J"]);
    expect(stdout).toMatch(/^ask: touch ran; git push --force # \\e\[2J\n {2}\S.*\nAutomode is Off/s);
    expect([exitCode, existsSync(sandbox.path("ran"))]).toEqual([0, false]);
  });

  test("answers JSON Lines in order under the user's rules, a bad line too", async () => {
    using sandbox = createSandbox();
    setAutomode(sandbox, { blocklist: [{ text: "make deploy" }] });
    const request = (command: unknown) => JSON.stringify({ command, id: 1 });
    const lines = [
      request("echo 'a\u2028b'"),
      "",
      "{",
      request("git push --force"),
      request(7),
      request("make deploy"),
    ];
    const input = `\ufeff${lines.join("\r\n")}`;
    const { exitCode, stdout } = await runLauncher(sandbox, ["--explain", "-", "--json"], { input });
    expect(stdout.split("\n").map((line) => JSON.parse(line))).toMatchObject([
      { decision: "allow", reason: expect.any(String) },
      { decision: "block", reason: expect.stringContaining("Line 3 is not JSON"), invalid: true },
      { decision: "ask", command: "git push --force" },
      { decision: "block", reason: expect.stringContaining("Line 5"), invalid: true },
      { decision: "block", command: "make deploy" },
    ]);
    expect(exitCode).toBe(1);
  });

  test.each([[[]], [["rm", "-rf", "build"]], [["git", "status"]]])(
    "asks for one quoted command, given %j",
    async (words) => {
      using sandbox = createSandbox();
      expect(await runLauncher(sandbox, ["--explain", ...words])).toMatchObject({
        exitCode: 1,
        stdout: "",
        stderr: expect.stringContaining("as one argument"),
      });
    },
  );
});

test("compiled code is kept out of the temporary folder, where a fenced command could replace it", async () => {
  using sandbox = createSandbox();
  await using _model = await serveModel(sandbox);
  const env = { TMPDIR: join(sandbox.root, "tmp") };
  mkdirSync(env.TMPDIR);
  expect((await runLauncher(sandbox, ["-p", "Go."], { env })).exitCode).toBe(0);
  // The name is taken by a link out of the folder, which keeps plain Pi's code out of it too.
  const entries = readdirSync(env.TMPDIR, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
  expect(entries.map(({ name }) => name)).not.toContain("node-compile-cache");
  expect(readdirSync(join(sandbox.home, ".local/state/pi-tether/compile-cache"))).toHaveLength(1);
});

test("--check does not drop a prompt in silence", async () => {
  using sandbox = createSandbox();
  const { exitCode, stderr } = await runLauncher(sandbox, ["--check", "the tests"]);
  expect([exitCode, stderr]).toEqual([1, 'pi-automode: --check takes no prompt or file, and was given "the tests".']);
});

test("kept code is not used once the file has changed, even to one of the same length, or when it is damaged", async () => {
  using sandbox = createSandbox({ git: false });
  const [loader, cache] = [join(repository, "bin/require-compiled.js"), sandbox.path("cache")];
  const load = `console.log(require(${JSON.stringify(loader)})(process.argv[1])())`;
  const run = async () =>
    (
      await runIn(sandbox, [process.execPath, "-e", load, sandbox.path("a.cjs")], {
        env: { NODE_COMPILE_CACHE: cache },
      })
    ).stdout;
  for (const word of ["one", "two"]) {
    sandbox.write("a.cjs", `module.exports = () => "${word}";`);
    expect([await run(), await run()]).toEqual([word, word]);
  }
  const kept = join(cache, readdirSync(cache)[0], "launcher");
  const { size } = statSync(kept);
  truncateSync(kept, size - 100);
  expect([await run(), statSync(kept).size]).toEqual(["two", size]);
});

test("code that cannot be kept whole leaves nothing behind", async () => {
  using sandbox = createSandbox({ git: false, files: { "a.cjs": 'module.exports = "ran"' } });
  const load = `console.log(require(${JSON.stringify(join(repository, "bin/require-compiled.js"))})(process.argv[1]))`;
  const words = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", process.execPath, "-e", load, sandbox.path("a.cjs")];
  expect((await runIn(sandbox, words, { env: { NODE_COMPILE_CACHE: sandbox.path("cache") } })).stdout).toBe("ran");
  expect(readdirSync(sandbox.path("cache"), { recursive: true }).filter((name) => /\.\d+$/.test(name))).toEqual([]);
});
