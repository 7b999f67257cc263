/**
 * Closes a fenced command's network. These stay open with no question: loopback and this machine's addresses (but for
 * ssh, Docker, the display and the user's proxy), unix sockets that were bound inside a fence, and those of local
 * databases. Modes, owners and times can then be changed only where the fence may write, and the user's other terminals
 * are out of reach. Proxy variables are taken out of the command's environment, and the proxy that this process's own
 * variables name is used for it.
 *
 * A limit belongs to its command for as long as that lives. Commands with different hosts still share one fence.
 */
export interface NetworkLimit {
  /** Names or addresses, on any port. `*.example.org` covers every name beneath example.org. Counts as "allow". */
  allowedHosts?: readonly string[] | undefined;
  /** Absolute paths of unix sockets. A folder, such as the workspace, covers all that lies beneath it. */
  allowedSockets?: readonly string[] | undefined;
  /** TCP ports on which other machines may reach its servers. On any other, only this machine can. */
  openPorts?: readonly number[] | undefined;
  /** Its own sockets count as outside for other fences, as befits an agent that holds a key. */
  privateSockets?: boolean | undefined;
  /**
   * Decides the rest, while the connection waits. It is called for each connection, and several calls can be open at
   * once: those with the same `host` or `path` are one question. Without it, or if it throws, the answer is "refuse".
   */
  decide?: ((request: NetworkRequest) => NetworkDecision | Promise<NetworkDecision>) | undefined;
  /** Told of each refused connection, since programs hide the reason. Sockets that libraries try unasked are left out. */
  onRefused?: ((refusal: NetworkRefusal) => void) | undefined;
}

/**
 * - "allow": by a table or a default. Link-local addresses, where cloud metadata lives, stay refused.
 * - "approve": a person chose this very destination, so it may be link-local.
 * - "proxy": it is an HTTP proxy on another machine. Each host that the program asks of it is decided in its turn.
 * - "refuse": the call fails with EACCES.
 */
export type NetworkDecision = "allow" | "approve" | "proxy" | "refuse";

export type Destination =
  /**
   * `host` is the name that was looked up, in lower case and with no final dot or search suffix, whichever address it
   * has. Otherwise it is the address, with no brackets. A look-up of SRV, TXT or MX records asks with port 53, and
   * without the `_service._protocol` labels. A closed port of this machine asks as "localhost".
   */
  | { kind: "host"; host: string; port: number }
  /** `path` is absolute and holds no link. An abstract socket is `@name`. */
  | { kind: "socket"; path: string };

/** The process that connects, which may be any descendant of the command. */
export interface ConnectingProgram {
  pid: number;
  /** What the kernel ran: for a script, its interpreter. Empty if it could not be read. */
  executable: string;
  /** As /proc shows it now. A program can rewrite its own. */
  argv: string[];
}

export type NetworkRequest = Destination & {
  program: ConnectingProgram;
  /** Aborts when the answer is no longer needed, because the command is being stopped or has ended. */
  signal: AbortSignal;
};

export type NetworkRefusal = Destination & {
  program: ConnectingProgram;
  /**
   * - "not_allowed": no list has it, and `decide` did not allow it.
   * - "link_local": it is or resolves to a link-local address, and was not approved.
   * - "closed_port": the name resolves to this machine, and the port is one of the closed ones.
   * - "other_name": the first bytes named another server than the one that was allowed.
   */
  reason: "not_allowed" | "link_local" | "closed_port" | "other_name";
};

/** Whether `Fence.network` can be had here. The reason names the remedy where there is one. */
export type NetworkCapability = { available: true } | { available: false; reason: string };
