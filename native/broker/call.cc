#include "call.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "../kernel.h"
#include "../proc.h"
#include "filter.h"

namespace tether {
namespace {

// From <linux/seccomp.h> and <linux/pidfd.h>, which may be old at build time.
struct AddDescriptor {
  uint64_t id;
  uint32_t flags, source, target, target_flags;
};
constexpr auto kIsValid = _IOW('!', 2, uint64_t);
constexpr auto kAddDescriptor = _IOW('!', 3, AddDescriptor);
constexpr auto kSetFlags = _IOW('!', 4, uint64_t);
constexpr uint32_t kContinue = 1, kAddAndAnswer = 2, kSyncWakeUp = 1;
constexpr unsigned kPidfdOfThread = O_EXCL;

// The kernel's ERESTARTSYS: it runs the handler, and then restarts the call or gives EINTR.
constexpr int kRestartAfterSignal = 512;

constexpr size_t kSmallestPage = 4096;

constexpr uint64_t SignalBit(int signo) { return uint64_t{1} << (signo - 1); }
constexpr uint64_t kRequestsToEnd = SignalBit(SIGHUP) | SignalBit(SIGINT) | SignalBit(SIGTERM);

std::string ReadStatus(pid_t thread) { return ReadFile(ProcPath(thread, "status")).value_or(""); }

// Returns 0 if the field is missing.
uint64_t StatusNumber(const std::string& status, const std::string& field, int base) {
  const std::string label = "\n" + field + ":";
  const size_t at = status.find(label);
  return at == std::string::npos ? 0 : strtoull(status.c_str() + at + label.size(), nullptr, base);
}

bool MovedAll(ssize_t count, size_t size) {
  if (count >= 0 && static_cast<size_t>(count) < size) errno = EFAULT;
  return static_cast<size_t>(count) == size;
}

}  // namespace

std::optional<Call> Call::Receive(int listener) {
  Call call(listener);
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call.notice_) < 0) return std::nullopt;
  return call;
}

pid_t Call::Process() const {
  return static_cast<pid_t>(StatusNumber(ReadStatus(thread()), "Tgid", 10));
}

int Call::ErrorForPendingSignal() const {
  const std::string status = ReadStatus(thread());
  const uint64_t unblocked = ~StatusNumber(status, "SigBlk", 16);
  const uint64_t for_thread = StatusNumber(status, "SigPnd", 16) & unblocked;
  const uint64_t for_process = StatusNumber(status, "ShdPnd", 16) & unblocked;
  const bool is_only_thread = StatusNumber(status, "Threads", 10) == 1;
  if (for_thread || (for_process && is_only_thread)) return kRestartAfterSignal;
  // Another thread may take this signal, and the waiting one would then get ERESTARTSYS as its
  // errno. EINTR is safe, but would surprise a program that asked for restarts, so it is kept for
  // requests to end.
  return (for_process & kRequestsToEnd) ? EINTR : 0;
}

bool Call::IsWaiting() const { return ioctl(listener_, kIsValid, &notice_.id) == 0; }

bool Call::Read(uint64_t address, void* target, size_t size) const {
  const iovec ours{target, size}, theirs{reinterpret_cast<void*>(address), size};
  return MovedAll(process_vm_readv(thread(), &ours, 1, &theirs, 1, 0), size);
}

bool Call::Write(uint64_t address, const void* source, size_t size) const {
  const iovec ours{const_cast<void*>(source), size}, theirs{reinterpret_cast<void*>(address), size};
  return IsWaiting() && MovedAll(process_vm_writev(thread(), &ours, 1, &theirs, 1, 0), size);
}

std::optional<std::string> Call::ReadPath(uint64_t address) const {
  std::string path;
  while (path.size() < PATH_MAX) {
    // Page by page, since the one after the text's end may not be mapped.
    char page[kSmallestPage];
    const size_t size = kSmallestPage - (address + path.size()) % kSmallestPage;
    if (!Read(address + path.size(), page, size)) return std::nullopt;
    const size_t length = strnlen(page, size);
    path.append(page, length);
    if (length < size) return path;
  }
  errno = ENAMETOOLONG;
  return std::nullopt;
}

UniqueFd Call::CopyDescriptor(int fd) const {
  long pidfd = syscall(kSysPidfdOpen, thread(), kPidfdOfThread);
  // Before Linux 6.9, only a whole process has a pidfd.
  if (pidfd < 0 && errno == EINVAL) pidfd = syscall(kSysPidfdOpen, Process(), 0);
  const UniqueFd caller(static_cast<int>(pidfd));
  if (!caller || !IsWaiting()) return {};
  return UniqueFd(static_cast<int>(syscall(kSysPidfdGetfd, caller.get(), fd, 0)));
}

void Call::Continue() const { Answer(0, 0, kContinue); }
void Call::Fail(int error) const { Answer(0, error, 0); }
void Call::Return(long value) const { Answer(value, 0, 0); }
void Call::Finish(long result) const { result < 0 ? Fail(errno) : Return(result); }

void Call::ReturnDescriptor(int fd, bool close_on_exec) const {
  const uint32_t flags = close_on_exec ? O_CLOEXEC : 0;
  const AddDescriptor request{notice_.id, kAddAndAnswer, static_cast<uint32_t>(fd), 0, flags};
  if (ioctl(listener_, kAddDescriptor, &request) < 0) Fail(errno);
}

// This fails only if the caller has been killed.
void Call::Answer(long value, int error, uint32_t flags) const {
  seccomp_notif_resp answer{notice_.id, value, -error, flags};
  ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void WakeOnSameProcessor(int listener) { ioctl(listener, kSetFlags, uint64_t{kSyncWakeUp}); }

}  // namespace tether
