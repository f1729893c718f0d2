#include <fmt/format.h>

#include "harness/backend/check/case_list.h"

namespace ampbench {
namespace {

struct ConvolutionSize {
  Shape x;
  Index out, groups;
  Window window;
};

void add_convolution_case(CaseList& list, const ConvolutionSize& size, Layout layout) {
  const Math math = cudnn_math(list.precision);
  const Shape filter = ConvolutionForm{size.window, size.groups}.weight_shape(size.x[1], size.out);
  // Winograd and FFT engines round more than a direct sum does.
  list.begin(fmt::format("convolution {} by {} {}", shape_text(size.x), shape_text(filter), name_of(layout)),
             std::max(2e-4, list.library_tolerance(math)));
  const Tensor x = list.random(list.output(list.type, size.x, layout));
  const Tensor w = list.random(list.output(list.type, filter, layout));
  const Tensor dy = list.random(list.output(list.type, size.window.output_shape(size.x, size.out), layout));
  list.add(Convolution{.direction = Direction::forward,
                       .x = x,
                       .w = w,
                       .y = dy.like(),
                       .window = size.window,
                       .groups = size.groups,
                       .math = math});
  list.add(Convolution{.direction = Direction::backward_data,
                       .x = x.like(),
                       .w = w,
                       .y = dy,
                       .window = size.window,
                       .groups = size.groups,
                       .math = math});
  list.add(Convolution{.direction = Direction::backward_weights,
                       .x = x,
                       .w = w.like(),
                       .y = dy,
                       .window = size.window,
                       .groups = size.groups,
                       .math = math});
}

void add_pooling_case(CaseList& list, bool maximum, const Window& window, Layout layout) {
  const Shape shape{2, 5, 7, 9};
  list.begin(fmt::format("{} pooling {}x{} {}", maximum ? "max" : "average", window.size[0], window.size[1],
                         name_of(layout)),
             list.library_tolerance(Math::strict));
  // No window holds a tie, since libraries may break one either way.
  Values values;
  for (Index i = 0; i < element_count(shape); ++i)
    values.push_back(static_cast<double>(i * 37 % 127 - 63) / 16);
  const Tensor x = list.given(list.output(list.type, shape, layout), values);
  const Tensor dy = list.random(list.output(list.type, window.output_shape(shape, shape[1]), layout));
  const Pooling forward{
      .maximum = maximum, .window = window, .x = x, .y = dy.like(), .reserve = make_reserve()};
  list.add(forward);
  list.add(PoolingBackward{forward, dy, x.like()});
  list.add(Pooling{.maximum = maximum, .window = window, .x = x, .y = dy.like()});
}

void add_batch_norm_case(CaseList& list, const Shape& shape, Layout layout) {
  list.begin(fmt::format("batch norm {} {}", shape_text(shape), name_of(layout)),
             std::max(1e-4, list.library_tolerance(Math::strict)));
  const auto per_channel = [&](double low, double high) {
    return list.random(DType::f32, {shape[1]}, low, high);
  };
  const Tensor x = list.random(list.output(list.type, shape, layout), -1, 3);
  BatchNorm norm{.x = x,
                 .weight = per_channel(0.5, 2),
                 .bias = per_channel(-1, 1),
                 .running_mean = per_channel(-1, 1),
                 .running_variance = per_channel(0.5, 2),
                 .y = x.like(),
                 .reserve = make_reserve(),
                 .eps = 0.01,
                 .momentum = 0.25};
  list.add(norm);
  list.add(BatchNormBackward{.forward = norm,
                             .dy = list.random(x.like()),
                             .dx = x.like(),
                             .dweight = norm.weight.like(),
                             .dbias = norm.bias.like()});
  norm.reserve = {};
  list.add(norm);
}

}  // namespace

void add_spatial_cases(CaseList& list) {
  for (const Layout layout : {Layout::contiguous, Layout::channels_last}) {
    for (const ConvolutionSize& size : list.some<ConvolutionSize>(
             1, {{{2, 3, 7, 9}, 5, 1, {{3, 3}, {2, 2}, {1, 1}}},
                 {{2, 16, 6, 6}, 8, 1, {{3, 3}, {1, 1}, {1, 1}}},
                 {{3, 8, 5, 4}, 16, 1, {{1, 1}, {2, 2}}},
                 {{2, 6, 9, 8}, 4, 2, {{3, 2}, {1, 2}, {2, 0}, {2, 1}}},
                 {{2, 8, 7, 7}, 8, 8, {{3, 3}, {2, 2}, {1, 1}}},
                 {{1, 1, 5, 1}, 1, 1, {{2, 1}}},
                 {{2, 8, 11}, 8, 1, {{3}, {2}, {1}}},
                 {{2, 6, 13}, 4, 2, {{4}, {1}, {2}, {3}}},
                 {{2, 8, 4, 5, 6}, 8, 1, {{3, 3, 3}, {1, 1, 1}, {1, 1, 1}}},
                 {{1, 6, 5, 7, 6}, 4, 2, {{2, 3, 1}, {2, 1, 2}, {1, 2, 0}, {1, 2, 1}}}})) {
      add_convolution_case(list, size, layout);
    }
    for (const Window& window :
         list.some<Window>(1, {{{3, 3}, {2, 2}, {1, 1}}, {{2, 3}, {2, 3}}, {{7, 9}, {7, 9}}})) {
      for (const bool maximum : {true, false}) add_pooling_case(list, maximum, window, layout);
    }
    for (const Shape& shape : list.some<Shape>(1, {{3, 5, 4, 3}, {4, 16, 5, 5}, {9, 8, 1, 1}}))
      add_batch_norm_case(list, shape, layout);
  }
}

}  // namespace ampbench
