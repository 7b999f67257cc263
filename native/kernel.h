#pragma once

// System call numbers that the build machine's headers may lack. Calls added since Linux 5.1 have
// the same number on every architecture that Node supports.
namespace tether {

constexpr long kSysPidfdSendSignal = 424;
constexpr long kSysIoUringSetup = 425;
constexpr long kSysPidfdOpen = 434;
constexpr long kSysCloseRange = 436;
constexpr long kSysOpenat2 = 437;
constexpr long kSysLandlockCreateRuleset = 444;
constexpr long kSysLandlockAddRule = 445;
constexpr long kSysLandlockRestrictSelf = 446;

constexpr unsigned kLandlockAskVersion = 1;
// From this version (Linux 6.2) Landlock governs truncation.
constexpr long kLandlockWithTruncation = 3;

// The keeper finds its socket to the host here.
constexpr int kKeeperSocket = 3;
// The most descriptors that one message to the keeper carries.
constexpr int kMaxPassedFds = 8;

}  // namespace tether
