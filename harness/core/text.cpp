#include "harness/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace ampbench {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({row[j] + 1, row[j - 1] + 1, replaced});
    }
  }
  return row.back();
}

struct Character {
  std::size_t bytes = 1;
  utf8proc_int32_t code = -1;  // Where the byte begins no valid UTF-8.

  [[nodiscard]] std::size_t columns() const { return code < 0 ? 1 : utf8proc_charwidth(code); }
  // Neither a control character, nor one that turns the direction of the text round.
  [[nodiscard]] bool is_printable() const {
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code >= 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC && !reorders;
  }
};

Character first_character(std::string_view text) {
  if (text[0] >= ' ' && text[0] <= '~') return {1, text[0]};
  utf8proc_int32_t code = -1;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{static_cast<std::size_t>(bytes), code} : Character{};
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string folded(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    if (letter == '-' || letter == '_' || letter == ' ' || letter == '\t') continue;
    result += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return result;
}

std::string suggestion(std::string_view given, const std::vector<std::string>& choices) {
  if (choices.empty()) return "; there are none to choose from";
  const std::string wanted = folded(given.substr(0, 64));
  const auto distance = [&](const std::string& choice) { return edit_distance(wanted, folded(choice)); };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  const std::string listed = join(choices, ", ");
  if (distance(nearest) > std::max<std::size_t>(2, wanted.size() / 3)) return "; choose from " + listed;
  return fmt::format("; did you mean '{}'? The choices are {}", nearest, listed);
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
    return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character next = first_character(text);
    const std::size_t length = next.is_printable() ? next.bytes : 0;
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string shell_word(std::string_view word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=,.:/+").find(static_cast<char>(letter)) != std::string::npos;
  });
  if (plain) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    width += next.columns();
    text.remove_prefix(next.bytes);
  }
  return width;
}

std::size_t bytes_for(std::string_view text, std::size_t width) {
  std::size_t bytes = 0;
  while (bytes < text.size()) {
    const Character next = first_character(text.substr(bytes));
    if (next.columns() > width) break;
    width -= next.columns();
    bytes += next.bytes;
  }
  return bytes;
}

std::string shortened(const std::string& text, std::size_t width) {
  return width_of(text) <= width ? text : text.substr(0, bytes_for(text, width - 3)) + "...";
}

std::optional<double> parse_number(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('+')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  const std::size_t first = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > first + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string human_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, bytes < 100 ? 1 : 0, kUnits[unit]);
}

std::string milliseconds_text(double ms) {
  const double size = std::abs(ms);
  return fmt::format("{:.{}f}", ms, size >= 100 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : size >= 0.1 ? 3 : 4);
}

std::string short_ms(double ms) { return ms == 0 ? "0" : milliseconds_text(ms); }

std::string as_sentence(std::string text) {
  // Not an operation's or a layer's name, which must stay as it is written.
  const std::string_view word = std::string_view(text).substr(0, text.find(' '));
  if (!word.empty() && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz,") == word.npos)
    text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

std::string share_text(double ms, double whole_ms) {
  return fmt::format("{} ms ({:.0f}%)", milliseconds_text(ms), 100 * ms / whole_ms);
}

}  // namespace ampbench
