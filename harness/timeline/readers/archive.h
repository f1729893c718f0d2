// The files of a tar or zip archive, or the one file under zstd, xz, bzip2 or gzip, unpacked one at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

struct archive;

namespace ampbench::timeline {

class Archive {
 public:
  explicit Archive(const std::filesystem::path& path);

  // Unpacks the next wanted file to `target`, and gives its name within the archive. Empty after the last,
  // and for a file that is not packed at all.
  std::optional<std::string> unpack_next(const std::filesystem::path& target,
                                         const std::function<bool(const std::string&)>& is_wanted);
  // Known after the first unpack_next().
  [[nodiscard]] bool has_named_files() const;

 private:
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool open_ = true;
  std::uint64_t unpacked_bytes_ = 0;
};

}  // namespace ampbench::timeline
