// Every route in docs/install.md, outside the checkout. These use the npm registry.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { runIn } from "../support/launcher.ts";
import { PI } from "../support/pi.ts";
import { createSandbox, repository, type Sandbox } from "../support/sandbox.ts";
import { bash, serveModel } from "../support/scripted-model.ts";
import { doMainJob, PROJECT_FILES, prompt, recoverFromHandoff, useRareLibraries } from "./main-job.ts";
import { barePath, copySources, must, NPM_ENV, serveRepository } from "./support.ts";

const PI_PACKAGE = "@earendil-works/pi-coding-agent";
const NOBODY = 65534;
const timeout = 600_000;
const pi = [process.execPath, PI];
const sources = createSandbox();
const tarball = sources.path(`${manifest.name}-${manifest.version}.tgz`);
/** npm 12 refuses git dependencies and runs no dependency's script, unless it is told to. */
const npm12 = join(sources.root, "npm12/node_modules/npm/bin/npm-cli.js");
const npmForm = `npm:pi-tether@file:${tarball}`;

beforeAll(async () => {
  copySources(sources);
  await must(sources, ["npm", "pack"]);
  await must(sources, ["npm", "install", "--prefix", join(sources.root, "npm12"), "npm@12"]);
}, timeout);
afterAll(() => sources[Symbol.dispose]());

/** A project, and a model. The checkout's own programs are off the PATH, and without `compiler` nearly all are. */
async function newUser({ compiler = false, root = undefined, node = process.execPath, npm = undefined } = {}) {
  const owned = new AsyncDisposableStack();
  const sandbox = owned.use(createSandbox({ files: PROJECT_FILES, root }));
  const system = process.env.PATH.split(":").filter((folder) => !folder.includes("node_modules"));
  sandbox.env.PATH = [barePath(join(sandbox.root, "bin"), node, npm), ...(compiler ? system : [])].join(":");
  return Object.assign(owned, { sandbox, model: owned.use(await serveModel(sandbox)) });
}

/** Copies Node only if it is out of reach, since some builds of it need the libraries beside them. */
function nodeForAnotherUser(folder: string) {
  const isInReach =
    process.getuid() !== 0 || spawnSync(process.execPath, ["-v"], { uid: NOBODY, gid: NOBODY }).status === 0;
  if (isInReach) return process.execPath;
  copyFileSync(process.execPath, join(folder, "node"));
  return join(folder, "node");
}

/** Installs into a folder beside the project, and returns where the package is. */
async function npmInstall(sandbox: Sandbox, ...args: string[]) {
  const cwd = join(sandbox.write("../consumer/package.json", '{ "type": "module" }'), "..");
  const output = await must(sandbox, ["npm", "install", ...args], { cwd });
  return { cwd, output, installed: join(cwd, "node_modules/pi-tether") };
}

/** The tarball as a machine sees it that no prebuild fits. */
async function packWithoutPrebuilds(sandbox: Sandbox) {
  await must(sources, ["tar", "-xf", tarball, "-C", sandbox.root]);
  rmSync(join(sandbox.root, "package/prebuilds"), { recursive: true });
  await must(sources, ["tar", "-czf", "bare.tgz", "package"], { cwd: sandbox.root });
  return join(sandbox.root, "bare.tgz");
}

