#include "relay.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>
#include <iterator>

#include "../passing.h"
#include "../unique_fd.h"

namespace tether {
namespace {

constexpr int kStreams[] = {0, 1, 2};
constexpr int kCannotRunStatus = 126;

// By way of a descriptor, since an address holds only 107 bytes of a path.
UniqueFd Connect(const char* path) {
  const UniqueFd file(open(path, O_PATH | O_CLOEXEC));
  UniqueFd host(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!file || !host) return {};
  sockaddr_un address{AF_UNIX, {}};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file.get());
  if (connect(host.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) < 0) return {};
  return host;
}

bool SendStreams(int host) {
  char byte = 0;
  return SendWithFds(host, &byte, 1, {std::begin(kStreams), std::end(kStreams)}) == 1;
}

}  // namespace

int Relay(char** words) {
  // A closed stream's number would otherwise go to the socket.
  for (const int stream : kStreams) {
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) return kCannotRunStatus;
  }
  const UniqueFd host = Connect(words[0]);
  if (host && SendStreams(host.get())) {
    unsigned char answer[2] = {};
    // Without an answer the program may have run in part, so it must not run again.
    if (read(host.get(), answer, sizeof answer) != sizeof answer) return kCannotRunStatus;
    if (answer[0] == 'x') return answer[1];
  }
  char** const fallback = words + 2;
  execv(fallback[0], fallback);
  perror(fallback[0]);
  return kCannotRunStatus;
}

}  // namespace tether
