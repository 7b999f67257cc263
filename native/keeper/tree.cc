#include "tree.h"

#include <csignal>

namespace tether {

bool Tree::OwnsSession(pid_t session) const {
  return !owned_sessions_ || owned_sessions_->count(session);
}

std::vector<Process> Tree::ListOwned(bool direct_only) {
  // With some sessions spared, only a full walk finds those that owned processes have opened.
  Listing listing = ListDescendants(getpid(), direct_only && !owned_sessions_);
  last_listing_readable_ = listing.readable;
  std::vector<Process> owned;
  std::set<pid_t> owned_pids;
  for (Process& process : listing.members) {
    if (!OwnsSession(process.session) && !owned_pids.count(process.parent)) continue;
    if (owned_sessions_) owned_sessions_->insert(process.session);
    owned_pids.insert(process.pid);
    if (!direct_only || process.parent == getpid()) owned.push_back(std::move(process));
  }
  return owned;
}

bool Tree::OnlySparedRemain() {
  // An owned process has an owned ancestor among our children, which stays listed until we reap it.
  return owned_sessions_ && ListOwned(true).empty() && last_listing_readable_;
}

void Tree::TerminateAll() {
  terminated_.clear();
  Terminate(ListOwned(false));
}

void Tree::TerminateNewOrphans() { Terminate(ListOwned(true)); }

void Tree::Terminate(const std::vector<Process>& processes) {
  const pid_t self = getpid();
  std::set<pid_t> signalled_groups;
  for (const Process& process : processes) {
    if (!terminated_.emplace(process.pid, process.start_time).second) continue;
    if (signalled_groups.count(process.group)) continue;
    // A stopped process cannot run its TERM handler until it is continued.
    constexpr int kSignals[] = {SIGTERM, SIGCONT};
    if (process.parent == self) {
      // Our unreaped child pins its own number, and so the group of that number too.
      const bool leads = process.group == process.pid;
      if (leads) signalled_groups.insert(process.group);
      for (const int signo : kSignals) kill(leads ? -process.pid : process.pid, signo);
    } else if (const UniqueFd pidfd = PinProcess(process.pid, process.start_time)) {
      for (const int signo : kSignals) SignalPinned(pidfd.get(), signo);
    } else {
      // It cannot be pinned, so it gets its turn if it becomes our child.
      terminated_.erase({process.pid, process.start_time});
    }
  }
}

void Tree::KillChildren() {
  for (const Process& child : ListOwned(true)) kill(child.pid, SIGKILL);
}

void Tree::KillGroupOf(pid_t unreaped_zombie) const {
  // A zombie cannot leave its group, so it pins the number. A group never spans sessions, and every
  // session but our own (which an interactive command shares with the host) was opened below us.
  const pid_t session = getsid(unreaped_zombie);
  const pid_t group = getpgid(unreaped_zombie);
  if (group > 1 && session != getsid(0) && OwnsSession(session)) kill(-group, SIGKILL);
}

}  // namespace tether
