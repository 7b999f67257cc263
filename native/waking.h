#pragma once

// A command can stop its keeper, the fenced parent or the broker. A stopped process hears nothing,
// so the kernel is asked beforehand to continue it. A stray CONT does no harm.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

namespace tether {

// When the host writes or hangs up, even if it is not our parent.
inline void WakeForHost(int socket) {
  fcntl(socket, F_SETOWN, getpid());
  fcntl(socket, F_SETSIG, SIGCONT);
  fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_ASYNC);
  // A socket sends no signal during a read, and a STOP may not have ended ours yet.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
}

// Once. The raw calls need no librt.
inline void WakeAfter(long long ms) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGCONT;
  int timer = 0;
  if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) < 0) return;
  const itimerspec when{{},
                        {static_cast<time_t>(ms / 1000), static_cast<long>(ms % 1000 * 1000000)}};
  syscall(SYS_timer_settime, timer, 0, &when, nullptr);
}

}  // namespace tether
