// The casts, and the other kernels that stream through a tensor. FP32 and TF32 have only the others.
#include "benchmarks/support/suite.h"

namespace ampbench::bench {

void add_cast_rows(Suite& suite) {
  using Make = Op (*)(const Tensor& x);
  const std::vector<std::pair<std::string, Make>> kinds{
      {"cast_down",
       [](const Tensor& x) -> Op {
         return Cast{x.like(DType::f32), x};
       }},
      {"cast_up",
       [](const Tensor& x) -> Op {
         return Cast{x, x.like(DType::f32)};
       }},
      {"add",
       [](const Tensor& x) -> Op {
         return Add{x, x.like(), x.like()};
       }},
      {"relu",
       [](const Tensor& x) -> Op {
         return Activation{ActivationKind::relu, x, x.like()};
       }},
      {"gelu",
       [](const Tensor& x) -> Op {
         return Activation{ActivationKind::gelu, x, x.like()};
       }},
      {"dropout", [](const Tensor& x) -> Op {
         return Dropout{x, x.like(), Tensor::make(DType::i32, {1}), 1, 0.1F, host_scalar(1)};
       }}};
  for (const Shape& shape :
       suite.shapes("ELEMENTS", {{{1 << 19}, {1 << 27}}, {{1 << 19}, {1 << 25}}, {{1031}}})) {
    for (const auto& [kind, make] : kinds) {
      for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
        const DType type = autocast_type(precision);
        if (type == DType::f32 && kind.starts_with("cast")) continue;
        suite.add_ops(fmt::format("{}/{}/{}", kind, shape_name(shape), name_of(precision)), precision,
                      [shape, type, make_op = make] { return OpList{{make_op(Tensor::make(type, shape))}}; });
      }
    }
  }
}

}  // namespace ampbench::bench
