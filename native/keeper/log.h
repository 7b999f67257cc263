#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <string>

#include "../unique_fd.h"

namespace tether {

// Where output goes once the host no longer reads it. Without a file it is thrown away.
class Log {
 public:
  Log() = default;
  // `file` is open for reading and appending.
  Log(UniqueFd file, off_t limit) : file_(std::move(file)), limit_(limit) {}

  // Moves all that a pipe holds now. Returns false at its end.
  bool Absorb(int pipe) {
    // One read empties a pipe of the largest size that the host asks for.
    static char chunk[1 << 20];
    const ssize_t count = read(pipe, chunk, sizeof chunk);
    // A full disk costs the job its log, not its life.
    if (count > 0 && file_ && write(file_.get(), chunk, count) > 0) Trim();
    return count > 0 || (count < 0 && errno == EAGAIN);
  }

 private:
  // Keeps the newest quarter, in place, so that `tail -f` goes on working.
  void Trim() {
    const off_t size = lseek(file_.get(), 0, SEEK_END);
    if (size <= limit_) return;
    std::string newest(limit_ / 4, '\0');
    const ssize_t count = pread(file_.get(), newest.data(), newest.size(), size - newest.size());
    if (count < 0 || ftruncate(file_.get(), 0) < 0) return;
    const std::string kept = "[earlier output dropped]\n" + newest.substr(0, count);
    if (write(file_.get(), kept.data(), kept.size()) < 0) return;
  }

  UniqueFd file_;
  off_t limit_ = 0;
};

}  // namespace tether
