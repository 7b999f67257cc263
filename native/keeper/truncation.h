#pragma once

namespace tether {

// Before Linux 6.2, Landlock lets a process empty a file that it may not write. This closes every
// way to do so without first opening the file for writing, which Landlock does govern. truncate(2)
// is left to the broker if there is one, since that can read its path. Sets errno on failure.
[[nodiscard]] bool RefuseTruncationWithoutWriting(bool brokered);

}  // namespace tether
