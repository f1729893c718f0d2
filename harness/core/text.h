// Users' text made safe to show, and numbers as we print them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ampbench {

std::vector<std::string> split(std::string_view text, char separator);  // Drops empty pieces.
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// Lower case with no '-', '_' or blanks, so that "Channels-Last" equals "channels_last".
std::string folded(std::string_view name);

// "; did you mean 'x'?" for a near miss, and otherwise the list of choices.
std::string suggestion(std::string_view given, const std::vector<std::string>& choices);

// Valid UTF-8 with control characters spelt out, so that a user's text cannot drive the terminal.
std::string printable(std::string_view text);

// Quoted, if a shell would otherwise change it.
std::string shell_word(std::string_view word);

// At most `width` columns, the last three of them dots if it was cut.
std::string shortened(const std::string& text, std::size_t width);
std::size_t width_of(std::string_view text);                      // In a terminal's columns.
std::size_t bytes_for(std::string_view text, std::size_t width);  // Of the first `width` columns.

// The whole text as a number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

std::string with_commas(std::int64_t number);
std::string human_bytes(double bytes);

std::string milliseconds_text(double ms);  // Three significant digits or more, and no unit.
std::string short_ms(double ms);           // The same, but 0 is "0".
// A time and its share of another, as in "12.3 ms (9%)".
std::string share_text(double ms, double whole_ms);
std::string as_sentence(std::string text);

}  // namespace ampbench
