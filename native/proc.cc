#include "proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "kernel.h"

namespace tether {
namespace {

// Call after a failed read: a process that has ended is expected, anything else leaves a gap.
void NoteFailure(Listing& listing) {
  if (errno != ENOENT && errno != ESRCH) listing.readable = false;
}

void AppendNumbers(const std::string& text, std::vector<pid_t>& numbers) {
  char* end = nullptr;
  for (const char* at = text.c_str();; at = end) {
    const long number = strtol(at, &end, 10);
    if (end == at) return;
    numbers.push_back(static_cast<pid_t>(number));
  }
}

Listing ReadAll(const std::vector<pid_t>& pids) {
  Listing listing;
  for (const pid_t pid : pids) {
    if (auto process = ReadProcess(pid)) {
      listing.members.push_back(std::move(*process));
    } else {
      NoteFailure(listing);
    }
  }
  return listing;
}

// With hidepid, /proc hides even our own child once it is not dumpable. This is what system calls
// tell of it. With no start time it can never be pinned, so only its parent signals it.
// Call it right after ReadProcess has failed, whose errno it reads.
std::optional<Process> DescribeHiddenChild(pid_t pid, pid_t parent) {
  if (errno != ENOENT && errno != EPERM && errno != EACCES) return std::nullopt;
  Process child;
  child.pid = pid;
  child.parent = parent;
  child.group = getpgid(pid);
  child.session = getsid(pid);
  child.name = "(hidden)";
  if (child.group < 0 || child.session < 0) return std::nullopt;
  return child;
}

// Finds a process's children in its `children` files, at a cost that ignores unrelated processes.
// A kernel without those files gets one scan of /proc instead.
class ChildFinder {
 public:
  explicit ChildFinder(Listing& listing) : listing_(listing) {
    static const bool has_files = access("/proc/thread-self/children", R_OK) == 0;
    if (has_files) return;
    const auto pids = ListNumbers("/proc");
    const Listing all = pids ? ReadAll(*pids) : Listing{{}, false};
    listing_.readable = all.readable;
    scanned_.emplace();
    for (const Process& process : all.members) (*scanned_)[process.parent].push_back(process.pid);
  }

  std::vector<pid_t> Of(const Process& parent) {
    if (scanned_) return (*scanned_)[parent.pid];
    // A hidden process. Its children come to the keeper when it ends.
    if (parent.state == kHiddenState) return {};
    // Each thread has a file of its own, naming only the children that it forked.
    std::vector<pid_t> threads{parent.pid};
    if (parent.threads != 1) threads = ListNumbers(ProcPath(parent.pid, "task")).value_or(threads);
    std::vector<pid_t> children;
    for (const pid_t thread : threads) {
      const std::string leaf = "task/" + std::to_string(thread) + "/children";
      if (const auto text = ReadFile(ProcPath(parent.pid, leaf))) {
        AppendNumbers(*text, children);
      } else {
        NoteFailure(listing_);
      }
    }
    return children;
  }

 private:
  Listing& listing_;
  std::optional<std::map<pid_t, std::vector<pid_t>>> scanned_;
};

}  // namespace

std::string ProcPath(pid_t pid, const std::string& leaf) {
  return "/proc/" + std::to_string(pid) + "/" + leaf;
}

std::optional<std::string> ReadFile(const std::string& path, size_t limit) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  char buffer[4096];
  while (text.size() < limit) {
    const ssize_t count = read(file.get(), buffer, sizeof buffer);
    if (count < 0) return std::nullopt;
    if (count == 0) break;
    text.append(buffer, count);
  }
  return text;
}

std::optional<std::vector<pid_t>> ListNumbers(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
  if (!stream) return std::nullopt;
  std::vector<pid_t> numbers;
  while (const dirent* entry = readdir(stream.get())) {
    const char first = entry->d_name[0];
    if (first >= '0' && first <= '9') numbers.push_back(atoi(entry->d_name));
  }
  return numbers;
}

