#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>

#include "call.h"

namespace tether {

// A socket address as a caller wrote it. The bytes past `size` are zero.
struct Address {
  sockaddr_storage bytes{};
  socklen_t size = 0;

  [[nodiscard]] int family() const { return bytes.ss_family; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&bytes); }
};

// Returns nothing, with errno set, on failure.
std::optional<Address> ReadAddress(const Call& call, uint64_t pointer, uint32_t size);

// An IP address and a port. An IPv4 address is held in its mapped form, so both spellings are one.
struct Endpoint {
  in6_addr address{};
  uint16_t port = 0;

  [[nodiscard]] bool IsIpv4() const;
  [[nodiscard]] bool IsLoopback() const;
  // Loopback, the unspecified address, or an address of one of our interfaces.
  [[nodiscard]] bool IsThisMachine() const;
  [[nodiscard]] std::string AddressText() const;
};

// Anything but AF_INET6 is read as IPv4, as UDP does with AF_UNSPEC. Nothing if it is too short.
std::optional<Endpoint> ToEndpoint(const Address& address);
// 127.0.0.1, as a socket of `domain` spells it.
Address LoopbackAddress(int domain, uint16_t port);

// A unix socket's path, or its abstract name, which begins with a NUL.
std::string UnixName(const Address& address);

}  // namespace tether
