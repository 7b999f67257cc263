#include "truncation.h"

#include <fcntl.h>

#include "../seccomp.h"

namespace tether {
namespace {

using namespace seccomp;

// The numbers of i386, or of 32-bit ARM.
constexpr uint32_t kOpen32 = 5, kTruncate32 = 92, kTruncateLarge32 = 193;
#ifdef __x86_64__
constexpr uint32_t kOpenat32 = 295, kOpenByHandle32 = 342;
#else
constexpr uint32_t kOpenat32 = 322, kOpenByHandle32 = 371;
#endif

// O_TRUNC also acts with O_RDONLY, and with the mode 3, which neither reads nor writes.
Code TruncateOnlyIfWriting(int flags_index) {
  constexpr uint32_t kModeBits = 3;
  return LoadArgument(flags_index) + KeepBits(O_TRUNC | kModeBits) +
         IfEqual(O_TRUNC | O_RDONLY, Fail(EACCES)) + IfEqual(O_TRUNC | kModeBits, Fail(EACCES)) +
         Allow();
}

Code OpenRules(uint32_t openat, uint32_t open_by_handle) {
  // A filter cannot read the flags of openat2. Its callers expect kernels that lack it.
  return IfEqual(openat, TruncateOnlyIfWriting(2)) +
         IfEqual(open_by_handle, TruncateOnlyIfWriting(2)) + IfEqual(kSysOpenat2, Fail(ENOSYS));
}

}  // namespace

bool RefuseTruncationWithoutWriting(bool brokered) {
  Code rules = OpenRules(SYS_openat, SYS_open_by_handle_at);
#ifdef SYS_open
  rules = rules + IfEqual(SYS_open, TruncateOnlyIfWriting(1));
#endif
  if (!brokered) rules = rules + IfEqual(SYS_truncate, Fail(EACCES));
  const Code rules_of_32_bits =
      OpenRules(kOpenat32, kOpenByHandle32) + IfEqual(kOpen32, TruncateOnlyIfWriting(1)) +
      IfEqual(kTruncate32, Fail(EACCES)) + IfEqual(kTruncateLarge32, Fail(EACCES));
  return InstallRules(rules, rules_of_32_bits, 0) == 0;
}

}  // namespace tether
