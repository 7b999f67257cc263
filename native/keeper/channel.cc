#include "channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "../passing.h"

namespace tether {
namespace {

bool ReceiveExactly(int socket, void* target, size_t size, Message& message) {
  for (size_t done = 0; done < size;) {
    char* const rest = static_cast<char*>(target) + done;
    const ssize_t count = ReceiveWithFds(socket, rest, size - done, message.fds, message.lost_fds);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

}  // namespace

std::optional<Message> Receive(int socket) {
  Message message;
  uint32_t size = 0;
  if (!ReceiveExactly(socket, &size, sizeof size, message) || size == 0) return std::nullopt;
  std::string body(size, '\0');
  if (!ReceiveExactly(socket, body.data(), size, message)) return std::nullopt;
  message.verb = body.c_str();
  for (size_t at = message.verb.size() + 1; at < size; at += strlen(body.c_str() + at) + 1) {
    message.fields.Add(body.c_str() + at);
  }
  return message;
}

void Report(int socket, const std::string& lines) {
  if (!lines.empty()) send(socket, lines.data(), lines.size(), MSG_NOSIGNAL);
}

void ReportRefusal(int socket, const std::string& fault) {
  Report(socket, "refused " + fault + "\n");
}

void ReportFailure(int socket, const std::string& step, int error) {
  Report(socket, "failed " + step + " " + std::to_string(error) + "\n");
}

}  // namespace tether
