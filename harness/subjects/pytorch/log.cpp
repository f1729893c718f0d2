#include "harness/subjects/pytorch/log.h"

#include <algorithm>
#include <fstream>

#include "harness/core/text.h"

namespace ampbench::pytorch {
namespace {

constexpr std::uintmax_t kTailBytes = 1 << 17;
constexpr std::ptrdiff_t kLinesWithNoTraceback = 12, kLongestTraceback = 80;
constexpr std::string_view kTraceback = "Traceback (most recent call last)";

using Lines = std::vector<std::string>;

// These tell of another process's death, or of a thread's, and not of the cause.
bool is_an_echo(const Lines& traceback, const std::string& line_before) {
  return traceback.back().find("ChildFailedError") != std::string::npos ||
         line_before.starts_with("Exception ignored") || line_before.starts_with("Exception in thread") ||
         traceback.back().find("gloo/transport") != std::string::npos;
}

// From its heading to the line that names the exception. Under torchrun, each line starts with "[rank0]: ".
Lines traceback_at(Lines::const_iterator heading, Lines::const_iterator end) {
  const std::string prefix =
      heading->starts_with("[rank") ? heading->substr(0, heading->find(kTraceback)) : "";
  Lines lines{std::string(kTraceback) + ":"};
  for (auto line = heading + 1; line != end && (lines.size() == 1 || lines.back().starts_with(' ')); ++line) {
    if (line->starts_with(prefix)) lines.push_back(line->substr(prefix.size()));
  }
  return lines;
}

}  // namespace

void ScriptLog::begin_start() {
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(path_, absent);
  start_ = absent ? 0 : size;
}

Lines ScriptLog::last_lines() const {
  std::ifstream file(path_, std::ios::binary | std::ios::ate);
  if (!file) return {};
  const auto size = static_cast<std::uintmax_t>(file.tellg());
  file.seekg(static_cast<std::streamoff>(std::max(start_, size - std::min(size, kTailBytes))));
  std::string text(std::istreambuf_iterator<char>(file), {});
  std::ranges::replace(text, '\r', '\n');  // A progress bar's.
  Lines lines = split(text, '\n');
  for (std::string& line : lines) line = shortened(printable(line), 600);
  return lines;
}

std::string ScriptLog::last_line() const {
  const Lines lines = last_lines();
  return lines.empty() ? "" : lines.back();
}

Lines ScriptLog::failure() const {
  const Lines lines = last_lines();
  for (auto line = lines.end(); line != lines.begin();) {
    if ((--line)->find(kTraceback) == std::string::npos) continue;
    Lines traceback = traceback_at(line, lines.end());
    if (is_an_echo(traceback, line == lines.begin() ? "" : *std::prev(line))) continue;
    if (std::ssize(traceback) > kLongestTraceback) {
      traceback.erase(traceback.begin() + kLongestTraceback / 2, traceback.end() - kLongestTraceback / 2);
      traceback[kLongestTraceback / 2] = "  ...";
    }
    return traceback;
  }
  return {lines.end() - std::min(kLinesWithNoTraceback, std::ssize(lines)), lines.end()};
}

std::string ScriptLog::failure_line() const {
  const Lines lines = failure();
  return lines.empty() ? "it printed nothing" : lines.back();
}

}  // namespace ampbench::pytorch
