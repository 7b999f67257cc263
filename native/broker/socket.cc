#include "socket.h"

#include <fcntl.h>
#include <net/if.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <string_view>

namespace tether {

std::shared_ptr<Socket> Socket::Of(const Call& call) {
  UniqueFd copy = call.CopyDescriptor(call.int_argument(0));
  return copy ? std::make_shared<Socket>(std::move(copy)) : nullptr;
}

int Socket::Domain() const { return Option(SO_DOMAIN); }

bool Socket::IsIp() const {
  const int domain = Domain();
  return domain == AF_INET || domain == AF_INET6;
}

bool Socket::IsStream() const { return Option(SO_TYPE) == SOCK_STREAM; }

bool Socket::IsBlocking() const { return !(fcntl(fd(), F_GETFL) & O_NONBLOCK); }

ino_t Socket::Inode() const {
  struct stat status = {};
  fstat(fd(), &status);
  return status.st_ino;
}

long long Socket::SendTimeoutMs() const {
  timeval timeout{};
  socklen_t size = sizeof timeout;
  getsockopt(fd(), SOL_SOCKET, SO_SNDTIMEO, &timeout, &size);
  if (timeout.tv_sec == 0 && timeout.tv_usec == 0) return -1;
  return timeout.tv_sec * 1000LL + timeout.tv_usec / 1000;
}

Endpoint Socket::LocalEndpoint() const {
  Address own;
  own.size = sizeof own.bytes;
  getsockname(fd(), reinterpret_cast<sockaddr*>(&own.bytes), &own.size);
  return ToEndpoint(own).value_or(Endpoint{});
}

bool Socket::TieToLoopback() const {
  constexpr std::string_view kLoopback = "lo";
  char device[IFNAMSIZ] = {};
  socklen_t size = sizeof device;
  if (getsockopt(fd(), SOL_SOCKET, SO_BINDTODEVICE, device, &size) < 0) return false;
  if (size > 0) return device == kLoopback;
  return setsockopt(fd(), SOL_SOCKET, SO_BINDTODEVICE, kLoopback.data(), kLoopback.size()) == 0;
}

uint16_t Socket::BindForGateway() const {
  if (const uint16_t port = LocalEndpoint().port) return port;
  const int off = 0;
  if (Domain() == AF_INET6) setsockopt(fd(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  setsockopt(fd(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &off, sizeof off);
  // Any address and any port, as the kernel would choose by itself.
  Address any;
  any.bytes.ss_family = Domain();
  return bind(fd(), any.get(), sizeof(sockaddr_in6)) < 0 ? 0 : LocalEndpoint().port;
}

int Socket::Option(int name) const {
  int value = -1;
  socklen_t size = sizeof value;
  getsockopt(fd(), SOL_SOCKET, name, &value, &size);
  return value;
}

}  // namespace tether
