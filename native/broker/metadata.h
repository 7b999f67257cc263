#pragma once

#include <string>
#include <vector>

#include "call.h"
#include "terminals.h"

namespace tether {

// A call that changes a file's mode, owner, times or attributes by path. Landlock governs none.
// Before Linux 6.2, truncate(2) is such a call too.
struct MetadataCall {
  int number;
  // 0, or 1 if a folder's descriptor comes first.
  int path_index;
  // Where the AT_ flags are, or -1.
  int flags_index;
  bool follows_link;
};

const std::vector<MetadataCall>& MetadataCalls();

// Lets the call continue if its file lies beneath `writable` or is one of the fence's terminals.
void JudgeMetadataCall(const Call& call, const std::vector<std::string>& writable,
                       const Terminals& terminals);

}  // namespace tether
