// A unix socket that tells who connects, and takes descriptors from them.

#include <sys/socket.h>
#include <sys/un.h>

#include "../passing.h"
#include "addon.h"

namespace tether {
namespace {

constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr size_t kMostReceived = 3;

// (path)
Napi::Value Listen(const Napi::CallbackInfo& info) {
  sockaddr_un address{AF_UNIX, {}};
  info[0].As<Napi::String>().Utf8Value().copy(address.sun_path, sizeof address.sun_path - 1);
  UniqueFd listener(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  const auto* name = reinterpret_cast<sockaddr*>(&address);
  if (!listener || bind(listener.get(), name, sizeof address) < 0 ||
      listen(listener.get(), SOMAXCONN) < 0) {
    return ResultOrErrno(info.Env(), -1);
  }
  return Adopt(info.Env(), std::move(listener));
}

// (listener). Returns [socket, the pid that connected].
Napi::Value Accept(const Napi::CallbackInfo& info) {
  UniqueFd socket(accept4(IntArgument(info, 0), nullptr, nullptr, kSocketFlags));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) {
    return ResultOrErrno(info.Env(), -1);
  }
  Napi::Array result = Napi::Array::New(info.Env(), 2);
  result[0U] = Adopt(info.Env(), std::move(socket));
  result[1U] = Napi::Number::New(info.Env(), peer.pid);
  return result;
}

// (socket). Reads one byte, and returns the descriptors that came with it.
Napi::Value ReceiveDescriptors(const Napi::CallbackInfo& info) {
  char byte = 0;
  std::vector<UniqueFd> fds;
  bool lost_fds = false;
  if (ReceiveWithFds(IntArgument(info, 0), &byte, 1, fds, lost_fds) < 0) {
    return ResultOrErrno(info.Env(), -1);
  }
  Napi::Array received = Napi::Array::New(info.Env());
  for (uint32_t at = 0; at < fds.size() && at < kMostReceived; at++) {
    received[at] = Adopt(info.Env(), std::move(fds[at]));
  }
  return received;
}

}  // namespace

void ExportListener(Napi::Env env, Napi::Object exports) {
  exports["listen"] = Napi::Function::New<Listen>(env);
  exports["accept"] = Napi::Function::New<Accept>(env);
  exports["receiveDescriptors"] = Napi::Function::New<ReceiveDescriptors>(env);
}

}  // namespace tether
