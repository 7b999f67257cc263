#include "address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

namespace tether {
namespace {

// Where the IPv4 address lies in a mapped one.
constexpr size_t kIpv4At = 12;

in6_addr Mapped(in_addr ipv4) {
  in6_addr mapped{};
  mapped.s6_addr[10] = mapped.s6_addr[11] = 0xff;
  memcpy(mapped.s6_addr + kIpv4At, &ipv4, sizeof ipv4);
  return mapped;
}

Endpoint Decode(const sockaddr* address) {
  if (address->sa_family == AF_INET6) {
    sockaddr_in6 ipv6;
    memcpy(&ipv6, address, sizeof ipv6);
    return {ipv6.sin6_addr, ntohs(ipv6.sin6_port)};
  }
  sockaddr_in ipv4;
  memcpy(&ipv4, address, sizeof ipv4);
  return {Mapped(ipv4.sin_addr), ntohs(ipv4.sin_port)};
}

template <typename Form>
Address Encode(const Form& form) {
  Address address;
  memcpy(&address.bytes, &form, sizeof form);
  address.size = sizeof form;
  return address;
}

bool IsEqual(const in6_addr& one, const in6_addr& other) {
  return memcmp(&one, &other, sizeof one) == 0;
}

// Asked each time, since a laptop's address of a minute ago may be somebody else's now.
bool IsOnAnInterface(const in6_addr& address) {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) < 0) return false;
  bool found = false;
  for (const ifaddrs* entry = interfaces; entry && !found; entry = entry->ifa_next) {
    const int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6) continue;
    found = IsEqual(Decode(entry->ifa_addr).address, address);
  }
  freeifaddrs(interfaces);
  return found;
}

}  // namespace

std::optional<Address> ReadAddress(const Call& call, uint64_t pointer, uint32_t size) {
  Address address;
  if (size > sizeof address.bytes) {
    errno = EINVAL;
    return std::nullopt;
  }
  address.size = size;
  if (!call.Read(pointer, &address.bytes, size)) return std::nullopt;
  return address;
}

bool Endpoint::IsIpv4() const { return IN6_IS_ADDR_V4MAPPED(&address); }

bool Endpoint::IsLoopback() const {
  return IsIpv4() ? address.s6_addr[kIpv4At] == 127 : IsEqual(address, in6addr_loopback);
}

bool Endpoint::IsThisMachine() const {
  const bool is_unspecified = IsEqual(address, in6addr_any) || IsEqual(address, Mapped({}));
  return IsLoopback() || is_unspecified || IsOnAnInterface(address);
}

std::string Endpoint::AddressText() const {
  char text[INET6_ADDRSTRLEN] = {};
  if (IsIpv4()) return inet_ntop(AF_INET, address.s6_addr + kIpv4At, text, sizeof text);
  return inet_ntop(AF_INET6, &address, text, sizeof text);
}

std::optional<Endpoint> ToEndpoint(const Address& address) {
  const size_t needed =
      address.family() == AF_INET6 ? offsetof(sockaddr_in6, sin6_scope_id) : sizeof(sockaddr_in);
  if (address.size < needed) return std::nullopt;
  return Decode(address.get());
}

Address LoopbackAddress(int domain, uint16_t port) {
  const in_addr loopback{htonl(INADDR_LOOPBACK)};
  if (domain == AF_INET) return Encode(sockaddr_in{AF_INET, htons(port), loopback, {}});
  return Encode(sockaddr_in6{AF_INET6, htons(port), 0, Mapped(loopback), 0});
}

std::string UnixName(const Address& address) {
  constexpr size_t kNameAt = offsetof(sockaddr_un, sun_path);
  if (address.size <= kNameAt) return "";
  const std::string name(reinterpret_cast<const char*>(&address.bytes) + kNameAt,
                         address.size - kNameAt);
  return name[0] == '\0' ? name : name.substr(0, name.find('\0'));
}

}  // namespace tether
