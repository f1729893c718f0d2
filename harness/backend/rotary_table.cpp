#include <cmath>

#include "harness/backend/ops/sequences.h"

namespace ampbench {

std::vector<float> Rotary::table() const {
  const Index half = head_size / 2;
  std::vector<float> table(static_cast<std::size_t>(x.shape[1] * head_size));
  for (Index i = 0; i < half; ++i) {
    const double rate =
        (turns_back ? -1 : 1) * std::pow(base, -static_cast<double>(i) / static_cast<double>(half));
    for (Index step = 0; step < x.shape[1]; ++step) {
      const double angle = static_cast<double>(step) * rate;
      table[step * head_size + i] = static_cast<float>(std::cos(angle));
      table[step * head_size + half + i] = static_cast<float>(std::sin(angle));
    }
  }
  return table;
}

}  // namespace ampbench
