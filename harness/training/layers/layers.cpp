#include "harness/training/layers/layers.h"

#include <cmath>

#include "harness/core/text.h"

namespace ampbench::layers {

std::string sample_shape_text(const Value& value) {
  return shape_text({value->tensor.shape.begin() + 1, value->tensor.shape.end()});
}

void expect_axes(const Value& input, const std::vector<std::string>& expected) {
  if (input->tensor.shape.size() == expected.size() + 1) return;
  throw InputError("it takes [{}] and is given {}", join(expected, ", "), sample_shape_text(input));
}

double weight_bound(const Options& options, Index fan_in) {
  return options.real("init", {}, 1 / std::sqrt(static_cast<double>(fan_in)));
}

Value optional_bias(Network& net, const Options& options, Index size, Index fan_in) {
  if (!options.flag("bias", /*fallback=*/true)) return nullptr;
  const double bound = options.has("init") || options.has("tie") ? 0 : weight_bound(options, fan_in);
  return net.parameter("bias", {size}, -bound, bound);
}

}  // namespace ampbench::layers
