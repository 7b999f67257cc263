#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "../unique_fd.h"

namespace tether {

// One trapped system call. Its thread waits until exactly one of the answers below is given.
class Call {
 public:
  // Returns nothing if the caller was interrupted before we came to it.
  static std::optional<Call> Receive(int listener);

  [[nodiscard]] int number() const { return notice_.data.nr; }
  [[nodiscard]] uint64_t argument(int index) const { return notice_.data.args[index]; }
  [[nodiscard]] int int_argument(int index) const { return static_cast<int>(argument(index)); }
  [[nodiscard]] pid_t thread() const { return static_cast<pid_t>(notice_.pid); }
  // The process of that thread, or 0 if it has gone.
  [[nodiscard]] pid_t Process() const;
  // A waiting thread runs no signal handler. Returns the error with which to end the call so that
  // a pending signal is handled, or 0 if there is none.
  [[nodiscard]] int ErrorForPendingSignal() const;

  // While this holds, the thread's number is still its own. Ask after reading and before acting.
  [[nodiscard]] bool IsWaiting() const;

  // These reach into the caller, and set errno when they fail.
  [[nodiscard]] bool Read(uint64_t address, void* target, size_t size) const;
  [[nodiscard]] bool Write(uint64_t address, const void* source, size_t size) const;
  [[nodiscard]] std::optional<std::string> ReadPath(uint64_t address) const;
  [[nodiscard]] UniqueFd CopyDescriptor(int fd) const;

  // The kernel makes the call. Another thread can change its arguments first, which we accept.
  void Continue() const;
  void Fail(int error) const;
  void Return(long value) const;
  // Returns `result`, or fails with errno if it is negative.
  void Finish(long result) const;
  void ReturnDescriptor(int fd, bool close_on_exec) const;

 private:
  explicit Call(int listener) : listener_(listener) {}
  void Answer(long value, int error, uint32_t flags) const;

  int listener_;
  seccomp_notif notice_{};
};

// Lets a call and its answer stay on one processor, which halves the cost. Needs Linux 6.6.
void WakeOnSameProcessor(int listener);

}  // namespace tether
