#pragma once

#include <string>
#include <vector>

#include "../keeper/fields.h"
#include "fenced_parent.h"

namespace tether {

// What the broker answers by itself.
struct Rules {
  // `write`: beneath these, modes, owners, times and attributes may be changed.
  std::vector<std::string> writable;
  // `closedPort`: TCP ports of this machine about which the host is asked.
  std::vector<long long> closed_ports;
  // `openPort`: TCP ports on which a server may be reached from other machines.
  std::vector<long long> open_ports;
  // `openSocket` and `quietSocket`: patterns of unix sockets that are open, or refused unasked.
  std::vector<std::string> open_sockets;
  std::vector<std::string> quiet_sockets;
};

Rules TakeRules(Fields& fields);

// Answers trapped calls until no process is left below us, with or without the host.
//
// The broker reports:
//   ask <id> <keeper> <pid> tcp|udp <source port> <address> <port>   another machine, or port 53
//   ask <id> <keeper> <pid> local <port>                             a closed port of this one
//   ask <id> <keeper> <pid> unix <inode> <path in hex>
//   bound <inode>  a unix socket was bound inside the fence
// The host sends:
//   allow   with `id` and `port`: the gateway's, or 0 to let the call go where it asked to
//   refuse  with the same fields
void Serve(UniqueFd host, FencedParent parent, Rules rules);

}  // namespace tether
