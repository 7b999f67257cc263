// Real pipes, a socket that carries descriptors, and readiness on the event loop.

#include <fcntl.h>
#include <sys/socket.h>

#include "../passing.h"
#include "addon.h"

namespace tether {

struct Watch {
  Watch(Napi::Env env, Owned& owner) : owned(owner), context(env, "TetherWatch") {}
  Owned& owned;
  Napi::AsyncContext context;
  Napi::FunctionReference callback;
  uv_poll_t poll{};
};

namespace {

void FinishCleanup(Owned& owned) {
  if (owned.closing_watches > 0 || !owned.pending_cleanup) return;
  napi_remove_async_cleanup_hook(std::exchange(owned.pending_cleanup, nullptr));
}

void EndWatch(Watch* watch) {
  watch->owned.closing_watches++;
  uv_close(reinterpret_cast<uv_handle_t*>(&watch->poll), [](uv_handle_t* handle) {
    Owned& owned = static_cast<Watch*>(handle->data)->owned;
    delete static_cast<Watch*>(handle->data);
    owned.closing_watches--;
    FinishCleanup(owned);
  });
}

void OnReady(uv_poll_t* poll, int, int) {
  const Watch& watch = *static_cast<Watch*>(poll->data);
  const Napi::Env env = watch.callback.Env();
  const Napi::HandleScope scope(env);
  // The C call, because the C++ wrapper aborts when a worker is terminated inside the callback.
  napi_value thrown = nullptr;
  if (napi_make_callback(env, watch.context, env.Global(), watch.callback.Value(), 0, nullptr,
                         nullptr) == napi_pending_exception &&
      napi_get_and_clear_last_exception(env, &thrown) == napi_ok) {
    napi_fatal_exception(env, thrown);
  }
}

// (fd, events, holdsLoop, callback). No events pauses the watch.
Napi::Value SetWatch(const Napi::CallbackInfo& info) {
  Owned& owned = OwnedBy(info.Env());
  const int fd = IntArgument(info, 0);
  if (!owned.watches.count(fd)) {
    auto watch = std::make_unique<Watch>(info.Env(), owned);
    uv_loop_t* loop = nullptr;
    napi_get_uv_event_loop(info.Env(), &loop);
    const int error = uv_poll_init(loop, &watch->poll, fd);
    if (error) return Napi::Number::New(info.Env(), error);
    watch->poll.data = watch.get();
    owned.watches[fd] = watch.release();
  }
  Watch& watch = *owned.watches[fd];
  watch.callback.Reset(info[3].As<Napi::Function>(), 1);
  auto* handle = reinterpret_cast<uv_handle_t*>(&watch.poll);
  info[2].ToBoolean() ? uv_ref(handle) : uv_unref(handle);
  return Napi::Number::New(info.Env(), uv_poll_start(&watch.poll, IntArgument(info, 1), OnReady));
}

void Close(const Napi::CallbackInfo& info) {
  Owned& owned = OwnedBy(info.Env());
  if (auto entry = owned.watches.extract(IntArgument(info, 0))) EndWatch(entry.mapped());
  owned.descriptors.erase(IntArgument(info, 0));
}

// Returns [ours, theirs]. Only our end is non-blocking: programs expect theirs to block.
Napi::Value AdoptPair(Napi::Env env, int ours, int theirs) {
  fcntl(ours, F_SETFL, O_NONBLOCK);
  Napi::Array pair = Napi::Array::New(env, 2);
  pair[0U] = Adopt(env, UniqueFd(ours));
  pair[1U] = Adopt(env, UniqueFd(theirs));
  return pair;
}

// (weRead)
Napi::Value Pipe(const Napi::CallbackInfo& info) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return ResultOrErrno(info.Env(), -1);
  const int ours = info[0].ToBoolean() ? 0 : 1;
  return AdoptPair(info.Env(), ends[ours], ends[1 - ours]);
}

Napi::Value SocketPair(const Napi::CallbackInfo& info) {
  int ends[2];
  const int result = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  return result < 0 ? ResultOrErrno(info.Env(), -1) : AdoptPair(info.Env(), ends[0], ends[1]);
}

// (fd, bytes)
Napi::Value ResizePipe(const Napi::CallbackInfo& info) {
  return ResultOrErrno(info.Env(), fcntl(IntArgument(info, 0), F_SETPIPE_SZ, IntArgument(info, 1)));
}

// (fd, buffer)
Napi::Value Read(const Napi::CallbackInfo& info) {
  auto buffer = info[1].As<Napi::Uint8Array>();
  return ResultOrErrno(info.Env(), read(IntArgument(info, 0), buffer.Data(), buffer.ByteLength()));
}

// (fd, buffer, descriptorsToPass)
Napi::Value Write(const Napi::CallbackInfo& info) {
  const int fd = IntArgument(info, 0);
  auto buffer = info[1].As<Napi::Uint8Array>();
  const auto passed = info[2].As<Napi::Array>();
  std::vector<int> fds;
  for (uint32_t at = 0; at < passed.Length(); at++) {
    fds.push_back(passed.Get(at).As<Napi::Number>().Int32Value());
  }
  const ssize_t count = fds.empty() ? write(fd, buffer.Data(), buffer.ByteLength())
                                    : SendWithFds(fd, buffer.Data(), buffer.ByteLength(), fds);
  return ResultOrErrno(info.Env(), count);
}

}  // namespace

void CloseDescriptors(Owned& owned, napi_async_cleanup_hook_handle cleanup) {
  for (const auto& entry : std::exchange(owned.watches, {})) EndWatch(entry.second);
  owned.descriptors.clear();
  owned.pending_cleanup = cleanup;
  FinishCleanup(owned);
}

void ExportDescriptors(Napi::Env env, Napi::Object exports) {
  exports["pipe"] = Napi::Function::New<Pipe>(env);
  exports["socketPair"] = Napi::Function::New<SocketPair>(env);
  exports["resizePipe"] = Napi::Function::New<ResizePipe>(env);
  exports["read"] = Napi::Function::New<Read>(env);
  exports["write"] = Napi::Function::New<Write>(env);
  exports["watch"] = Napi::Function::New<SetWatch>(env);
  exports["close"] = Napi::Function::New<Close>(env);
}

}  // namespace tether
