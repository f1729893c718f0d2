#include "harness/core/kept_layers.h"

#include <fnmatch.h>

#include <algorithm>

#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

// A model has too many layers to list, so this gives those that share the most with the pattern.
std::string nearest_layers(const std::string& pattern, std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 12;
  const auto shared_pairs = [wanted = folded(pattern)](const std::string& name) {
    int count = 0;
    for (std::size_t i = 0; i + 1 < wanted.size(); ++i)
      count += folded(name).find(wanted.substr(i, 2)) != std::string::npos ? 1 : 0;
    return count;
  };
  if (names.size() <= kMostListed) return suggestion(pattern, names);
  std::ranges::stable_sort(names, std::greater(), shared_pairs);
  names.resize(kMostListed / 2);
  return "; the nearest names are " + join(names, ", ") + ", and * matches any part of a name";
}

}  // namespace

bool pattern_covers(const std::string& pattern, const std::string& layer) {
  return fnmatch(pattern.c_str(), layer.c_str(), FNM_CASEFOLD) == 0 ||
         fnmatch((pattern + ".*").c_str(), layer.c_str(), FNM_CASEFOLD) == 0;
}

bool is_kept(const std::vector<std::string>& patterns, const std::string& layer) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return pattern_covers(pattern, layer); });
}

void require_matches(const std::vector<std::string>& patterns, const std::vector<std::string>& names) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return pattern_covers(pattern, name); }))
      throw InputError("--keep-fp32: no layer matches '{}'{}", pattern, nearest_layers(pattern, names));
  }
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
