// The broker answers the system calls that a seccomp filter traps inside one fence. It stands
// outside that fence and above its commands, which is where Yama lets it read them:
//
//   host ── broker ── fenced parent ── keepers ── commands
//
// If it dies, trapped calls fail with ENOSYS, so nothing gets out.
//
// The host's first request is one of these. A failure is reported as `failed` or `refused`.
//   probe  report `works` if a broker can be had here
//   serve  with the fenced parent's socket, the path of the `keeper`, and the rules of broker.h

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "../keeper/channel.h"
#include "../kernel.h"
#include "../waking.h"
#include "broker.h"

namespace tether {
namespace {

void Probe(int host) {
  const FencedParent parent = StartFencedParent("", {});
  if (!parent.listener) return ReportFailure(host, parent.failed_step, parent.error);
  waitpid(parent.pid, nullptr, 0);
  Report(host, "works\n");
}

// Each waiting call costs us a descriptor. Commands keep the limit that they would have had.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void StartAndServe(UniqueFd host, Message request) {
  Fields& fields = request.fields;
  if (request.verb != "serve") fields.Reject("unknown", request.verb);
  if (request.fds.size() != 1) fields.Reject("missing", "socket");
  const std::string keeper = fields.TakeText("keeper");
  Rules rules = TakeRules(fields);
  if (const std::string fault = fields.Fault(); !fault.empty()) {
    return ReportRefusal(host.get(), fault);
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return ReportFailure(host.get(), "prctl", errno);
  // Before Linux 6.12 a command can stop us.
  WakeForHost(host.get());
  FencedParent parent = StartFencedParent(keeper, std::move(request.fds[0]));
  if (!parent.listener) return ReportFailure(host.get(), parent.failed_step, parent.error);
  RaiseDescriptorLimit();
  Serve(std::move(host), std::move(parent), std::move(rules));
}

int Main() {
  UniqueFd host(kKeeperSocket);
  // We may outlive the host, and must not hold its directory or what else it had open.
  if (fcntl(host.get(), F_SETFD, FD_CLOEXEC) < 0 || chdir("/") < 0) return 2;
  syscall(kSysCloseRange, kKeeperSocket + 1, ~0U, 0);
  auto request = Receive(host.get());
  if (!request) return 0;
  if (request->verb == "probe") {
    Probe(host.get());
  } else {
    StartAndServe(std::move(host), std::move(*request));
  }
  return 0;
}

}  // namespace
}  // namespace tether

#ifdef __SANITIZE_ADDRESS__
// As in the keeper: the leak check at exit can spin for ever among our blocked signals.
extern "C" int __lsan_is_turned_off() { return 1; }
#endif

int main() { return tether::Main(); }
