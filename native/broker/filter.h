#pragma once

#include "../unique_fd.h"

namespace tether {

// Calls that the build machine's headers may lack. They have one number on every architecture.
constexpr int kSysPidfdGetfd = 438;
constexpr int kSysFchmodat2 = 452;
constexpr int kSysSetxattrat = 463;
constexpr int kSysRemovexattrat = 466;
constexpr int kSysFileSetattr = 469;

// Puts this process and all that it starts under the filter. Returns the listener, on which the
// trapped calls arrive, or nothing with errno set.
UniqueFd InstallFilter();

}  // namespace tether
