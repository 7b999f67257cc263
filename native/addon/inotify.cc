// An inotify queue that JavaScript reads itself. Node's fs.watch cannot be flushed, and hides
// overflow.

#include <sys/inotify.h>

#include "addon.h"

namespace tether {
namespace {

Napi::Value Open(const Napi::CallbackInfo& info) {
  return Adopt(info.Env(), UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)));
}

// (fd, pathEndingInNul, mask)
Napi::Value Add(const Napi::CallbackInfo& info) {
  const char* path = info[1].As<Napi::Buffer<char>>().Data();
  const auto mask = static_cast<uint32_t>(IntArgument(info, 2));
  return ResultOrErrno(info.Env(), inotify_add_watch(IntArgument(info, 0), path, mask));
}

// (fd, watch)
void Remove(const Napi::CallbackInfo& info) {
  inotify_rm_watch(IntArgument(info, 0), IntArgument(info, 1));
}

}  // namespace

void ExportInotify(Napi::Env env, Napi::Object exports) {
  exports["inotifyOpen"] = Napi::Function::New<Open>(env);
  exports["inotifyAdd"] = Napi::Function::New<Add>(env);
  exports["inotifyRemove"] = Napi::Function::New<Remove>(env);
}

}  // namespace tether
