// The end of what a script printed, for saying how far it has got, or why it stopped.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ampbench::pytorch {

class ScriptLog {
 public:
  explicit ScriptLog(std::filesystem::path path) : path_(std::move(path)) {}

  // What was written before is no longer looked at.
  void begin_start();
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  [[nodiscard]] std::string last_line() const;
  // The traceback that ended it, or else the last lines. Every line is printable.
  [[nodiscard]] std::vector<std::string> failure() const;
  // Such as "ValueError: bad label".
  [[nodiscard]] std::string failure_line() const;

 private:
  [[nodiscard]] std::vector<std::string> last_lines() const;

  std::filesystem::path path_;
  std::uintmax_t start_ = 0;
};

}  // namespace ampbench::pytorch
