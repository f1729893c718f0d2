#include "harness/core/kept_layers.h"

#include <fnmatch.h>

#include <algorithm>

namespace ampbench {

bool pattern_covers(const std::string& pattern, const std::string& layer) {
  return fnmatch(pattern.c_str(), layer.c_str(), FNM_CASEFOLD) == 0 ||
         fnmatch((pattern + ".*").c_str(), layer.c_str(), FNM_CASEFOLD) == 0;
}

bool is_kept(const std::vector<std::string>& patterns, const std::string& layer) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return pattern_covers(pattern, layer); });
}

std::string literal_pattern(const std::string& layer) {
  std::string pattern;
  for (const char letter : layer) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter == ',' ? '?' : letter;  // A comma would end the pattern on the command line.
  }
  return pattern;
}

}  // namespace ampbench
