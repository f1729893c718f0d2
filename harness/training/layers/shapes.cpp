#include "harness/training/layers/layers.h"

namespace ampbench::layers {

Value as_rows(Network& net, const Value& input) {
  return input->tensor.layout == Layout::channels_last ? net.relayout(input, Layout::contiguous) : input;
}

Value flatten(Network& net, const Options& options, const Value& input) {
  const Shape& shape = input->tensor.shape;
  const Index keep = options.integer("keep", {0, 2}, 0);
  if (keep + 2 > std::ssize(shape))
    throw InputError("it keeps {} axes and is given {}", keep, sample_shape_text(input));
  Shape flat{shape[0], element_count({shape.begin() + 1, shape.end() - keep})};
  flat.insert(flat.end(), shape.end() - keep, shape.end());
  return net.reshape(input, flat);
}

Value transpose(Network& net, const Options& /*options*/, const Value& input) {
  Shape shape = input->tensor.shape;
  if (shape.size() < 3) expect_axes(input, {"rows", "columns"});
  const Index rows = shape[shape.size() - 2];
  const Index columns = shape.back();
  std::swap(shape[shape.size() - 2], shape.back());
  return net.swap_axes(
      net.relayout(input, Layout::contiguous),
      {.outer = element_count(shape) / rows / columns, .first = rows, .second = columns, .inner = 1}, shape);
}

}  // namespace ampbench::layers
