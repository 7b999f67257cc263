#pragma once

#include <optional>
#include <set>
#include <vector>

#include "../proc.h"

namespace tether {

// Signals the keeper's descendants. Nothing here reaps, so a direct child that was listed keeps
// its number until the call returns.
class Tree {
 public:
  // From now on only these sessions, and what descends from them, are ours to end.
  void OwnOnly(std::set<pid_t> sessions) { owned_sessions_ = std::move(sessions); }
  void OwnAll() { owned_sessions_.reset(); }
  // True when some processes are spared and none of the others is left.
  [[nodiscard]] bool OnlySparedRemain();

  // TERM and CONT, once each, to everything we own.
  void TerminateAll();
  // The same for orphans that were forked too late for TerminateAll to see them.
  void TerminateNewOrphans();
  // KILL to the direct children. Theirs come to us as orphans, for the next round.
  void KillChildren();
  // A group signal is atomic against fork, so this ends a chain that outruns KillChildren.
  void KillGroupOf(pid_t unreaped_zombie) const;

 private:
  std::vector<Process> ListOwned(bool direct_only);
  [[nodiscard]] bool OwnsSession(pid_t session) const;
  void Terminate(const std::vector<Process>& processes);

  std::optional<std::set<pid_t>> owned_sessions_;
  std::set<std::pair<pid_t, uint64_t>> terminated_;
  bool last_listing_readable_ = true;
};

}  // namespace tether
