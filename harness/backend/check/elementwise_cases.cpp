#include <fmt/format.h>

#include <cmath>

#include "harness/backend/check/case_list.h"

namespace ampbench {
namespace {

void add_streaming_cases(CaseList& list, Index count, Alignment alignment) {
  const DType type = list.type;
  const auto begin = [&](const std::string& name, double tolerance) {
    list.begin(fmt::format("{} {}", name, count), tolerance, alignment);
  };
  begin("zero", 0);
  list.add(Zero{list.output(type, {count})});
  begin("uniform", 0);
  list.add(Uniform{.out = list.output(type, {count}), .key = 7, .low = -2, .high = 2});
  list.add(Uniform{.out = list.output(DType::i32, {count}), .key = 8, .low = 0, .high = 16});
  begin("add", list.rounding_tolerance());
  const Tensor addend = list.random(type, {count});
  const Tensor total = list.random(DType::f32, {count});
  list.add(Add{addend, list.random(type, {count}), list.output(type, {count})});
  list.add(Add{total, addend, total});
  begin("dropout", list.rounding_tolerance());
  for (const int active : {1, 0}) {
    list.add(Dropout{.x = list.random(type, {count}),
                     .y = list.output(type, {count}),
                     .step = list.scalar(DType::i32, 3),
                     .key = 11,
                     .probability = 0.3F,
                     .active = host_scalar(active)});
  }
  if (type != DType::f32) {
    begin("cast", 0);
    list.add(Cast{list.random(DType::f32, {count}), list.output(type, {count})});
    list.add(Cast{list.random(type, {count}), list.output(DType::f32, {count})});
  }
  for (const auto kind : {ActivationKind::relu, ActivationKind::relu6, ActivationKind::gelu,
                          ActivationKind::gelu_tanh, ActivationKind::silu}) {
    begin(name_of(kind), list.rounding_tolerance());
    const Tensor x = list.random(type, {count}, count == 1 ? 0 : -8, 8);
    list.add(Activation{kind, x, list.output(type, {count})});
    list.add(ActivationBackward{kind, x, list.random(type, {count}), list.output(type, {count})});
  }
}

void add_special_value_cases(CaseList& list) {
  // Ties, FP16's largest value and the first to overflow, subnormals, and what is not finite.
  const Values edges{1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-8, 1 + 0x3p-8, 65504,    65519,     65520,
                     -1e30,       0x1p-24,     0x1p-25,    0x3p-25,    INFINITY, -INFINITY, NAN};
  const Shape shape{static_cast<Index>(edges.size())};
  if (list.type != DType::f32) {
    list.begin("cast special values", 0);
    list.add(Cast{list.given(list.output(DType::f32, shape), edges), list.output(list.type, shape)});
  }
  list.begin("relu special values", 0);
  const Tensor x = list.given(list.output(list.type, shape), edges);
  list.add(Activation{ActivationKind::relu, x, list.output_like(x)});
  list.add(Activation{ActivationKind::relu6, x, list.output_like(x)});
}

void add_channel_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("channel sum and bias " + shape_text(shape), list.rounding_tolerance(), alignment);
  const Tensor x = list.random(list.type, shape);
  list.add(ChannelSum{x, list.output(list.type, {shape[1]})});
  const Tensor bias = list.random(list.type, {shape[1]});
  list.add(AddBias{bias, x, list.output_like(x)});
  list.add(AddBias{bias, x, x});
}

void add_transpose_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("transpose " + shape_text(shape), 0, alignment);
  list.add(Transpose{list.random(list.type, shape),
                     list.output(list.type, {shape[0], shape[2], shape[1], shape[3]})});
}

void add_swiglu_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("swiglu " + shape_text(shape), list.rounding_tolerance(), alignment);
  const Tensor x = list.random(list.type, {shape[0], 2 * shape[1]}, -6, 6);
  list.add(SwiGlu{x, list.output(list.type, shape)});
  list.add(SwiGluBackward{x, list.random(list.type, shape), list.output_like(x)});
}

// Pads in front and behind, and crops from each end.
void add_column_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("copy columns " + shape_text(shape), 0, alignment);
  const Index width = shape[1];
  const Tensor in = list.random(list.type, {shape[0], 2 * width});
  const auto out = [&](Index widths) { return list.output(list.type, {shape[0], widths * width}); };
  list.add(CopyColumns{.in = in, .out = out(3), .offset = -width, .prefix = list.random(list.type, {width})});
  list.add(CopyColumns{.in = in, .out = out(4), .offset = -width});
  list.add(CopyColumns{.in = in, .out = out(1), .offset = 0});
  list.add(CopyColumns{.in = in, .out = out(1), .offset = width});
}

}  // namespace

void add_elementwise_cases(CaseList& list) {
  for (const Index count : list.some<Index>(1, {1031, 0, 1, 7, 8, 20011}))
    add_streaming_cases(list, count, Alignment::aligned);
  if (list.depth == Depth::full) add_streaming_cases(list, 1031, Alignment::unaligned);
  add_special_value_cases(list);
  for (const auto add_case : {add_swiglu_case, add_column_case}) {
    for (const Shape& shape : list.some<Shape>(2, {{5, 13}, {3, 24}, {1, 1}, {0, 8}, {3, 1040}}))
      add_case(list, shape, Alignment::aligned);
    if (list.depth == Depth::full) add_case(list, {3, 24}, Alignment::unaligned);
  }
  list.begin("uniform in other layouts", 0);
  list.add(Uniform{
      .out = list.output(list.type, {2, 3, 4, 5}, Layout::channels_last), .key = 9, .low = -2, .high = 2});
  list.add(
      Uniform{.out = list.output(list.type, {2, 3, 4}, Layout::time_major), .key = 9, .low = -2, .high = 2});
  for (const Shape& shape : list.some<Shape>(3, {{2, 17, 70, 1},
                                                 {2, 3, 5, 1},
                                                 {1, 5, 3, 8},
                                                 {2, 130, 33, 1},
                                                 {2, 4, 3, 5},
                                                 {1, 1, 1, 1},
                                                 {0, 20, 20, 1}})) {
    add_transpose_case(list, shape, Alignment::aligned);
  }
  if (list.depth == Depth::full) add_transpose_case(list, {1, 5, 3, 8}, Alignment::unaligned);
  for (const Shape& shape : list.some<Shape>(
           3, {{37, 24, 1}, {5, 13, 1}, {3, 5, 35}, {1, 1, 1}, {0, 8, 1}, {300, 520, 1}, {20, 3, 1200}})) {
    add_channel_case(list, shape, Alignment::aligned);
    if (list.depth == Depth::full && shape[0] == 37) add_channel_case(list, shape, Alignment::unaligned);
  }
}

}  // namespace ampbench
