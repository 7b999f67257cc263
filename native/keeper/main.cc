// The keeper stands between the host and one command. As a child subreaper it receives every
// orphan of that command, and it ends them all when told to or when the host is gone.

#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "../kernel.h"
#include "../proc.h"
#include "../waking.h"
#include "fence.h"
#include "keeper.h"
#include "launch.h"
#include "relay.h"

namespace tether {
namespace {

// The host starts one keeper with no request, and knows by this status that it speaks our format.
constexpr int kNoRequestStatus = 10;

// Other code in the host may have opened descriptors without close-on-exec.
void CloseInherited() {
  if (syscall(kSysCloseRange, kKeeperSocket + 1, ~0U, 0) == 0) return;
  for (const int fd : ListNumbers("/proc/self/fd").value_or(std::vector<int>{})) {
    if (fd > kKeeperSocket) close(fd);
  }
}

// Enters a fence, then forks a keeper for each socket that the host sends. Commands that share a
// Landlock domain can see and signal one another, and the rules are built only once.
// Returns the socket in each new keeper, and nothing here once the host has hung up.
UniqueFd ServeFence(UniqueFd host, Fields& fence) {
  const Grants grants = TakeGrants(fence);
  const std::string fence_fault = fence.Fault();
  BecomeExpendable();
  const int fence_error = EnterFence(grants);
  WakeForHost(host.get());
  signal(SIGCHLD, SIG_IGN);  // The kernel then reaps the keepers.
  while (auto request = Receive(host.get())) {
    if (request->fds.empty()) continue;
    UniqueFd socket = std::move(request->fds[0]);
    if (request->verb != "fork") request->fields.Reject("unknown", request->verb);
    const std::string fault = fence_fault.empty() ? request->fields.Fault() : fence_fault;
    if (!fault.empty()) {
      ReportRefusal(socket.get(), fault);
    } else if (fence_error) {
      ReportFailure(socket.get(), "landlock", fence_error);
    } else if (const pid_t pid = fork(); pid < 0) {
      ReportFailure(socket.get(), "fork", errno);
    } else if (pid == 0) {
      signal(SIGCHLD, SIG_DFL);
      setsid();
      return socket;
    }
  }
  return {};
}

int Main() {
  UniqueFd socket(kKeeperSocket);
  // Holding the host's directory would keep its file system from being unmounted.
  if (fcntl(socket.get(), F_SETFD, FD_CLOEXEC) < 0 || chdir("/") < 0) return 2;
  CloseInherited();
  auto request = Receive(socket.get());
  if (!request) return kNoRequestStatus;
  if (request->verb == "fence") {
    socket = ServeFence(std::move(socket), request->fields);
    request = Receive(socket.get());
  }
  if (request) Keep(std::move(socket), std::move(*request));
  return 0;
}

}  // namespace
}  // namespace tether

#ifdef __SANITIZE_ADDRESS__
// The leak check at exit stops the process with ptrace, and can spin for ever among our signals.
extern "C" int __lsan_is_turned_off() { return 1; }
#endif

int main(int count, char** words) {
  const bool is_relay = count >= 5 && strcmp(words[1], "relay") == 0;
  return is_relay ? tether::Relay(words + 2) : tether::Main();
}
