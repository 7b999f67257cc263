#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "unique_fd.h"

namespace tether {

// The state of a process that /proc does not show.
constexpr char kHiddenState = '?';

// One line of /proc/<pid>/stat. A pid and a start time together name one process.
struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  char state = kHiddenState;
  long threads = 0;
  uint64_t start_time = 0;
  long resident_pages = 0;
  std::string name;
};

// One pass over /proc. It is not atomic, so it never proves that nothing is there.
struct Listing {
  std::vector<Process> members;
  // False when /proc could not be read for a reason other than a process having ended.
  bool readable = true;
};

std::string ProcPath(pid_t pid, const std::string& leaf);
// Returns nothing, with errno set, if the file cannot be read. Stops soon after `limit` bytes.
std::optional<std::string> ReadFile(const std::string& path, size_t limit = SIZE_MAX);
// The names in `directory` that are numbers.
std::optional<std::vector<pid_t>> ListNumbers(const std::string& directory);

std::optional<Process> ReadProcess(pid_t pid);
// Lists parents before their children, and leaves out `root`.
Listing ListDescendants(pid_t root, bool direct_only = false);

// Lists one process group, pass after pass.
class GroupLister {
 public:
  explicit GroupLister(pid_t group) : group_(group) {}
  Listing operator()();

 private:
  pid_t group_;
  std::optional<std::vector<pid_t>> listed_;
  pid_t listed_at_ = 0;
};

// Opens a pidfd for `pid` if it started no later than `born_by`; a process that inherited the
// number started later. Otherwise the result is empty and errno says why.
UniqueFd PinProcess(pid_t pid, uint64_t born_by);
// Returns 0 or the errno. A pidfd stays bound to one process, so no other can get this signal.
int SignalPinned(int pidfd, int signo);

}  // namespace tether
