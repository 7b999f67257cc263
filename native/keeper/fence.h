#pragma once

#include <string>
#include <vector>

namespace tether {

// Confines this process and all that it starts, from a message `fence <grant>...`. A grant is a
// letter and a path: `l` to list, `r` to read and run, `w` for every right. Returns 0 or the errno.
[[nodiscard]] int EnterFence(const std::vector<std::string>& words);

}  // namespace tether
