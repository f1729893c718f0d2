// One list of small cases drives `selftest`, the check before each run, and the tests of every backend.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/backend/transfer.h"

namespace ampbench {

struct OpCase {
  std::string name;
  std::vector<std::pair<Tensor, Values>> inputs;
  std::vector<Op> ops;
  // Each element may be off by this share of its own size plus its tensor's RMS.
  double tolerance = 0;
};

enum class Depth { quick, full };
// FP8's are only those of its own operations: the rest of its step is BF16's.
std::vector<OpCase> op_cases(Precision precision, Depth depth);

// What went wrong, if anything. Throws Unsupported where the backend declines.
std::optional<std::string> check_case(Backend& backend, const OpCase& test);

// The first element that is out of tolerance. NaN and infinity agree only with their like.
std::optional<std::string> find_mismatch(const Values& got, const Values& expected, double tolerance);

}  // namespace ampbench
