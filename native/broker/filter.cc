#include "filter.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdint>
#include <vector>

#include "../seccomp.h"
#include "metadata.h"

namespace tether {
namespace {

using namespace seccomp;

#if defined(__x86_64__)
// socketcall, sendmmsg, socket, connect, sendto and sendmsg of i386.
const std::vector<uint32_t> kSocketCallsOf32Bits = {102, 345, 359, 362, 369, 370};
#elif defined(__aarch64__)
// socket, connect, sendto, sendmsg and sendmmsg of 32-bit ARM.
const std::vector<uint32_t> kSocketCallsOf32Bits = {281, 283, 290, 296, 374};
#else
const std::vector<uint32_t> kSocketCallsOf32Bits;
#endif

constexpr uint32_t kSocketTypeMask = 0xf;
// Once we have received a call, only a fatal signal ends its wait. Any other would restart a call
// that we may have made already, and Go sends itself signals all the time.
constexpr unsigned kWaitKillableRecv = 1 << 5;

Code Trap() { return Return(SECCOMP_RET_USER_NOTIF); }

Code TrapUnlessNull(int index) {
  return LoadArgument(index) + IfAnyBit(~0U, Trap()) + LoadHighHalf(index) + IfAnyBit(~0U, Trap()) +
         Allow();
}

// TCP Fast Open would connect without `connect`.
Code RefuseFastOpen(int flags_index) {
  return LoadArgument(flags_index) + IfAnyBit(MSG_FASTOPEN, Fail(EOPNOTSUPP));
}

Code AllowOnlyProtocol(uint32_t protocol) {
  return LoadArgument(2) + IfEqual(0, Allow()) + IfEqual(protocol, Allow()) + Fail(EPROTONOSUPPORT);
}

Code AllowOnlyKnownSockets() {
  const Code ip = LoadArgument(1) + KeepBits(kSocketTypeMask) +
                  IfEqual(SOCK_STREAM, AllowOnlyProtocol(IPPROTO_TCP)) +
                  IfEqual(SOCK_DGRAM, AllowOnlyProtocol(IPPROTO_UDP)) + Fail(EPERM);
  return LoadArgument(0) + IfEqual(AF_UNIX, Allow()) + IfEqual(AF_NETLINK, Allow()) +
         IfEqual(AF_INET, ip) + IfEqual(AF_INET6, ip) + Fail(EAFNOSUPPORT);
}

// A filter cannot read a path. Terminals are opened for writing and never created, which is rare.
Code TrapPossibleTerminal(int flags_index) {
  return LoadArgument(flags_index) + IfAnyBit(O_CREAT | O_DIRECTORY, Allow()) +
         IfAnyBit(O_WRONLY | O_RDWR, Trap()) + Allow();
}

Code TerminalRules() {
  const Code requests = LoadArgument(1) + IfEqual(TIOCSPTLCK, Trap()) +
                        IfEqual(TIOCGPTPEER, Trap()) + IfEqual(TIOCSTI, Fail(EPERM)) +
                        IfEqual(TIOCLINUX, Fail(EPERM)) + Allow();
  Code code = IfEqual(SYS_ioctl, requests) + IfEqual(SYS_openat, TrapPossibleTerminal(2));
#ifdef SYS_open
  code = code + IfEqual(SYS_open, TrapPossibleTerminal(1));
#endif
  return code;
}

Code SocketRules() {
  return IfEqual(SYS_socket, AllowOnlyKnownSockets()) +
         IfEqual(SYS_socketpair, AllowOnlyKnownSockets()) + IfEqual(SYS_connect, Trap()) +
         IfEqual(SYS_bind, Trap()) + IfEqual(SYS_listen, Trap()) +
         IfEqual(SYS_sendto, RefuseFastOpen(3) + TrapUnlessNull(4)) +
         IfEqual(SYS_sendmsg, RefuseFastOpen(2) + Trap()) +
         IfEqual(SYS_sendmmsg, RefuseFastOpen(3) + Trap()) +
         IfEqual(SYS_recvfrom, TrapUnlessNull(4)) +
         // Resolvers pass no flags. Keepers pass some, so they hear the host even if we have died.
         IfEqual(SYS_recvmsg, LoadArgument(2) + IfEqual(0, Trap()) + Allow());
}

Code MetadataRules() {
  Code code;
  // With a null path, these calls name a descriptor.
  for (const MetadataCall& call : MetadataCalls()) {
    code = code + IfEqual(call.number, TrapUnlessNull(call.path_index));
  }
  return code;
}

// We could not read a process that is not dumpable, as ssh-agent and gpg-agent make themselves.
Code StayDumpable() {
  const Code turning_off = LoadArgument(1) + IfEqual(0, Fail(0)) + Allow();
  return IfEqual(SYS_prctl, LoadArgument(0) + IfEqual(PR_SET_DUMPABLE, turning_off) + Allow());
}

Code SocketRulesOf32Bits() {
  Code code;
  for (const uint32_t call : kSocketCallsOf32Bits) code = code + IfEqual(call, Fail(EACCES));
  return code;
}

}  // namespace

UniqueFd InstallFilter() {
  const Code rules = TerminalRules() + SocketRules() + MetadataRules() + StayDumpable();
  const unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | kWaitKillableRecv;
  return UniqueFd(InstallRules(rules, SocketRulesOf32Bits(), flags));
}

}  // namespace tether