async function expectLibraryWithTypes(sandbox: Sandbox, cwd: string) {
  const use = `
    import { run } from "pi-tether";
    import { createAutomodeExtension, GateVerificationError } from "pi-tether/automode";
    import { launch } from "pi-tether/launcher";
    const result = await run("sh", ["-c", "echo hello"]);
    // @ts-expect-error The types are real ones.
    const wrong: number = result.stdout;
    // @ts-expect-error So are these.
    createAutomodeExtension({ workspace: 1 });
    console.log(result.containment, wrong, new GateVerificationError("").name, launch.name);`;
  const file = sandbox.write(join(cwd, "use.ts"), use);
  const types = ["--types", "node", "--typeRoots", join(repository, "node_modules/@types"), "--skipLibCheck"];
  const tsc = [join(repository, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext"];
  await must(sandbox, [...tsc, ...types, file], { cwd });
  expect(await must(sandbox, ["node", file], { cwd })).toBe("tree hello\n GateVerificationError launch");
}

test("the tarball is small, and holds its licences but no source", async () => {
  const files = (await must(sources, ["tar", "-tzf", tarball])).split("\n").map((path) => path.replace("package/", ""));
  expect(files.length).toBeLessThan(160);
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "dist/NOTICES.txt"]));
  expect(files.filter((path) => /^src\/.*\.ts$/.test(path))).toEqual([]);
});

describe("npm", { timeout }, () => {
  test("the tarball needs no compiler and no script, and brings neither a Pi nor what it bundles", async () => {
    await using user = await newUser();
    const { sandbox, model } = user;
    const { cwd, installed } = await npmInstall(sandbox, "--ignore-scripts", tarball);
    for (const name of ["tether-keeper", "tether-broker"]) {
      expect(statSync(join(installed, `prebuilds/linux-${process.arch}`, name)).mode & 0o111).toBe(0o111);
    }
    const packages = readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith("."));
    expect(packages).toEqual(["node-addon-api", "node-gyp-build", "pi-tether"]);
    await useRareLibraries(sandbox, installed);
    await expectLibraryWithTypes(sandbox, cwd);
    await doMainJob(sandbox, model, [...pi, "-e", installed]);
  });

  test("a global install beside a global Pi, by a user with no privileges", async () => {
    // Another user can reach neither root's home, nor an npm configuration inside it.
    const root = realpathSync(mkdtempSync(join(tmpdir(), "pi-tether-")));
    copyFileSync(tarball, join(root, "package.tgz"));
    await using user = await newUser({ root, node: nodeForAnotherUser(root) });
    const { sandbox, model } = user;
    let options = {};
    if (process.getuid() === 0) {
      const registry = await must(sandbox, ["npm", "config", "get", "registry"]);
      const env = { npm_config_registry: registry, npm_config_userconfig: undefined, npm_config_cache: undefined };
      options = { uid: NOBODY, gid: NOBODY, env };
      await must(sources, ["chown", "-hR", `${NOBODY}:${NOBODY}`, root]);
    }
    const packages = [`${PI_PACKAGE}@${manifest.devDependencies[PI_PACKAGE]}`, join(root, "package.tgz")];
    await must(sandbox, ["npm", "install", "-g", "--prefix", root, ...packages], options);
    expect(JSON.parse(await must(sandbox, ["pi-automode", "--check", "--json"], options))).toMatchObject({
      ok: true,
      pi: { path: join(root, "lib/node_modules", PI_PACKAGE) },
      containment: { reach: "tree", proved: true },
      fence: { proved: true },
    });
    expect(await must(sandbox, ["pi-adlc", "ticket", "list"], options)).toContain("T1");
    await doMainJob(sandbox, model, ["pi-automode"], options);
  });

  test("from git, compiled on the spot, though npm 12 blocks the install script", async () => {
    await using user = await newUser({ compiler: true, npm: npm12 });
    const { sandbox, model } = user;
    const url = `git+file://${sources.workspace}`;
    const { cwd, output, installed } = await npmInstall(sandbox, "--allow-git=root", url);
    expect(output).toContain("install scripts blocked");
    await expectLibraryWithTypes(sandbox, cwd);
    await doMainJob(sandbox, model, [...pi, "-e", installed]);
  });

  test("where no prebuild fits and npm 12 blocks the script, the command that --check names compiles it", async () => {
    await using user = await newUser({ compiler: true, npm: npm12 });
    const { sandbox, model } = user;
    const { cwd, installed } = await npmInstall(sandbox, await packWithoutPrebuilds(sandbox));
    symlinkSync(PI, join(sandbox.root, "bin/pi"));
    sandbox.env.PATH += `:${join(cwd, "node_modules/.bin")}`;
    const [, remedy] = (await must(sandbox, ["pi-automode", "--check"])).match(/`(.*)` in pi-tether's folder/);
    await must(sandbox, remedy.split(" "), { cwd: installed });
    await doMainJob(sandbox, model, ["pi-automode"]);
  });

  test("globally from git, which npm cannot build, it fails and says what to do instead", async () => {
    await using user = await newUser();
    const { sandbox } = user;
    const install = [
      "npm",
      "install",
      "-g",
      "--allow-git=all",
      "--prefix",
      sandbox.root,
      `git+file://${sources.workspace}`,
    ];
    const { exitCode, stderr } = await runIn(sandbox, install, { env: NPM_ENV });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("In a clone, run `npm ci && npm pack`")]);
    expect(existsSync(join(sandbox.root, "bin/pi-automode"))).toBe(false);
  });

  test("with no compiler and no prebuild it installs, on the portable back end, and says what is lost", async () => {
    await using user = await newUser();
    const { sandbox, model } = user;
    const { cwd, output } = await npmInstall(sandbox, "--foreground-scripts", await packWithoutPrebuilds(sandbox));
    expect(output).toContain("the portable one will be used. It has no fence");
    sandbox.env.PATH += `:${join(cwd, "node_modules/.bin")}:${join(repository, "node_modules/.bin")}`;
    expect(await must(sandbox, ["pi-automode", "--check"])).toMatch(/Back end +portable.*Fence +none.*Install g\+\+/s);
    const [echo, script] = await prompt(sandbox, model, ["pi-automode"], [bash("echo hello"), bash("node work.cjs")]);
    expect([echo, script]).toEqual(["hello\n", expect.stringContaining("Automode")]);
  });
});

