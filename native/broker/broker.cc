#include "broker.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "datagram.h"
#include "ip_sockets.h"
#include "metadata.h"
#include "terminals.h"
#include "unix_sockets.h"

namespace tether {
namespace {

// EPERM means that we may not look into the caller, as after it ran a program that it cannot read.
void FailUnread(const Call& call) { call.Fail(errno == EPERM ? EACCES : errno); }

bool HasName(const Address& address) { return address.size > 0; }

class Broker {
 public:
  Broker(UniqueFd host, FencedParent parent, Rules rules)
      : parent_(std::move(parent)),
        writable_(std::move(rules.writable)),
        waits_(std::move(host), parent_.pid),
        ip_(waits_, {rules.closed_ports.begin(), rules.closed_ports.end()},
            {rules.open_ports.begin(), rules.open_ports.end()}),
        unix_(waits_, std::move(rules.open_sockets), std::move(rules.quiet_sockets)) {}

  void Run(int signals) {
    std::vector<pollfd> watched;
    while (true) {
      watched = {{signals, POLLIN, 0}, {parent_.listener.get(), POLLIN, 0}};
      waits_.AddWatches(watched);
      if (poll(watched.data(), watched.size(), waits_.TimeoutMs()) < 0) continue;
      waits_.Resume(&watched[2]);
      if (watched[1].revents & POLLIN) TakeCall();
      // No process has the filter any more, though some may not have been reaped yet.
      if (watched[1].revents & POLLHUP) parent_.listener = {};
      if (watched[0].revents && !ReapAndSeeChildren(signals)) return;
    }
  }

 private:
  // Returns false on ECHILD: we are a subreaper, so nobody is left who could need us.
  bool ReapAndSeeChildren(int signals) {
    signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) < 0) return true;
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0) {
      if (child != parent_.pid) continue;
      if (WIFSTOPPED(status)) {
        // A command has stopped it. It is our unreaped child, so the number is still its own.
        kill(child, SIGCONT);
      } else {
        parent_.pid = 0;
        waits_.ForgetFencedParent();
      }
    }
    return child == 0;
  }

  void TakeCall() {
    const auto call = Call::Receive(parent_.listener.get());
    if (!call) return;
    switch (call->number()) {
      case SYS_connect:
        return Connect(*call);
      case SYS_sendto:
      case SYS_sendmsg:
      case SYS_sendmmsg:
        return Send(*call);
      case SYS_recvfrom:
      case SYS_recvmsg:
        return ip_.Receive(*call);
      case SYS_bind:
        return unix_.NoteBind(*call);
      case SYS_listen:
        return Listen(*call);
      case SYS_ioctl:
        return terminals_.ServeIoctl(*call);
      case SYS_openat:
        return terminals_.ServeOpen(*call, call->int_argument(0), 1);
#ifdef SYS_open
      case SYS_open:
        return terminals_.ServeOpen(*call, AT_FDCWD, 0);
#endif
      default:
        return JudgeMetadataCall(*call, writable_, terminals_);
    }
  }

  void Connect(const Call& call) {
    const auto address = ReadAddress(call, call.argument(1), call.int_argument(2));
    if (!address) return FailUnread(call);
    if (address->family() == AF_UNIX) return unix_.Judge(call, *address);
    // What is left is netlink, AF_UNSPEC, which disconnects, and what the kernel will refuse.
    if (address->family() != AF_INET && address->family() != AF_INET6) return call.Continue();
    const auto socket = Socket::Of(call);
    if (!socket) return FailUnread(call);
    socket->IsIp() ? ip_.Connect(call, socket, *address) : call.Continue();
  }

  void Listen(const Call& call) {
    const auto socket = Socket::Of(call);
    if (!socket) return FailUnread(call);
    socket->IsIp() ? ip_.Listen(call, *socket) : call.Continue();
  }

  void Send(const Call& call) {
    const auto destinations = ReadDestinations(call);
    // Most messages have no address, and a program that we cannot read needs them too.
    if (!destinations && errno == EPERM && call.number() != SYS_sendto) return call.Continue();
    if (!destinations) return FailUnread(call);
    const auto named = std::find_if(destinations->begin(), destinations->end(), HasName);
    if (named == destinations->end()) return call.Continue();

    const auto socket = Socket::Of(call);
    if (!socket) return FailUnread(call);
    if (socket->IsIp()) return ip_.Send(call, socket, *destinations);
    if (socket->Domain() != AF_UNIX) return call.Continue();
    // One call gets one answer, so a batch may name only one socket.
    const bool names_one = std::all_of(named, destinations->end(), [&](const Address& other) {
      return !HasName(other) || UnixName(other) == UnixName(*named);
    });
    names_one ? unix_.Judge(call, *named) : call.Fail(EACCES);
  }

  FencedParent parent_;
  std::vector<std::string> writable_;
  Waits waits_;
  IpSockets ip_;
  UnixSockets unix_;
  Terminals terminals_;
};

}  // namespace

Rules TakeRules(Fields& fields) {
  Rules rules;
  rules.writable = fields.TakeTexts("write");
  rules.closed_ports = fields.TakeNumbers("closedPort");
  rules.open_ports = fields.TakeNumbers("openPort");
  rules.open_sockets = fields.TakeTexts("openSocket");
  rules.quiet_sockets = fields.TakeTexts("quietSocket");
  return rules;
}

void Serve(UniqueFd host, FencedParent parent, Rules rules) {
  // The host started us with every signal blocked, so an early SIGCHLD is still pending.
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  const UniqueFd signals(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) return;
  WakeOnSameProcessor(parent.listener.get());
  Broker(std::move(host), std::move(parent), std::move(rules)).Run(signals.get());
}

}  // namespace tether
