// The files of a tar or zip archive, or the one file under zstd, xz, bzip2 or gzip, unpacked one at a time.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct archive;

namespace ampbench::timeline {

class Archive {
 public:
  explicit Archive(const std::filesystem::path& path);

  // Unpacks the next file to `target`, and gives its name within the archive. Empty after the last, and for a
  // file that is not packed at all.
  std::optional<std::string> unpack_next(const std::filesystem::path& target);
  // Known after the first unpack_next().
  [[nodiscard]] bool is_only_compressed() const;

 private:
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool open_ = false;
};

}  // namespace ampbench::timeline
