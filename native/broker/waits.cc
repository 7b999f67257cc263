#include "waits.h"

#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <climits>

#include "../keeper/channel.h"
#include "../proc.h"

namespace tether {
namespace {

// Nothing announces that a waiting caller was killed or signalled. Deadlines are no finer either.
constexpr int kCheckEveryMs = 50;
// An ancestor can exit while we climb past it. Its children then have a new parent.
constexpr int kMostClimbs = 5;

long long NowMs() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace

void Waits::AskHost(const Call& call, const std::string& question, OnAllowed resume) {
  if (!host_) return call.Fail(EACCES);
  const std::string who = std::to_string(FindKeeper(call)) + " " + std::to_string(call.Process());
  if (!call.IsWaiting()) return;
  questions_.emplace(++last_id_, Question{call, std::move(resume)});
  TellHost("ask " + std::to_string(last_id_) + " " + who + " " + question);
}

void Waits::AwaitSocket(const Call& call, pollfd socket, long long timeout_ms, OnSocket resume) {
  const long long deadline = timeout_ms < 0 ? LLONG_MAX : NowMs() + timeout_ms;
  socket_waits_.push_back({call, socket, deadline, NowMs() + kCheckEveryMs, std::move(resume)});
}

void Waits::TellHost(const std::string& line) {
  if (!host_) return;
  unsent_ += line + "\n";
  Flush();
}

void Waits::AddWatches(std::vector<pollfd>& watched) const {
  const short host_events = unsent_.empty() ? POLLIN : POLLIN | POLLOUT;
  watched.push_back({host_.get(), host_events, 0});
  for (const SocketWait& wait : socket_waits_) watched.push_back(wait.socket);
}

int Waits::TimeoutMs() const {
  return questions_.empty() && socket_waits_.empty() ? -1 : kCheckEveryMs;
}

void Waits::Resume(const pollfd* polled) {
  // First, while the list is still the one that was polled.
  ResumeSocketWaits(polled + 1);
  if (polled[0].revents & POLLOUT) Flush();
  if (polled[0].revents & ~POLLOUT) TakeMessage();
  DropKilledCallers();
}

void Waits::ResumeSocketWaits(const pollfd* polled) {
  for (SocketWait& wait : std::exchange(socket_waits_, {})) {
    const bool is_ready = (polled++)->revents != 0;
    if (is_ready || NowMs() >= wait.deadline) {
      wait.resume(wait.call, is_ready ? 0 : ETIMEDOUT);
    } else if (const int error = CheckForSignal(wait)) {
      wait.resume(wait.call, error);
    } else {
      socket_waits_.push_back(std::move(wait));
    }
  }
}

int Waits::CheckForSignal(SocketWait& wait) {
  if (NowMs() < wait.next_signal_check) return 0;
  wait.next_signal_check = NowMs() + kCheckEveryMs;
  return wait.call.ErrorForPendingSignal();
}

void Waits::TakeMessage() {
  auto message = Receive(host_.get());
  if (!message) return LoseHost();
  Fields& fields = message->fields;
  const long long id = fields.TakeNumber("id");
  const auto port = static_cast<uint16_t>(fields.TakeNumber("port"));
  TakeAnswer(id, message->verb == "allow" && fields.Fault().empty(), port);
}

void Waits::TakeAnswer(long long id, bool allowed, uint16_t port) {
  auto entry = questions_.extract(id);
  if (!entry || !entry.mapped().call.IsWaiting()) return;
  const Question& question = entry.mapped();
  allowed ? question.resume(question.call, port) : question.call.Fail(EACCES);
}

void Waits::LoseHost() {
  host_ = {};
  unsent_.clear();
  for (const auto& entry : std::exchange(questions_, {})) entry.second.call.Fail(EACCES);
}

void Waits::DropKilledCallers() {
  if (TimeoutMs() < 0 || NowMs() < next_check_) return;
  next_check_ = NowMs() + kCheckEveryMs;
  for (auto& [id, question] : std::exchange(questions_, {})) {
    if (question.call.IsWaiting()) questions_.emplace(id, std::move(question));
  }
  for (SocketWait& wait : std::exchange(socket_waits_, {})) {
    if (wait.call.IsWaiting()) socket_waits_.push_back(std::move(wait));
  }
}

// A host that is busy must not stop us, and one that is gone is noticed by Receive.
void Waits::Flush() {
  const ssize_t sent =
      send(host_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent > 0) unsent_.erase(0, sent);
}

// Every process of a command stays below its keeper, which is a child of the fenced parent or, once
// that has gone, of ours. Returns 0 if the caller has gone.
pid_t Waits::FindKeeper(const Call& call) const {
  const pid_t self = getpid();
  for (int climb = 0; climb < kMostClimbs; climb++) {
    auto process = ReadProcess(call.thread());
    for (; process; process = ReadProcess(process->parent)) {
      if (process->parent == fenced_parent_ || process->parent == self) return process->pid;
    }
  }
  return 0;
}

}  // namespace tether
