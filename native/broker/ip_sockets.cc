#include "ip_sockets.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "datagram.h"

namespace tether {
namespace {

constexpr uint16_t kDnsPort = 53;
constexpr uint16_t kDiscardPort = 9;
// We are not told when a socket is closed, so the oldest are forgotten.
constexpr size_t kMostLookups = 4096;
// After this the kernel takes over a wait for a reply, and applies the socket's timeout.
constexpr int kReplyWaitMs = 1000;

bool IsLookup(const Address& address) {
  const auto target = ToEndpoint(address);
  return target && target->port == kDnsPort;
}

bool StaysHere(const Address& address) {
  if (address.size == 0) return true;
  const auto target = ToEndpoint(address);
  return target && target->port != kDnsPort && target->IsThisMachine();
}

// Returns 0 or the errno. The flag is shared with the caller, who is waiting and cannot see it.
int ConnectWithoutBlocking(int socket, const Address& address) {
  const int flags = fcntl(socket, F_GETFL);
  const bool blocks = !(flags & O_NONBLOCK);
  if (blocks) fcntl(socket, F_SETFL, flags | O_NONBLOCK);
  const int error = connect(socket, address.get(), address.size) < 0 ? errno : 0;
  if (blocks) fcntl(socket, F_SETFL, flags);
  return error;
}

}  // namespace

void IpSockets::Connect(const Call& call, const Shared& socket, const Address& address) {
  const auto target = ToEndpoint(address);
  if (!target) return call.Fail(EINVAL);
  const bool is_tcp = socket->IsStream();
  const bool is_closed = is_tcp && closed_ports_.count(target->port);
  if (StaysHere(address) && !is_closed) {
    // A connection to this machine's own address seems to come over that address's device, unless
    // the client is tied too. IPv6 has no route for such a client.
    const bool must_tie =
        target->IsIpv4() && !target->IsLoopback() && tied_ports_.count(target->port);
    if (is_tcp && must_tie && !socket->TieToLoopback()) return call.Fail(EACCES);
    return MakeConnection(call, socket, address);
  }
  // Programs connect a UDP socket just to learn a route, so that must neither ask nor fail.
  if (!is_tcp && !IsLookup(address)) {
    return MakeConnection(call, socket, LoopbackAddress(socket->Domain(), kDiscardPort));
  }
  AskHost(call, *socket, *target, [this, socket, address](const Call& allowed, uint16_t port) {
    if (port == 0) return MakeConnection(allowed, socket, address);
    if (!socket->IsStream()) NoteLookup(*socket, {address, port});
    MakeConnection(allowed, socket, LoopbackAddress(socket->Domain(), port));
  });
}

// Many servers listen on every address by default, and would give the project to anyone who asks.
void IpSockets::Listen(const Call& call, const Socket& socket) {
  const Endpoint own = socket.LocalEndpoint();
  if (own.IsLoopback() || open_ports_.count(own.port)) return call.Continue();
  if (!socket.TieToLoopback()) return call.Fail(EACCES);
  tied_ports_.insert(own.port);
  call.Continue();
}

void IpSockets::Send(const Call& call, const Shared& socket,
                     const std::vector<Address>& destinations) {
  // TCP ignores the address of a send.
  if (socket->IsStream()) return call.Continue();
  if (IsLookup(destinations[0])) return SendLookup(call, socket, destinations[0]);
  const bool all_stay = std::all_of(destinations.begin(), destinations.end(), StaysHere);
  all_stay ? call.Continue() : call.Fail(EACCES);
}

void IpSockets::Receive(const Call& call) {
  const Shared socket = lookups_.empty() ? nullptr : Socket::Of(call);
  const auto found = socket ? lookups_.find(socket->Inode()) : lookups_.end();
  if (found == lookups_.end() || !socket->IsIp()) return call.Continue();
  ReceiveReply(call, socket, found->second);
}

void IpSockets::AskHost(const Call& call, const Socket& socket, const Endpoint& target,
                        Waits::OnAllowed resume) {
  const std::string port = std::to_string(target.port);
  if (target.port != kDnsPort && target.IsThisMachine()) {
    return waits_.AskHost(call, "local " + port, std::move(resume));
  }
  const uint16_t source_port = socket.BindForGateway();
  if (source_port == 0) return call.Fail(errno);
  const std::string protocol = socket.IsStream() ? "tcp " : "udp ";
  const std::string route = std::to_string(source_port) + " " + target.AddressText() + " " + port;
  waits_.AskHost(call, protocol + route, std::move(resume));
}

// We connect to the bytes that we judged. The caller's own call would read them again.
void IpSockets::MakeConnection(const Call& call, const Shared& socket, const Address& address) {
  const int error = ConnectWithoutBlocking(socket->fd(), address);
  const bool is_under_way = error == EINPROGRESS || error == EALREADY;
  if (!is_under_way || !socket->IsBlocking()) return error ? call.Fail(error) : call.Return(0);
  const auto resume = [this, socket, address](const Call& waiting, int wait_error) {
    // Connecting again gives the result.
    if (wait_error == 0) return MakeConnection(waiting, socket, address);
    if (wait_error == ETIMEDOUT) return waiting.Fail(EINPROGRESS);
    // As in the kernel, a call with a timeout is never restarted: its time would begin anew.
    waiting.Fail(socket->SendTimeoutMs() < 0 ? wait_error : EINTR);
  };
  waits_.AwaitSocket(call, {socket->fd(), POLLOUT, 0}, socket->SendTimeoutMs(), resume);
}

void IpSockets::SendLookup(const Call& call, const Shared& socket, const Address& nameserver) {
  const auto query = ReadFirstMessage(call);
  if (!query) return call.Fail(errno);
  const auto resume = [this, socket, nameserver, query](const Call& allowed, uint16_t port) {
    NoteLookup(*socket, {nameserver, port});
    const Address resolver = LoopbackAddress(socket->Domain(), port);
    const ssize_t sent = sendto(socket->fd(), query->data(), query->size(), MSG_DONTWAIT,
                                resolver.get(), resolver.size);
    sent < 0 ? allowed.Fail(errno) : FinishFirstMessage(allowed, static_cast<uint32_t>(sent));
  };
  AskHost(call, *socket, *ToEndpoint(nameserver), resume);
}

// musl and c-ares drop a reply that does not come from the nameserver that they asked.
void IpSockets::ReceiveReply(const Call& call, const Shared& socket, const Lookup& lookup) {
  const int flags = ReceiveFlags(call);
  if (flags & MSG_ERRQUEUE) return call.Continue();
  std::string bytes(kLargestDatagram, '\0');
  Address source;
  source.size = sizeof source.bytes;
  const ssize_t size =
      recvfrom(socket->fd(), bytes.data(), bytes.size(), (flags & MSG_PEEK) | MSG_DONTWAIT,
               reinterpret_cast<sockaddr*>(&source.bytes), &source.size);
  if (size >= 0) {
    bytes.resize(size);
    const bool is_reply = ToEndpoint(source).value_or(Endpoint{}).port == lookup.resolver_port;
    return Deliver(call, bytes, is_reply ? lookup.nameserver : source);
  }
  const int error = errno;
  if (error != EAGAIN || (flags & MSG_DONTWAIT) || !socket->IsBlocking()) return call.Fail(error);
  const auto resume = [this, socket, lookup](const Call& waiting, int wait_error) {
    wait_error == 0 ? ReceiveReply(waiting, socket, lookup) : waiting.Continue();
  };
  waits_.AwaitSocket(call, {socket->fd(), POLLIN, 0}, kReplyWaitMs, resume);
}

void IpSockets::NoteLookup(const Socket& socket, const Lookup& lookup) {
  // The kernel numbers sockets upwards.
  if (lookups_.size() >= kMostLookups) lookups_.erase(lookups_.begin());
  lookups_[socket.Inode()] = lookup;
}

}  // namespace tether
