// The casts, and the other kernels that stream through a tensor. FP32 and TF32 have only the others, and FP8
// only its own two.
#include <numeric>

#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

using StreamingOps = std::map<std::string, Op>;

// For the kernels that work on rows: as wide as a model's, where the count allows.
Tensor in_rows(const Tensor& x) {
  const Index width = std::gcd(x.elements(), Index{4096});
  return x.view({x.elements() / width, width});
}

StreamingOps fp8_streaming_ops(const Tensor& x) {
  const Tensor rows = in_rows(x);
  const Tensor plain =
      Tensor::make(DType::e4m3, {padded_for_fp8(rows.shape[0]), padded_for_fp8(rows.shape[1])});
  const Tensor transposed = Tensor::make(DType::e4m3, {plain.shape[1], plain.shape[0]});
  const Tensor largest = Tensor::make(DType::f32, {1});
  return {{"amax", Amax{x, largest}},
          {"quantize", Quantize{.x = rows, .largest = largest, .plain = plain, .scale = largest.like()}},
          {"quantize_and_transpose", Quantize{.x = rows,
                                              .largest = largest,
                                              .plain = plain,
                                              .transposed = transposed,
                                              .scale = largest.like()}}};
}

StreamingOps streaming_ops(const Shape& shape, Precision precision) {
  const Tensor x = Tensor::make(autocast_type(precision), shape);
  if (precision == Precision::fp8) return fp8_streaming_ops(x);
  StreamingOps ops{{"add", Add{x, x.like(), x.like()}},
                   {"relu", Activation{ActivationKind::relu, x, x.like()}},
                   {"gelu", Activation{ActivationKind::gelu, x, x.like()}},
                   {"silu", Activation{ActivationKind::silu, x, x.like()}},
                   {"dropout", Dropout{.x = x,
                                       .y = x.like(),
                                       .step = Tensor::make(DType::i32, {1}),
                                       .key = 1,
                                       .probability = 0.1F,
                                       .active = host_scalar(1)}}};
  if (x.type != DType::f32)
    ops.insert({{"cast_down", Cast{x.like(DType::f32), x}}, {"cast_up", Cast{x, x.like(DType::f32)}}});
  const Tensor rows = in_rows(x);
  if (rows.shape[1] < 64) return ops;
  const Index steps = std::gcd(rows.shape[0], Index{1024});
  const Tensor sequences = x.view({rows.shape[0] / steps, steps, rows.shape[1]});
  ops.insert({{"swiglu", SwiGlu{rows, Tensor::make(x.type, {rows.shape[0], rows.shape[1] / 2})}},
              {"rotary", Rotary{.x = sequences,
                                .y = sequences.like(),
                                .head_size = 64,
                                .turned_heads = rows.shape[1] / 64,
                                .base = 10000}}});
  return ops;
}

}  // namespace

void add_cast_rows(Suite& suite) {
  for (const Shape& shape :
       suite.shapes("ELEMENTS", {{{1 << 19}, {1 << 27}}, {{1 << 19}, {1 << 25}}, {{1031}}})) {
    for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
      for (const auto& entry : streaming_ops(shape, precision)) {
        suite.add_ops(fmt::format("{}/{}/{}", entry.first, shape_name(shape), name_of(precision)), precision,
                      [shape, precision, kind = entry.first] {
                        return OpList{{streaming_ops(shape, precision).at(kind)}};
                      });
      }
    }
  }
}

}  // namespace ampbench::bench