std::optional<Process> ReadProcess(pid_t pid) {
  // The kernel hands over the whole line in the first read.
  const auto line = ReadFile(ProcPath(pid, "stat"), 1);
  if (!line) return std::nullopt;
  // The name may hold spaces and parentheses, so the fields begin after the last ")".
  const size_t name_start = line->find('(') + 1;
  const size_t name_end = line->rfind(')');
  if (name_end == std::string::npos || name_end + 3 >= line->size()) {
    errno = ESRCH;
    return std::nullopt;
  }
  long long field[25] = {};  // Numbered as in proc_pid_stat(5).
  char* at = const_cast<char*>(line->c_str()) + name_end + 3;
  for (int number = 4; number <= 24; number++) field[number] = strtoll(at, &at, 10);
  return Process{pid,
                 static_cast<pid_t>(field[4]),
                 static_cast<pid_t>(field[5]),
                 static_cast<pid_t>(field[6]),
                 (*line)[name_end + 2],
                 static_cast<long>(field[20]),
                 static_cast<uint64_t>(field[22]),
                 static_cast<long>(field[24]),
                 line->substr(name_start, name_end - name_start)};
}

Listing ListDescendants(pid_t root, bool direct_only) {
  Listing listing;
  ChildFinder finder(listing);
  std::set<pid_t> family{root};
  const auto add_children = [&](const Process& parent) {
    for (const pid_t pid : finder.Of(parent)) {
      auto child = ReadProcess(pid);
      if (!child) child = DescribeHiddenChild(pid, parent.pid);
      if (!child) NoteFailure(listing);
      // The number may have been recycled since it was listed. Ancestry says whether it is ours.
      if (child && family.count(child->parent) && family.insert(pid).second) {
        listing.members.push_back(std::move(*child));
      }
    }
  };
  if (const auto top = ReadProcess(root)) {
    add_children(*top);
  } else {
    NoteFailure(listing);
  }
  for (size_t next = 0; !direct_only && next < listing.members.size(); next++) {
    add_children(Process(listing.members[next]));
  }
  return listing;
}

Listing GroupLister::operator()() {
  // Listing /proc is most of the cost, so later passes only add the pids handed out since.
  const pid_t last_pid = atoi(ReadFile("/proc/sys/kernel/ns_last_pid", 1).value_or("").c_str());
  if (!listed_ || last_pid == 0 || last_pid < listed_at_) {
    listed_at_ = last_pid;
    listed_ = ListNumbers("/proc");
    if (!listed_) return {{}, false};
    // A process can join a group only from within its session, and a session only by birth.
    if (const pid_t session = getsid(group_); session > 0 && getpgid(group_) == group_) {
      const auto is_outside = [session](pid_t pid) { return getsid(pid) != session; };
      listed_->erase(std::remove_if(listed_->begin(), listed_->end(), is_outside), listed_->end());
    }
  }
  std::set<pid_t> members;
  // getpgid costs a small fraction of reading `stat`.
  for (const pid_t pid : *listed_) {
    if (getpgid(pid) == group_) members.insert(pid);
  }
  for (pid_t pid = listed_at_ + 1; pid <= last_pid; pid++) {
    // Threads draw from the same numbers. Signal 0 is not sent; it only finds a first thread.
    if (getpgid(pid) == group_ && (syscall(SYS_tgkill, pid, pid, 0) == 0 || errno != ESRCH)) {
      members.insert(pid);
    }
  }
  return ReadAll({members.begin(), members.end()});
}

UniqueFd PinProcess(pid_t pid, uint64_t born_by) {
  UniqueFd pidfd(static_cast<int>(syscall(kSysPidfdOpen, pid, 0)));
  if (!pidfd) return {};
  // Read after opening: if the number still names the old process now, it did so then.
  const auto process = ReadProcess(pid);
  if (process && process->start_time <= born_by) return pidfd;
  if (process || errno == ENOENT) errno = ESRCH;
  return {};
}

int SignalPinned(int pidfd, int signo) {
  return syscall(kSysPidfdSendSignal, pidfd, signo, nullptr, 0) == 0 ? 0 : errno;
}

}  // namespace tether
