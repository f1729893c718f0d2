// Single JSON values to and from their text, with no loss of digits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

// The whole text as an integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// To the nearest nanosecond, and exact where a double would not be. Empty from 2^62 ns on.
std::optional<Nanos> parse_microseconds(std::string_view text);

// As a JSON string. Bytes that are not printable UTF-8 are spelt out.
void append_quoted(std::string& json, std::string_view text);

}  // namespace ampbench::timeline
