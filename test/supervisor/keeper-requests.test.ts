import { describe, expect, test } from "vitest";
import { findNative } from "../../src/supervisor/native/addon.ts";
import { forkFencedKeeper } from "../../src/supervisor/native/fenced-parent.ts";
import { encodeRequest, spawnKeeper } from "../../src/supervisor/native/keeper.ts";
import { needs } from "../support/needs.ts";

const native = findNative();
const RUN = {
  graceMs: 50,
  roles: "",
  group: 0,
  directory: "/",
  program: "/bin/sh",
  argument: ["-c", ":"],
  variable: [],
};

/** All that a keeper reports until it exits. */
function reportsAfter(requests, { socket, childPid } = spawnKeeper(native, false)) {
  const { promise, resolve } = Promise.withResolvers();
  let reports = "";
  socket.readInto({
    data: (chunk) => {
      reports += chunk;
    },
    end: () => resolve(reports),
  });
  for (const request of requests) socket.send(request);
  return promise.finally(() => childPid && native.addon.reap(childPid));
}

test("serves a request whatever the order of its fields", async () => {
  const reversed = Object.fromEntries(Object.entries(RUN).reverse());
  expect(await reportsAfter([encodeRequest("run", reversed)])).toMatch(/^started .*\nexited 0\n/);
});

test.each(["graceMs", "roles", "group", "directory", "program"])("refuses a request without %s", async (name) => {
  const { [name]: _left, ...rest } = RUN;
  expect(await reportsAfter([encodeRequest("run", rest)])).toBe(`refused missing ${name}\n`);
});

test.each([
  ["run", { memoryLimit: 5 }, "unknown memoryLimit"],
  ["run", { directory: ["/", "/tmp"] }, "repeated directory"],
  ["run", { graceMs: "soon" }, "malformed graceMs"],
  ["run", { roles: "1" }, "malformed roles"],
  ["walk", {}, "unknown walk"],
])("refuses %s with %j", async (verb, fields, fault) => {
  expect(await reportsAfter([encodeRequest(verb, { ...RUN, ...fields })])).toBe(`refused ${fault}\n`);
});

test("stops a running command when a later request is not understood", async () => {
  const run = encodeRequest("run", { ...RUN, argument: ["-c", "exec /bin/sleep 20"] });
  const reports = await reportsAfter([run, encodeRequest("keep", { session: 1 })]);
  expect(reports).toMatch(/refused unknown session\nexited 15\n/);
});

describe("a fence", needs("Landlock"), () => {
  const fence = { writable: [], hidden: [], readable: [], socketFolders: [], removesFoldersIn: [], rejoin: false };
  // Only a process in the same Landlock domain can read another's environment.
  const sharesDomain = async (other) => {
    const { socket } = forkFencedKeeper(native, fence);
    const started = Promise.withResolvers();
    socket.readInto({ data: (chunk) => started.resolve(String(chunk).split(" ")[2]), end: () => {} });
    socket.send(encodeRequest("run", { ...RUN, argument: ["-c", "exec /bin/sleep 20"] }));
    const argument = ["-c", `: < /proc/${await started.promise}/environ`];
    const reports = await reportsAfter([encodeRequest("run", { ...RUN, argument })], forkFencedKeeper(native, other));
    socket.close();
    return reports.includes("exited 0\n");
  };

  test("is shared by equal fences, and not by one that differs in a field that is added later", async () => {
    expect(await sharesDomain({ ...fence, rejoin: true })).toBe(true);
    expect(await sharesDomain({ ...fence, ports: [80] })).toBe(false);
  });
});
