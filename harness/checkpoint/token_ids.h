// Reads a language model's --input from text, as people paste or save it.
#pragma once

#include <string_view>

#include "harness/checkpoint/host_array.h"

namespace ampbench {

// Text to [sequences, steps]. A sequence is a line, or a pair of brackets as Python prints them; one id on
// each line is one sequence. Throws InputError with the line.
HostArray parse_token_ids(std::string_view file);

}  // namespace ampbench
