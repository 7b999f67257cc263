#include "metadata.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "../kernel.h"
#include "filter.h"
#include "paths.h"

namespace tether {
namespace {

bool IsWithin(const std::string& folder, const std::string& path) {
  if (path.compare(0, folder.size(), folder) != 0) return false;
  return folder == "/" || path.size() == folder.size() || path[folder.size()] == '/';
}

bool MayChange(int file, const std::vector<std::string>& writable) {
  const std::string path = PathOf(file);
  if (path.empty()) return false;
  for (const std::string& folder : writable) {
    if (IsWithin(folder, path)) return true;
  }
  // A pipe, a memfd and a removed file lie in no folder.
  struct stat status = {};
  return path[0] != '/' || (fstat(file, &status) == 0 && status.st_nlink == 0);
}

std::vector<MetadataCall> ListMetadataCalls() {
  std::vector<MetadataCall> calls = {
      {SYS_fchmodat, 1, -1, true},    {kSysFchmodat2, 1, 3, true},
      {SYS_fchownat, 1, 4, true},     {SYS_utimensat, 1, 3, true},
      {SYS_setxattr, 0, -1, true},    {SYS_lsetxattr, 0, -1, false},
      {SYS_removexattr, 0, -1, true}, {SYS_lremovexattr, 0, -1, false},
      {kSysSetxattrat, 1, 2, true},   {kSysRemovexattrat, 1, 2, true},
      {kSysFileSetattr, 1, 4, true},
#ifdef __x86_64__
      {SYS_chmod, 0, -1, true},       {SYS_chown, 0, -1, true},
      {SYS_lchown, 0, -1, false},     {SYS_utime, 0, -1, true},
      {SYS_utimes, 0, -1, true},      {SYS_futimesat, 1, -1, true},
#endif
  };
  const long abi = syscall(kSysLandlockCreateRuleset, nullptr, 0, kLandlockAskVersion);
  if (abi < kLandlockWithTruncation) calls.push_back({SYS_truncate, 0, -1, true});
  return calls;
}

}  // namespace

const std::vector<MetadataCall>& MetadataCalls() {
  static const std::vector<MetadataCall> calls = ListMetadataCalls();
  return calls;
}

void JudgeMetadataCall(const Call& call, const std::vector<std::string>& writable,
                       const Terminals& terminals) {
  const auto& calls = MetadataCalls();
  const auto form = std::find_if(calls.begin(), calls.end(), [&](const MetadataCall& known) {
    return known.number == call.number();
  });
  if (form == calls.end()) return call.Fail(ENOSYS);

  const auto path = call.ReadPath(call.argument(form->path_index));
  // A caller that we may not look into can change any mode, but must not destroy content.
  if (!path && errno == EPERM && call.number() != SYS_truncate) return call.Continue();
  if (!path) return call.Fail(errno);
  const int flags = form->flags_index < 0 ? 0 : call.int_argument(form->flags_index);
  if (path->empty() && !(flags & AT_EMPTY_PATH)) return call.Fail(ENOENT);

  const int folder = form->path_index == 0 ? AT_FDCWD : call.int_argument(0);
  const bool follows = form->follows_link && !(flags & AT_SYMLINK_NOFOLLOW);
  const UniqueFd file = OpenAsCaller(call, folder, *path, follows);
  if (!file) return call.Fail(errno);
  // If the thread's number has passed to another since, this answer reaches nobody.
  const bool allowed = MayChange(file.get(), writable) || terminals.Owns(file.get());
  allowed ? call.Continue() : call.Fail(EPERM);
}

}  // namespace tether
