#include "harness/timeline/readers/labels.h"

#include <algorithm>

#include "harness/core/text.h"

namespace ampbench::timeline {
namespace {

// The balanced list of whole numbers at the start of the text, without blanks; or empty.
std::string leading_list(std::string_view text) {
  std::string list;
  int depth = 0;
  for (const char byte : text) {
    if (byte == ' ') continue;
    if (byte != '[' && (depth == 0 || (byte != ']' && byte != ',' && (byte < '0' || byte > '9')))) break;
    list += byte;
    if (byte == '[') ++depth;
    if (byte == ']' && --depth == 0) return list;
  }
  return "";
}

}  // namespace

std::string_view without_versions(std::string_view call) {
  for (;;) {
    const std::size_t last = call.find_last_not_of("0123456789");
    if (last == std::string_view::npos || last + 1 == call.size() ||
        !call.substr(0, last + 1).ends_with("_v"))
      break;
    call = call.substr(0, last - 1);
  }
  // Of a program built with a default stream for each thread.
  if (call.ends_with("_ptsz") || call.ends_with("_ptds")) call.remove_suffix(5);
  return call;
}

OperationLabel parse_operation_label(std::string_view label) {
  constexpr std::string_view kSizes = ", sizes = ";
  const std::size_t sizes = label.find(kSizes);
  const std::size_t end =
      std::min({sizes, label.find(", seq = "), label.find(", stashed seq = "), label.find(", op_id = ")});
  const std::string_view name = label.substr(0, end);
  const bool is_bare = end != label.npos &&
                       name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos &&
                       label.find(", op_id = ") == label.npos;
  return {.name = (is_bare ? "aten::" : "") + std::string(name),
          .shapes = sizes == std::string_view::npos ? "" : leading_list(label.substr(sizes + kSizes.size()))};
}

std::string presentable(std::string_view text) {
  constexpr std::string_view kBreaks = " \t\"'()<>[],;=:";
  std::string kept;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, std::max<std::size_t>(1, text.find_first_of(kBreaks)));
    text.remove_prefix(word.size());
    const bool is_path = word.size() > 1 && (word[0] == '/' || word[0] == '~' || word[0] == '\\') &&
                         word.find_first_of("/\\", 1) != std::string_view::npos;
    if (!is_path) {
      kept += word;
      continue;
    }
    // A last part with no extension may itself be a home folder.
    const std::string_view last = word.substr(word.find_last_of("/\\") + 1);
    const bool is_source =
        last.ends_with(".py") || last.ends_with(".cu") || last.ends_with(".cpp") || last.ends_with(".h");
    kept += is_source ? last : "...";
  }
  return printable(kept);
}

}  // namespace ampbench::timeline
