// A linear layer's three matmuls. In FP8 each has a second row, with the scaling that it brings.
#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

void add_linear_rows(Suite& suite, const Shape& shape, Direction direction, Precision precision) {
  const LinearShape linear{.rows = shape[0], .in = shape[1], .out = shape[2]};
  const std::string name =
      fmt::format("gemm/{}/{}/{}", shape_name(shape), name_of(direction), name_of(precision));
  suite.add_ops(name, precision, [=] { return linear_ops(linear, direction, precision); });
  if (precision != Precision::fp8) return;
  suite.add_ops(name + "_with_scaling", precision, [=] {
    OpList ops = linear_ops(linear, direction, precision);
    const std::vector<Op> scaling = linear_scaling_ops(linear, direction);
    ops.timed.insert(ops.timed.begin(), scaling.begin(), scaling.end());
    return ops;
  });
}

}  // namespace

void add_gemm_rows(Suite& suite) {
  // The later ones come in pairs: a size that does not divide by 8, and its padded twin.
  const DefaultShapes defaults{{{64, 1024, 512},
                                {512, 4096, 4096},
                                {2048, 2048, 2048},
                                {4096, 4096, 4096},
                                {8192, 8192, 8192},
                                {4480, 1500, 33278},
                                {4480, 1504, 33280},
                                {2048, 768, 50257},
                                {2048, 768, 50304}},
                               {{64, 1024, 512}, {1024, 1024, 1024}, {560, 252, 2222}, {560, 256, 2224}},
                               {{9, 13, 7}, {16, 16, 8}}};
  for (const Shape& shape : suite.shapes("ROWS,IN,OUT", defaults)) {
    for (const Direction direction :
         {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
      for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
        add_linear_rows(suite, shape, direction, precision);
      }
    }
  }
}

}  // namespace ampbench::bench
