#include "keeper.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "../waking.h"
#include "fence.h"
#include "launch.h"
#include "log.h"
#include "tree.h"

namespace tether {
namespace {

// Until KILL has reached it, a little after the grace, a command can still stop us.
constexpr long long kLastStopMs = 1000;

long long NowMs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

std::string Micros(const timeval& time) {
  return std::to_string(time.tv_sec * 1000000LL + time.tv_usec);
}

// A `pkill` inside the fence must not end other commands through their keepers. Where the kernel
// scopes signals, a sender outside is one that we may not signal in turn. A sender that has already
// exited cannot be placed, and is ignored: the host stays until we have ended.
bool MayComeFromFence(pid_t sender) {
  if (!ScopesSignals() || sender == 0) return false;
  return kill(sender, 0) == 0 || errno != EPERM;
}

class Keeper {
 public:
  Keeper(UniqueFd socket, UniqueFd signals, Launched command)
      : socket_(std::move(socket)), signals_(std::move(signals)), command_(std::move(command)) {}

  void Run() {
    while (ReapAndSeeChildren()) {
      if (kill_at_) ContinueStopping();
      Report(socket_.get(), std::exchange(news_, {}));
      WaitForEvent();
    }
    if (absorbing_) {
      for (const UniqueFd& output : command_.outputs) log_.Absorb(output.get());
    }
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    Report(socket_.get(), news_ + "settled " + Micros(usage.ru_utime) + " " +
                              Micros(usage.ru_stime) + " " + std::to_string(usage.ru_maxrss) + " " +
                              std::to_string(last_status_) + "\n");
  }

 private:
  [[nodiscard]] bool Killing() const { return kill_at_ && NowMs() >= *kill_at_; }

  // Returns false on ECHILD, which is the proof: every orphan comes to a subreaper, so having no
  // child means having no descendant.
  bool ReapAndSeeChildren() {
    // Bounded, so that a stream of exits cannot keep us from the host's messages.
    for (int reaped = 0; reaped < 256; reaped++) {
      siginfo_t child{};
      if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
        return errno != ECHILD;
      more_to_reap_ = child.si_pid != 0;
      if (!more_to_reap_) break;
      if (Killing()) tree_.KillGroupOf(child.si_pid);
      waitpid(child.si_pid, &last_status_, __WALL);
      if (child.si_pid == command_.leader && !std::exchange(leader_exited_, true)) {
        news_ += "exited " + std::to_string(last_status_) + "\n";
      }
    }
    // Once the number is free the host must not signal it, as it would if we were killed.
    if (leader_exited_ && !ungrouped_ && kill(-command_.leader, 0) < 0 && errno == ESRCH) {
      ungrouped_ = true;
      news_ += "ungrouped\n";
    }
    return true;
  }

  void BeginStopping() {
    // The host may be gone, and a handler of TERM may stop us.
    WakeAfter(command_.grace_ms + kLastStopMs);
    tree_.TerminateAll();
    kill_at_ = NowMs() + command_.grace_ms;
  }

  void ContinueStopping() {
    if (tree_.OnlySparedRemain()) {
      kill_at_.reset();
      tree_.OwnOnly({});
      news_ += "spared\n";
    } else if (Killing()) {
      tree_.KillChildren();
    } else {
      tree_.TerminateNewOrphans();
    }
  }

  void StopEverything() {
    if (std::exchange(doomed_, true)) return;
    tree_.OwnAll();
    BeginStopping();
  }

  // Also cuts short a grace that has begun.
  void KillEverything() {
    doomed_ = true;
    tree_.OwnAll();
    kill_at_ = NowMs();
  }

  void Leave() {
    absorbing_ = true;
    if (!kill_at_) BeginStopping();
  }

  [[nodiscard]] int TimeoutMs() const {
    if (more_to_reap_) return 0;
    if (!kill_at_) return -1;
    const long long remaining = *kill_at_ - NowMs();
    // Adopting an orphan raises no signal, so KILL is repeated, less often the longer it fails.
    return static_cast<int>(remaining > 0 ? remaining : std::clamp(-remaining / 4, 1LL, 1000LL));
  }

  void WaitForEvent() {
    std::vector<pollfd> watched{{signals_.get(), POLLIN, 0}, {socket_.get(), POLLIN, 0}};
    if (absorbing_) {
      for (const UniqueFd& output : command_.outputs) watched.push_back({output.get(), POLLIN, 0});
    }
    if (poll(watched.data(), watched.size(), TimeoutMs()) <= 0) return;
    if (watched[0].revents) TakeSignals();
    if (watched[1].revents) TakeMessage();
    for (size_t at = 2; at < watched.size(); at++) {
      if (watched[at].revents && !log_.Absorb(watched[at].fd)) command_.outputs[at - 2] = {};
    }
  }

  void TakeSignals() {
    signalfd_siginfo signals[2] = {};
    if (read(signals_.get(), signals, sizeof signals) < 0) return;
    for (const auto& signal : signals) {
      if (signal.ssi_signo == SIGTERM && !MayComeFromFence(signal.ssi_pid)) StopEverything();
    }
  }

  void TakeMessage() {
    auto message = Receive(socket_.get());
    if (!message) {
      socket_ = {};
      return Leave();
    }
    Fields& fields = message->fields;
    if (message->verb == "stop") {
      if (Accept(fields)) StopEverything();
    } else if (message->verb == "kill") {
      if (Accept(fields)) KillEverything();
    } else if (message->verb == "leave") {
      if (Accept(fields)) Leave();
    } else if (message->verb == "keep") {
      const auto sessions = fields.TakeNumbers("ownedSession");
      if (Accept(fields) && !doomed_) tree_.OwnOnly({sessions.begin(), sessions.end()});
    } else if (message->verb == "log") {
      const off_t limit = fields.TakeNumber("limitBytes");
      if (!Accept(fields)) return;
      absorbing_ = true;
      if (!message->fds.empty()) log_ = Log(std::move(message->fds[0]), limit);
    } else {
      fields.Reject("unknown", message->verb);
      Accept(fields);
    }
  }

  // A host that we do not understand cannot control the command, so the command must not go on.
  bool Accept(Fields& fields) {
    const std::string fault = fields.Fault();
    if (fault.empty()) return true;
    ReportRefusal(socket_.get(), fault);
    StopEverything();
    return false;
  }

  UniqueFd socket_;
  UniqueFd signals_;
  Launched command_;
  Tree tree_;
  Log log_;
  std::string news_;
  // Set while stopping: when the grace ends.
  std::optional<long long> kill_at_;
  int last_status_ = 0;
  bool doomed_ = false;
  bool absorbing_ = false;
  bool more_to_reap_ = false;
  bool leader_exited_ = false;
  bool ungrouped_ = false;
};

}  // namespace

void Keep(UniqueFd socket, Message request) {
  // The host started us with every signal blocked. These two are the only ones that we act on.
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  UniqueFd signals(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) return ReportFailure(socket.get(), "signalfd", errno);
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return ReportFailure(socket.get(), "prctl", errno);
  WakeForHost(socket.get());

  if (auto command = Launch(socket.get(), std::move(request))) {
    Keeper(std::move(socket), std::move(signals), std::move(*command)).Run();
  }
}

}  // namespace tether
