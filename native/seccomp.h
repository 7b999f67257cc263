#pragma once

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernel.h"

// Writes and installs seccomp filters.
namespace tether::seccomp {

#if defined(__x86_64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
// No filter is installed here. The keeper and the addon must still build.
constexpr uint32_t kArchitecture = 0;
#endif

constexpr uint32_t kX32Bit = 0x40000000;

// A piece of a filter. It either returns a verdict or falls through to the next piece.
using Code = std::vector<sock_filter>;

inline Code operator+(Code first, const Code& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Code Return(uint32_t verdict) { return {BPF_STMT(BPF_RET | BPF_K, verdict)}; }
inline Code Allow() { return Return(SECCOMP_RET_ALLOW); }
inline Code Fail(uint32_t error) { return Return(SECCOMP_RET_ERRNO | error); }

inline Code Load(uint32_t offset) { return {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)}; }
// The low half, which is all that the kernel reads of an int. Both architectures are little-endian.
inline Code LoadArgument(int index) { return Load(offsetof(seccomp_data, args) + 8 * index); }
inline Code LoadHighHalf(int index) { return Load(offsetof(seccomp_data, args) + 8 * index + 4); }
inline Code KeepBits(uint32_t mask) { return {BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask)}; }

// These test what was loaded last. `then` must return a verdict, and be short enough to jump over.
inline Code If(uint16_t test, uint32_t value, const Code& then) {
  const auto length = static_cast<uint8_t>(then.size());
  return Code{{static_cast<uint16_t>(BPF_JMP | test | BPF_K), 0, length, value}} + then;
}
inline Code IfEqual(uint32_t value, const Code& then) { return If(BPF_JEQ, value, then); }
inline Code IfAnyBit(uint32_t bits, const Code& then) { return If(BPF_JSET, bits, then); }

// Puts this process and all that it starts under the rules, which find the call's number loaded.
// What they do not answer is allowed. Returns what seccomp(2) does.
inline int InstallRules(const Code& rules, const Code& rules_of_32_bits, unsigned flags) {
  if (kArchitecture == 0) {
    errno = ENOSYS;
    return -1;
  }
  // A ring makes calls that no filter sees.
  const Code number = Load(offsetof(seccomp_data, nr)) + IfEqual(kSysIoUringSetup, Fail(ENOSYS));
  const Code of_32_bits = number + rules_of_32_bits + Allow();
  const Code skip_if_native = {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kArchitecture,
                                        static_cast<uint8_t>(of_32_bits.size()), 0)};
  Code code = Load(offsetof(seccomp_data, arch)) + skip_if_native + of_32_bits + number +
              IfAnyBit(kX32Bit, Fail(ENOSYS)) + rules + Allow();
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) return -1;
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

}  // namespace tether::seccomp
