#pragma once

// Bytes over a unix socket, with descriptors beside them.

#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernel.h"
#include "unique_fd.h"

namespace tether {

// A `msghdr` with the buffers that it points to.
struct Envelope {
  Envelope(void* data, size_t size) : bytes{data, size} {
    header.msg_iov = &bytes;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }
  Envelope(const Envelope&) = delete;

  iovec bytes;
  msghdr header{};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int) * kMaxPassedFds)] = {};
};

// Like `send`. The descriptors go with the first byte.
inline ssize_t SendWithFds(int socket, void* data, size_t size, const std::vector<int>& fds) {
  const size_t length = sizeof(int) * std::min<size_t>(fds.size(), kMaxPassedFds);
  Envelope envelope(data, size);
  envelope.header.msg_controllen = CMSG_SPACE(length);
  auto* rights = reinterpret_cast<cmsghdr*>(envelope.control);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(length);
  memcpy(CMSG_DATA(rights), fds.data(), length);
  return sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
}

// Like `recv`, and adds the descriptors that came to `fds`. Sets `lost_fds` if more were sent.
inline ssize_t ReceiveWithFds(int socket, void* data, size_t size, std::vector<UniqueFd>& fds,
                              bool& lost_fds) {
  Envelope envelope(data, size);
  const ssize_t count = recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
  if (count < 0) return count;
  if (envelope.header.msg_flags & MSG_CTRUNC) lost_fds = true;
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  if (!rights || rights->cmsg_type != SCM_RIGHTS) return count;
  for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
    int fd = -1;
    memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
    fds.emplace_back(fd);
  }
  return count;
}

}  // namespace tether
