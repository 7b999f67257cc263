#pragma once

#include <poll.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "call.h"

namespace tether {

// The calls that cannot be answered yet, and the host that some of them wait for. Nothing here
// blocks, so a waiting call holds up no other. The messages are described in broker.h.
class Waits {
 public:
  // `port` is the gateway's, or 0 if the call may go where it asked to.
  using OnAllowed = std::function<void(const Call& call, uint16_t port)>;
  // `error` is 0 if the socket is ready, ETIMEDOUT, or the one for a pending signal.
  using OnSocket = std::function<void(const Call& call, int error)>;

  Waits(UniqueFd host, pid_t fenced_parent)
      : host_(std::move(host)), fenced_parent_(fenced_parent) {}

  // Asks the host. A refusal, or a host that is gone, fails the call with EACCES.
  void AskHost(const Call& call, const std::string& question, OnAllowed resume);
  // `resume` must keep the socket open. A negative timeout means none.
  void AwaitSocket(const Call& call, pollfd socket, long long timeout_ms, OnSocket resume);
  void TellHost(const std::string& line);
  // It has been reaped, so its number may become that of a command.
  void ForgetFencedParent() { fenced_parent_ = 0; }

  // One turn of the loop: add what to poll for, poll, and hand back the same entries.
  void AddWatches(std::vector<pollfd>& watched) const;
  [[nodiscard]] int TimeoutMs() const;
  void Resume(const pollfd* polled);

 private:
  struct Question {
    Call call;
    OnAllowed resume;
  };
  struct SocketWait {
    Call call;
    pollfd socket;
    long long deadline;
    long long next_signal_check;
    OnSocket resume;
  };

  void ResumeSocketWaits(const pollfd* polled);
  // Returns the error for a pending signal, or 0. It reads /proc, so it does not look every turn.
  static int CheckForSignal(SocketWait& wait);
  void TakeMessage();
  void TakeAnswer(long long id, bool allowed, uint16_t port);
  void LoseHost();
  void DropKilledCallers();
  void Flush();
  [[nodiscard]] pid_t FindKeeper(const Call& call) const;

  UniqueFd host_;
  pid_t fenced_parent_;
  std::string unsent_;
  std::map<long long, Question> questions_;
  std::vector<SocketWait> socket_waits_;
  long long last_id_ = 0;
  long long next_check_ = 0;
};

}  // namespace tether
