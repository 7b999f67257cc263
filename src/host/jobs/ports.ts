import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { attempt } from "../../common/files.ts";

const LISTEN = "0A";

/** The TCP ports on which any of these processes listens. */
export function listeningPorts(pids: number[]): number[] {
  const held = new Set(
    pids.flatMap((pid) =>
      (attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) =>
        attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
      ),
    ),
  );
  const ports = new Set<number>();
  for (const table of ["tcp", "tcp6"]) {
    for (const row of attempt(() => readFileSync(`/proc/net/${table}`, "utf8"))?.split("\n") ?? []) {
      const [, address = "", , state, , , , , , inode] = row.trim().split(/\s+/);
      if (state === LISTEN && held.has(`socket:[${inode}]`)) ports.add(Number.parseInt(address.slice(-4), 16));
    }
  }
  return [...ports].sort((one, other) => one - other);
}
