// Whether a card has tensor cores at all.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "harness/core/text.h"

namespace ampbench {

// Compute capability is not enough: some Turing chips report 7.5 and have none.
inline bool has_tensor_cores(const std::string& name, int capability) {
  constexpr std::array kWithout{"1630", "1650", "1660", "mx450", "mx550", "t400",
                                "t500", "t550", "t600", "t1000", "t1200", "t2000"};
  const std::string plain = folded(name);
  const auto named = [&](const char* part) { return plain.find(part) != std::string::npos; };
  return capability >= 70 && (capability != 75 || std::ranges::none_of(kWithout, named));
}

}  // namespace ampbench
