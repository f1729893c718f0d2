// A private folder for a file that must be unpacked or exported before it is read. It goes with its contents.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "harness/core/error.h"
#include "harness/core/files.h"

namespace ampbench::timeline {

class ScratchFolder {
 public:
  ScratchFolder() {
    const std::string parent = environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR");
    std::string pattern = parent + "/ampbench-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw InputError("no folder to unpack it in can be made in {}: {}; set TMPDIR", parent,
                       std::strerror(errno));
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ampbench::timeline
