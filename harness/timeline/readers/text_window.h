// A moving view of a file, plain or gzipped, so that a trace of any length takes little memory.
// Through zlib, since libarchive neither checks a gzip file's checksum nor gives the end of one that was cut
// short.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace ampbench::timeline {

class TextWindow {
 public:
  static constexpr int kEnd = -1;

  explicit TextWindow(const std::filesystem::path& path);

  // What is loaded and not yet passed. Zeros follow it, enough for a vector load.
  [[nodiscard]] std::string_view text() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void advance(std::size_t count) { begin_ += count; }
  // Lengthens text(), which moves. False at the end of the file.
  bool load_more();
  // Passes white space, and gives the next byte or kEnd.
  int peek();

  [[nodiscard]] std::uint64_t offset() const { return loaded_ - (end_ - begin_); }
  [[nodiscard]] bool is_plain_file() const { return plain_file_; }
  [[nodiscard]] bool gzip_ended_early() const { return ended_early_; }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0, end_ = 0;
  std::uint64_t loaded_ = 0;
  bool plain_file_ = false, ended_early_ = false;
};

}  // namespace ampbench::timeline
