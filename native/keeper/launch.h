#pragma once

#include <sys/types.h>

#include "channel.h"

namespace tether {

struct Launched {
  pid_t leader = 0;
  int grace_ms = 0;
  // Our copies of the pipes' read ends, so that a writer never meets SIGPIPE when the host goes.
  std::vector<UniqueFd> outputs;
};

// Starts the command of a message `run <grace> <roles> <group> <cwd> <argc> <argv...> <env...>`.
// `roles` has one letter for each descriptor: 0, 1 or 2 for the command, r for a read end. `group`
// is the process group to join, or 0 for a new session. Reports `started`, and `failed` if it did.
std::optional<Launched> Launch(int socket, Message request);

}  // namespace tether
