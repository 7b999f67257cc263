#include "paths.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cerrno>
#include <climits>
#include <string_view>

#include "../kernel.h"
#include "../proc.h"

namespace tether {
namespace {

constexpr int kMostLinks = 40;
constexpr std::string_view kOwnDescriptors = "/proc/self/fd/";
// From <linux/openat2.h>.
struct OpenHow {
  uint64_t flags, mode, resolve;
};
constexpr uint64_t kResolveNoLinks = 0x04;

UniqueFd OpenPath(int folder, const std::string& name, int flags = 0) {
  return UniqueFd(openat(folder, name.c_str(), O_PATH | O_CLOEXEC | flags));
}

UniqueFd OpenInProc(const Call& call, const std::string& leaf) {
  return OpenPath(AT_FDCWD, ProcPath(call.thread(), leaf));
}

std::string ReadLink(int folder, const std::string& name) {
  char target[PATH_MAX];
  const ssize_t size = readlinkat(folder, name.c_str(), target, sizeof target);
  return size < 0 ? "" : std::string(target, size);
}

bool IsLink(int fd) {
  struct stat status = {};
  return fstat(fd, &status) == 0 && S_ISLNK(status.st_mode);
}

bool IsInProc(int fd) {
  struct statfs system = {};
  return fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

bool IsSameFile(int one, int other) {
  struct stat first = {}, second = {};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// Removes the first name from `path`, and leaves the slash after it.
std::string TakeName(std::string& path) {
  path.erase(0, path.find_first_not_of('/'));
  const std::string name = path.substr(0, path.find('/'));
  path.erase(0, name.size());
  return name.empty() ? "." : name;
}

// A link in /proc leads to an object, whatever its text says. Two depend on who follows them.
UniqueFd FollowInProc(const Call& call, int folder, const std::string& name) {
  if (name == "self") return OpenPath(folder, std::to_string(call.Process()));
  if (name == "thread-self") return OpenPath(folder, std::to_string(call.thread()));
  return OpenPath(folder, name);
}

// Name by name, because the kernel would follow links from our root and our /proc/self.
UniqueFd Walk(const Call& call, UniqueFd here, std::string rest, bool follow_last) {
  const UniqueFd root = OpenInProc(call, "root");
  for (int links = 0; here && !rest.empty();) {
    const std::string name = TakeName(rest);
    if (name == ".." && IsSameFile(here.get(), root.get())) continue;
    UniqueFd next = OpenPath(here.get(), name, O_NOFOLLOW);
    const bool follows = next && (follow_last || !rest.empty()) && IsLink(next.get());
    if (!follows) {
      here = std::move(next);
    } else if (++links > kMostLinks) {
      errno = ELOOP;
      return {};
    } else if (IsInProc(next.get())) {
      here = FollowInProc(call, here.get(), name);
    } else {
      rest.insert(0, ReadLink(next.get(), ""));
      if (rest[0] == '/') here = OpenPath(root.get(), ".");
    }
  }
  return here;
}

UniqueFd OpenStart(const Call& call, int folder, const std::string& path) {
  if (path[0] == '/') return OpenInProc(call, "root");
  return folder == AT_FDCWD ? OpenInProc(call, "cwd") : call.CopyDescriptor(folder);
}

// The C library changes a mode without following links through /proc/self/fd, as tar asks it to.
bool NamesOwnDescriptor(const std::string& path) {
  return path.compare(0, kOwnDescriptors.size(), kOwnDescriptors) == 0 &&
         path.find_first_not_of("0123456789", kOwnDescriptors.size()) == std::string::npos;
}

}  // namespace

UniqueFd OpenAsCaller(const Call& call, int folder, const std::string& path, bool follow_last) {
  if (follow_last && NamesOwnDescriptor(path)) {
    return OpenInProc(call, "fd/" + path.substr(kOwnDescriptors.size()));
  }
  UniqueFd start = OpenStart(call, folder, path);
  const size_t first_name = path.find_first_not_of('/');
  if (!start || first_name == std::string::npos) return start;
  // Most paths hold no link and no "..", and mean the same to everybody.
  if (path.find("..") == std::string::npos) {
    const uint64_t flags = O_PATH | O_CLOEXEC | (follow_last ? 0 : O_NOFOLLOW);
    const OpenHow how{flags, 0, kResolveNoLinks};
    const long fd = syscall(kSysOpenat2, start.get(), &path[first_name], &how, sizeof how);
    if (fd >= 0 || errno == ENOENT) return UniqueFd(static_cast<int>(fd));
  }
  return Walk(call, std::move(start), path, follow_last);
}

std::string LinkTo(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

std::string PathOf(int fd) { return ReadLink(AT_FDCWD, LinkTo(fd)); }

}  // namespace tether
