#pragma once

#include <string>
#include <vector>

#include "fields.h"

namespace tether {

// The paths beneath which a fenced process keeps some rights.
struct Grants {
  std::vector<std::string> list;
  // To read and run.
  std::vector<std::string> read;
  // Every right.
  std::vector<std::string> write;
  // To make sockets and remove entries, but to write no file.
  std::vector<std::string> sockets;
  // To remove empty folders.
  std::vector<std::string> rmdir;
  // `brokered`, given or not: only the broker makes TCP connections, and abstract sockets outside
  // the fence are closed, as far as the kernel can.
  bool brokered = false;
};

// From a request `fence`, whose fields are named like the members above.
Grants TakeGrants(Fields& fields);

// Confines this process and all that it starts. Returns 0 or the errno.
[[nodiscard]] int EnterFence(const Grants& grants);

// Whether this process is in a fence that keeps its signals inside.
bool ScopesSignals();

}  // namespace tether
