// The words to put before a program so that it finds another kind of machine. Import this from a test file.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { scratchFolder } from "../support/sandbox.ts";

export const tools = scratchFolder();

beforeAll(() => {
  for (const name of ["deny", "older-linux"]) {
    execFileSync("cc", ["-o", join(tools, name), join(import.meta.dirname, "fixtures", `${name}.c`)]);
  }
});
afterAll(() => rmSync(tools, { recursive: true }));

export const deny = (errno: number, calls: number[]) => [join(tools, "deny"), String(errno), calls.join(",")];

export const withLandlock = (abi: number) => [join(tools, "older-linux"), String(abi)];

/** The numbers of these system calls on this architecture. */
export function callNumbers(names: string) {
  const input = `#include <sys/syscall.h>\n${names.replace(/\w+/g, "__NR_$&").replace(/\s+/g, " ")}`;
  const output = execFileSync("cc", ["-E", "-P", "-"], { input, encoding: "utf8" });
  return output.trim().split("\n").at(-1).split(" ").map(Number);
}

/** What Docker's default profile refuses to a container with no added capability, of the calls that could matter. */
const REFUSED_BY_DOCKER = `pidfd_getfd kcmp process_madvise unshare setns mount umount2 pivot_root open_tree move_mount
  fsopen fsmount mount_setattr open_by_handle_at fanotify_init bpf perf_event_open userfaultfd keyctl add_key
  request_key io_uring_setup io_uring_enter io_uring_register`;

export const DOCKER = [
  ...deny(constants.errno.EPERM, callNumbers(REFUSED_BY_DOCKER)),
  ...deny(constants.errno.ENOSYS, callNumbers("clone3")),
];

export const PID_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"];

/** Runs it as a user with no capabilities, below a PID 1 that reaps and that the user may not look into. */
export function withHidepid(mode: "noaccess" | "invisible") {
  // Those two modes exempt root's group, which a root keeps in a user namespace. This one exempts nobody.
  const hiding = process.getgid() === 0 ? "ptraceable" : mode;
  const script = `mount -t proc -o hidepid=${hiding} proc /proc && unshare --map-user=1000 --map-group=1000 "$@"; exit`;
  return [...PID_NAMESPACE, "bash", "-c", script, "bash"];
}
