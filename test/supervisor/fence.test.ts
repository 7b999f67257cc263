import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { run, start } from "../../src/index.ts";
import { needs } from "../support/needs.ts";
import { createSandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

function fenced() {
  const sandbox = createSandbox({
    git: false,
    files: { "../.keys/secret": "s", "../.keys/public": "p", "../note": "n" },
  });
  const keys = join(sandbox.home, ".keys");
  const fence = { writable: [sandbox.workspace], hidden: [keys], readable: [join(keys, "public")] };
  const options = { cwd: sandbox.workspace, fence };
  return { ...sandbox, options, sh: (script) => run("bash", ["-c", script], options) };
}

describe("inside a fence", needs("Landlock"), () => {
  test("a command can rejoin the build of the fence in which an earlier one still runs", async () => {
    using box = fenced();
    await using job = start("sleep", ["60"], box.options);
    const look = `readlink /proc/${await job.started}/cwd`;
    box.write("../later", "");
    expect(await box.sh(look)).toMatchObject({ ok: false });
    const fence = { ...box.options.fence, rejoin: true };
    expect(await run("bash", ["-c", look], { fence })).toMatchObject({ ok: true });
    await job.stop();
    expect(await run("cat", [box.path("../later")], { fence })).toMatchObject({ ok: true });
  });

  test("beneath removesFoldersIn an empty folder can be removed, and nothing else changed", async () => {
    using box = fenced();
    for (const name of ["empty", "other"]) mkdirSync(box.path(`../${name}`));
    const options = { cwd: box.path(".."), fence: { ...box.options.fence, removesFoldersIn: [box.path("..")] } };
    expect(await run("rmdir", ["empty"], { ...options, fence: box.options.fence })).toMatchObject({ ok: false });
    expect(await run("rmdir", ["empty"], options)).toMatchObject({ ok: true });
    for (const change of ["mkdir new", "rm .keys/public", "mv other new", `mv .keys ${box.path("taken")}`]) {
      expect((await run("bash", ["-c", change], options)).stderr, change).toContain("Permission denied");
    }
    expect(existsSync(box.path("../.keys/public"))).toBe(true);
  });

  test("a socket folder takes a socket as ssh makes it, and no file", async () => {
    using box = fenced();
    const folder = box.path("../.keys");
    const options = { cwd: folder, fence: { ...box.options.fence, socketFolders: [folder] } };
    const share = "import os, socket; socket.socket(socket.AF_UNIX).bind('t'); os.link('t', 's'); os.unlink('t')";
    expect(await run("python3", ["-c", share], { ...options, fence: box.options.fence })).toMatchObject({ ok: false });
    expect(await run("python3", ["-c", share], options)).toMatchObject({ ok: true });
    for (const write of [
      "echo x >> public",
      "echo x > config",
      "ln -s /tmp/x config",
      "ln public config",
      "mv public config",
    ]) {
      expect((await run("bash", ["-c", write], options)).stderr, write).toContain("Permission denied");
    }
    expect(box.read("../.keys/public")).toBe("p");
  });

  test("a deleted file that a rule names is let go of, without another command", async () => {
    using box = fenced();
    const named = box.write("../large", "content");
    const [parent] = String((await box.sh("cut -d' ' -f4 /proc/$PPID/stat")).stdout).split("\n");
    expect(box.read(`/proc/${parent}/comm`)).toContain("tether");
    rmSync(named);
    await until(() => !existsSync(`/proc/${parent}`));
    expect(await box.sh("true")).toMatchObject({ ok: true });
  });

  test("a pid chooses the build to rejoin, but never one that grants more", async () => {
    using box = fenced();
    const plain = box.options.fence;
    const wider = { ...plain, readable: [...plain.readable, box.path("../.keys")] };
    await using inPlain = start("sleep", ["60"], { fence: plain });
    await using inWider = start("sleep", ["60"], { fence: wider });
    const reaches = async (fence, { started }) => {
      const pid = await started;
      return (await run("readlink", [`/proc/${pid}/cwd`], { fence: { ...fence, rejoin: pid } })).ok;
    };
    expect([await reaches(wider, inPlain), await reaches(plain, inWider)]).toEqual([true, false]);
  });

  test("writes succeed only where they are granted", async () => {
    using box = fenced();
    expect(
      await box.sh("mkdir a b && echo x > a/f && mv a/f b && rm -r a && echo > /dev/null && echo > /dev/stderr"),
    ).toMatchObject({ ok: true });
    symlinkSync(box.home, box.path("out"));
    for (const script of [
      "echo >> ../note",
      ": > ../note",
      "rm ../note",
      "mv ../note .",
      "ln ../note .",
      "touch out/new",
      "mknod disk b 7 0",
    ]) {
      expect(await box.sh(script), script).toMatchObject({
        failure: "nonzero_exit",
        stderr: expect.stringMatching(/Permission denied|not permitted|cross-device/),
      });
    }
    expect(box.read("../note")).toBe("n");
  });

  test("hidden files cannot be read, while their exceptions and siblings can", async () => {
    using box = fenced();
    expect(await box.sh("cat ../note ../.keys/public ../.keys/secret")).toMatchObject({ stdout: "np", exitCode: 1 });
  });

  test("a sibling, a hidden path or a writable folder that appears later is treated as the paths say", async () => {
    using box = fenced();
    box.options.fence.hidden.push(join(box.home, ".later"));
    box.options.fence.writable.push(join(box.root, "cache"));
    await box.sh("true");
    box.write("../sibling", "b");
    box.write("../.later/secret", "s");
    mkdirSync(join(box.root, "cache"));
    expect((await box.sh("cat ../sibling ../.later/secret; touch ../../cache/x && echo c")).stdout).toBe("bc\n");
  });

  test("a writable path inside another is not followed when a command makes it a link", async () => {
    using box = fenced();
    box.options.fence.writable.push(box.path("inner"));
    expect(await box.sh(`ln -s ${box.home} inner`)).toMatchObject({ ok: true });
    expect(await box.sh("touch inner/escaped")).toMatchObject({ failure: "nonzero_exit" });
  });

  test("the host's environment cannot be read", async () => {
    using box = fenced();
    expect(await box.sh(`cat /proc/${process.pid}/environ`)).toMatchObject({ stdout: "", exitCode: 1 });
  });

  test("a command can signal an earlier one, and no outsider", needs("Landlock's signal scopes"), async () => {
    // One that hides a path is rebuilt whenever a folder above that path changes, as other tests make it do.
    const options = { fence: { writable: [] } };
    await using earlier = start("sleep", ["90"], options);
    await using outsider = start("sleep", ["90"]);
    using _otherTest = fenced();
    const kill = async ({ started }) => run("bash", ["-c", `kill ${await started}`], options);
    expect((await kill(outsider)).stderr).toMatch(/not permitted/);
    expect(await kill(earlier)).toMatchObject({ ok: true });
    expect(await earlier.settled).toMatchObject({ signal: "SIGTERM", containment: "tree" });
  });

  test.each(["KILL", "STOP"])("the next command runs after one has sent %s to the resident parent", async (signal) => {
    using box = fenced();
    const wait = "until grep -q '^State:.[TZ]' /proc/$parent/status || [ ! -e /proc/$parent ]; do :; done";
    const signalled = await box.sh(
      `parent=$(cut -d' ' -f4 /proc/$PPID/stat); kill -${signal} $parent && echo sent; ${wait}`,
    );
    expect(signalled.stdout).toBe("sent\n");
    expect(await box.sh("echo again")).toMatchObject({ ok: true, stdout: "again\n" });
  });

  test("a relative path is refused", async () => {
    expect(await run("true", [], { fence: { writable: ["here"] } })).toMatchObject({
      failure: "launch_failure",
      code: "EINVAL",
    });
  });
});

test("a command that was to be fenced does not run where there is no fence", async () => {
  using box = fenced();
  vi.stubEnv("PI_TETHER_BACKEND", "portable");
  const result = await box.sh("touch ran");
  vi.unstubAllEnvs();
  expect(result).toMatchObject({ failure: "launch_failure", code: "ENOTSUP" });
  expect(existsSync(box.path("ran"))).toBe(false);
});
