#pragma once

#include <sys/types.h>

#include <memory>

#include "address.h"
#include "call.h"

namespace tether {

// Our copy of a caller's socket. What we do to it, we do to the caller's.
class Socket {
 public:
  // Of the call's first argument. Returns nothing, with errno set, on failure.
  static std::shared_ptr<Socket> Of(const Call& call);
  explicit Socket(UniqueFd fd) : fd_(std::move(fd)) {}

  [[nodiscard]] int fd() const { return fd_.get(); }
  // AF_INET, AF_UNIX and so on. -1 if it is no socket.
  [[nodiscard]] int Domain() const;
  [[nodiscard]] bool IsIp() const;
  [[nodiscard]] bool IsStream() const;
  [[nodiscard]] bool IsBlocking() const;
  [[nodiscard]] ino_t Inode() const;
  // SO_SNDTIMEO, or -1 if there is none.
  [[nodiscard]] long long SendTimeoutMs() const;
  [[nodiscard]] Endpoint LocalEndpoint() const;

  // From then on the kernel gives it only what comes over loopback, whatever its address is.
  // Returns false if it is tied to another device, which only a privileged process can undo.
  [[nodiscard]] bool TieToLoopback() const;

  // Readies it to reach the gateway, which listens on 127.0.0.1 and knows a caller by its port.
  // Returns that port, or 0 with errno set.
  [[nodiscard]] uint16_t BindForGateway() const;

 private:
  [[nodiscard]] int Option(int name) const;

  UniqueFd fd_;
};

}  // namespace tether
