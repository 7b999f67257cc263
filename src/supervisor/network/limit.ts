import { isAbsolute } from "node:path";
import { isWithin, resolveExisting } from "../../common/files.ts";
import { LaunchError } from "../launch-error.ts";
import type { Destination, NetworkLimit } from "./types.ts";

const NAME_PATTERN = /^(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?$/;
const NAME_OR_IPV4 = /^[^:]*$/;
export const HIGHEST_PORT = 65_535;

/** Throws unless the option can mean only one thing. */
export function checkNetworkLimit(limit: NetworkLimit): void {
  if (typeof limit !== "object" || limit === null || Array.isArray(limit)) throw invalid("network must be an object");
  const { allowedHosts = [], allowedSockets = [], openPorts = [], decide, onRefused } = limit;
  if (![allowedHosts, allowedSockets].every(Array.isArray))
    throw invalid("allowedHosts and allowedSockets must be arrays");
  for (const host of allowedHosts) {
    if (isHostPattern(host)) continue;
    throw invalid(`allowedHosts takes names, *.names and addresses, with no scheme or port: ${JSON.stringify(host)}`);
  }
  for (const path of allowedSockets) {
    const isSocketName = typeof path === "string" && (isAbsolute(path) || path.startsWith("@"));
    if (!isSocketName) throw invalid(`allowedSockets takes absolute paths: ${JSON.stringify(path)}`);
  }
  checkPorts(openPorts);
  for (const callback of [decide, onRefused]) {
    if (callback !== undefined && typeof callback !== "function")
      throw invalid("decide and onRefused must be functions");
  }
}

function checkPorts(ports: readonly number[]): void {
  const isPort = (port: number): boolean => Number.isInteger(port) && port >= 1 && port <= HIGHEST_PORT;
  if (Array.isArray(ports) && ports.every(isPort)) return;
  throw invalid(`openPorts takes an array of numbers from 1 to ${HIGHEST_PORT}: ${JSON.stringify(ports)}`);
}

export function isListed({ allowedHosts = [], allowedSockets = [] }: NetworkLimit, destination: Destination): boolean {
  if (destination.kind === "host") return allowedHosts.some((pattern) => coversHost(pattern, destination.host));
  const { path } = destination;
  if (path.startsWith("@")) return allowedSockets.includes(path);
  return allowedSockets.some((allowed) => isAbsolute(allowed) && isWithin(resolveExisting(allowed), path));
}

/** One spelling for each name and each address. */
export function normalHost(host: string): string {
  if (NAME_OR_IPV4.test(host)) return host.toLowerCase().replace(/\.$/, "");
  return parseIpv6(host) ?? host;
}

const parseIpv6 = (address: string): string | undefined =>
  URL.parse(`http://[${address.replace(/^\[(.*)\]$/, "$1")}]`)?.hostname.slice(1, -1);

const isHostPattern = (host: unknown): boolean =>
  typeof host === "string" && (NAME_PATTERN.test(host) || parseIpv6(host) !== undefined);

function coversHost(pattern: string, host: string): boolean {
  const normal = normalHost(pattern);
  if (!normal.startsWith("*.")) return normal === host;
  const isIpv4 = /^[\d.]+$/.test(host);
  return !isIpv4 && host.endsWith(normal.slice(1));
}

const invalid = (problem: string): LaunchError => new LaunchError("EINVAL", `A fence's ${problem}`);
