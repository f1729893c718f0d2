// Reads a safetensors file's JSON header, which may be damaged or hostile.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/tensor.h"

namespace ampbench {

// As the JSON has it: the numbers are not negative, and nothing else is checked yet.
struct HeaderEntry {
  std::string name;
  std::optional<std::string> type;
  std::optional<Shape> shape, offsets;
};

// Without __metadata__. Throws InputError.
std::vector<HeaderEntry> parse_safetensors_header(std::string_view json);

}  // namespace ampbench
