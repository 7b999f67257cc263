#pragma once

#include <map>
#include <set>
#include <vector>

#include "address.h"
#include "socket.h"
#include "waits.h"

namespace tether {

// TCP and UDP. No socket is ever connected to another machine: what may leave goes to the gateway.
class IpSockets {
 public:
  using Shared = std::shared_ptr<Socket>;

  IpSockets(Waits& waits, std::set<long long> closed_ports, std::set<long long> open_ports)
      : waits_(waits), closed_ports_(std::move(closed_ports)), open_ports_(std::move(open_ports)) {}

  void Connect(const Call& call, const Shared& socket, const Address& address);
  void Listen(const Call& call, const Socket& socket);
  void Send(const Call& call, const Shared& socket, const std::vector<Address>& destinations);
  void Receive(const Call& call);

 private:
  // Where a socket's look-ups were addressed, and the port of the resolver that got them instead.
  struct Lookup {
    Address nameserver;
    uint16_t resolver_port;
  };

  void AskHost(const Call& call, const Socket& socket, const Endpoint& target,
               Waits::OnAllowed resume);
  void MakeConnection(const Call& call, const Shared& socket, const Address& address);
  void SendLookup(const Call& call, const Shared& socket, const Address& nameserver);
  void ReceiveReply(const Call& call, const Shared& socket, const Lookup& lookup);
  void NoteLookup(const Socket& socket, const Lookup& lookup);

  Waits& waits_;
  std::set<long long> closed_ports_;
  std::set<long long> open_ports_;
  // The ports on which a server was tied to loopback.
  std::set<uint16_t> tied_ports_;
  // By the socket's inode.
  std::map<ino_t, Lookup> lookups_;
};

}  // namespace tether
