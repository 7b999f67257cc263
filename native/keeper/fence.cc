#include "fence.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdint>

#include "../kernel.h"
#include "../unique_fd.h"
#include "truncation.h"

namespace tether {
namespace {

// From <linux/landlock.h> and <linux/capability.h>, which may be old or absent at build time.
constexpr uint64_t kExecute = 1 << 0, kWriteFile = 1 << 1, kReadFile = 1 << 2, kReadDir = 1 << 3;
constexpr uint64_t kRemoveDir = 1 << 4, kRemoveFile = 1 << 5, kMakeSocket = 1 << 9;
constexpr uint64_t kMakeChar = 1 << 6, kMakeBlock = 1 << 11, kTruncate = 1 << 14;
constexpr uint64_t kRightsOfAbi3 = (1 << 15) - 1;
constexpr uint64_t kConnectTcp = 1 << 1;
constexpr uint64_t kScopeAbstractSockets = 1 << 0, kScopeSignal = 1 << 1;
constexpr int kRulePathBeneath = 1;
constexpr uint32_t kCapabilityVersion3 = 0x20080522;
// SYS_MODULE, SYS_RAWIO, SYS_PTRACE, SYS_ADMIN, SYS_BOOT, PERFMON and BPF.
constexpr int kCapabilitiesPastTheFence[] = {16, 17, 19, 21, 22, 38, 39};

struct RulesetAttributes {
  uint64_t handled_files, handled_network, scoped;
};
struct __attribute__((packed)) PathBeneath {
  uint64_t allowed;
  int32_t fd;
};

constexpr uint64_t kReadRights = kReadDir | kReadFile | kExecute;
// A device node made in a writable folder would open the disk behind it.
constexpr uint64_t kWriteRights = kRightsOfAbi3 & ~(kMakeChar | kMakeBlock);

bool scopes_signals = false;

// A grant that cannot be made only leaves the fence tighter.
void Grant(int ruleset, const std::string& path, uint64_t rights) {
  const UniqueFd target(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status = {};
  if (!target || fstat(target.get(), &status) < 0 || S_ISLNK(status.st_mode)) return;
  PathBeneath rule{rights, target.get()};
  if (!S_ISDIR(status.st_mode)) rule.allowed &= kExecute | kWriteFile | kReadFile | kTruncate;
  syscall(kSysLandlockAddRule, ruleset, kRulePathBeneath, &rule, 0);
}

// With these, root reads other processes' memory and environment whatever Landlock says. Under
// no_new_privs an exec cannot bring them back.
bool DropCapabilities() {
  uint32_t header[2] = {kCapabilityVersion3, 0};
  uint32_t sets[2][3] = {};
  if (syscall(SYS_capget, header, sets) < 0) return false;
  for (const int capability : kCapabilitiesPastTheFence) {
    for (uint32_t& set : sets[capability / 32]) set &= ~(1U << capability % 32);
  }
  return syscall(SYS_capset, header, sets) == 0;
}

}  // namespace

Grants TakeGrants(Fields& fields) {
  Grants grants;
  grants.list = fields.TakeTexts("list");
  grants.read = fields.TakeTexts("read");
  grants.write = fields.TakeTexts("write");
  grants.sockets = fields.TakeTexts("sockets");
  grants.rmdir = fields.TakeTexts("rmdir");
  grants.brokered = !fields.TakeTexts("brokered").empty();
  return grants;
}

int EnterFence(const Grants& grants) {
  const long abi = syscall(kSysLandlockCreateRuleset, nullptr, 0, kLandlockAskVersion);
  if (abi < 0) return errno;
  const bool governs_truncation = abi >= kLandlockWithTruncation;
  const uint64_t handled = governs_truncation ? kRightsOfAbi3 : kRightsOfAbi3 & ~kTruncate;
  // Older kernels accept the longer structure as long as the fields they do not know are zero.
  RulesetAttributes attributes{handled, 0, abi >= 6 ? kScopeSignal : 0};
  // The rights for unix paths and UDP stay off: they would refuse calls that the broker allows.
  if (grants.brokered && abi >= 4) attributes.handled_network = kConnectTcp;
  if (grants.brokered && abi >= 6) attributes.scoped |= kScopeAbstractSockets;
  const UniqueFd ruleset(
      static_cast<int>(syscall(kSysLandlockCreateRuleset, &attributes, sizeof attributes, 0)));
  if (!ruleset) return errno;
  for (const std::string& path : grants.list) Grant(ruleset.get(), path, kReadDir);
  for (const std::string& path : grants.read) Grant(ruleset.get(), path, kReadRights);
  for (const std::string& path : grants.write) Grant(ruleset.get(), path, kWriteRights & handled);
  for (const std::string& path : grants.sockets) {
    Grant(ruleset.get(), path, kMakeSocket | kRemoveFile);
  }
  for (const std::string& path : grants.rmdir) Grant(ruleset.get(), path, kRemoveDir);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || !DropCapabilities()) return errno;
  if (syscall(kSysLandlockRestrictSelf, ruleset.get(), 0) < 0) return errno;
  if (!governs_truncation && !RefuseTruncationWithoutWriting(grants.brokered)) return errno;
  scopes_signals = attributes.scoped & kScopeSignal;
  return 0;
}

bool ScopesSignals() { return scopes_signals; }

}  // namespace tether
