#include <sys/stat.h>

#include <algorithm>

#include "../proc.h"
#include "addon.h"

namespace tether {
namespace {

constexpr int kMostPasses = 5;
constexpr size_t kCommandBytes = 4096;

Listing ListTree(pid_t root) {
  Listing listing = ListDescendants(root);
  if (auto top = ReadProcess(root)) listing.members.insert(listing.members.begin(), *top);
  return listing;
}

bool Agree(const Listing& first, const Listing& second) {
  const auto same = [](const Process& one, const Process& other) {
    return one.pid == other.pid && one.start_time == other.start_time;
  };
  return first.readable && second.readable &&
         std::equal(first.members.begin(), first.members.end(), second.members.begin(),
                    second.members.end(), same);
}

Napi::Object Describe(Napi::Env env, const Process& process) {
  // The folder's owner is the effective uid; its files belong to root if it is not dumpable.
  struct stat folder = {};
  const bool has_owner = stat(ProcPath(process.pid, "").c_str(), &folder) == 0;
  std::string command = ReadFile(ProcPath(process.pid, "cmdline"), kCommandBytes).value_or("");
  command.erase(command.find_last_not_of('\0') + 1);
  std::replace(command.begin(), command.end(), '\0', ' ');

  Napi::Object member = Napi::Object::New(env);
  member["pid"] = process.pid;
  member["parent"] = process.parent;
  member["group"] = process.group;
  member["session"] = process.session;
  member["uid"] = has_owner ? static_cast<double>(folder.st_uid) : -1.0;
  member["startTime"] = static_cast<double>(process.start_time);
  member["state"] = std::string(1, process.state);
  member["threads"] = static_cast<double>(process.threads);
  member["name"] = process.name;
  member["command"] = command.empty() ? process.name : command;
  member["memoryBytes"] = static_cast<double>(process.resident_pages) * getpagesize();
  return member;
}

// (ofGroup, id). /proc offers no snapshot, so passes are repeated until two agree.
Napi::Value Census(const Napi::CallbackInfo& info) {
  const pid_t id = IntArgument(info, 1);
  GroupLister list_group(id);
  const auto list = [&] { return info[0].ToBoolean() ? list_group() : ListTree(id); };
  Listing listing = list();
  bool stable = false;
  for (int pass = 1; pass < kMostPasses && !stable; pass++) {
    const Listing earlier = std::exchange(listing, list());
    stable = Agree(earlier, listing);
  }
  Napi::Array members = Napi::Array::New(info.Env(), listing.members.size());
  for (uint32_t at = 0; at < listing.members.size(); at++) {
    members[at] = Describe(info.Env(), listing.members[at]);
  }
  Napi::Object census = Napi::Object::New(info.Env());
  census["members"] = members;
  census["stable"] = stable;
  return census;
}

}  // namespace

void ExportCensus(Napi::Env env, Napi::Object exports) {
  exports["census"] = Napi::Function::New<Census>(env);
}

}  // namespace tether
