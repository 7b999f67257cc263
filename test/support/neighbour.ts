// Another machine on the same wire as a test's network: a second namespace, joined to it by a veth pair.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import type { Network } from "./network.ts";

/** The addresses that the test's network has on that wire. */
export const ON_THE_WIRE = { ipv4: "198.51.100.1", ipv6: "2001:db8:2::1" };

const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** Use with `await using`. */
export async function startNeighbour(network: Network) {
  const [enter, ...inNetwork] = network.asOwner;
  const holder = spawn(enter, [...inNetwork, "unshare", "--net", "sh", "-c", "echo up; exec cat"], { env });
  const exited = once(holder, "exit");
  await once(holder.stdout, "data");
  const inNeighbour = [...inNetwork, "nsenter", `--net=/proc/${holder.pid}/ns/net`];
  const addresses = (device: string, host: number) => `
    ip address add 198.51.100.${host}/24 dev ${device}
    ip address add 2001:db8:2::${host}/64 dev ${device} nodad
    ip link set ${device} up`;
  const wire = `ip link add wire0 type veth peer name wire1 netns ${holder.pid}`;
  execFileSync(enter, [...inNetwork, "sh", "-ec", wire + addresses("wire0", 1)], { env });
  execFileSync(enter, [...inNeighbour, "sh", "-ec", addresses("wire1", 2)], { env });
  return {
    /** The page, or curl's complaint. */
    get(url: string) {
      const curl = ["curl", "-sS", "--max-time", "60", url];
      const { stdout, stderr } = spawnSync(enter, [...inNeighbour, ...curl], { env, encoding: "utf8" });
      return (stdout + stderr).trim();
    },
    async [Symbol.asyncDispose]() {
      holder.stdin.end();
      await exited;
    },
  };
}