describe("pi install", { timeout }, () => {
  test.each([
    ["a folder", sources.workspace],
    ["npm's form", npmForm],
  ])("from %s", async (_name, source) => {
    await using user = await newUser({ npm: npm12 });
    const { sandbox, model } = user;
    await must(sandbox, [...pi, "install", source], { env: { PI_OFFLINE: undefined } });
    await doMainJob(sandbox, model, pi);
    await recoverFromHandoff(sandbox, model, pi);
  });

  test("from git, with no devDependencies", async () => {
    await using user = await newUser({ compiler: true, npm: npm12 });
    const { sandbox, model } = user;
    await using server = await serveRepository(sources.path(".git"));
    await must(sandbox, [...pi, "install", server.url], { env: { PI_OFFLINE: undefined } });
    await doMainJob(sandbox, model, pi);
    await recoverFromHandoff(sandbox, model, pi);
  });

  test.each([
    ["alone", []],
    ["beside the same package installed globally", [npmForm]],
    ["beside another copy installed globally", [sources.workspace]],
  ])("-l for a team, %s", async (_name, globals) => {
    await using user = await newUser();
    const { sandbox, model } = user;
    for (const args of [...globals.map((source) => [source]), ["-l", "--approve", npmForm]]) {
      await must(sandbox, [...pi, "install", ...args], { env: { PI_OFFLINE: undefined } });
    }
    expect(sandbox.read(".pi/settings.json")).toContain(npmForm);
    await doMainJob(sandbox, model, [...pi, "--approve"]);
  });

  test("one extension alone", async () => {
    await using user = await newUser();
    const { sandbox } = user;
    const packages = [{ source: sources.workspace, extensions: ["extensions/supervisor.ts"], skills: [], prompts: [] }];
    await using model = await serveModel(sandbox, { packages });
    const [work] = await prompt(sandbox, model, pi, [bash("node work.cjs")], { env: { ADLC_TICKET: "T1" } });
    expect(work).toMatch(/job 1/i);
    expect([work.includes("EACCES"), sandbox.read("test/frozen.txt")]).toEqual([false, "thawed"]);
  });
});
