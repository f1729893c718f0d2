// A linear layer's three products.
#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

Gemm linear_product(const Shape& shape, Direction direction, Precision precision) {
  const auto matrix = [&](Index rows, Index columns) {
    return Tensor::make(autocast_type(precision), {rows, columns});
  };
  const Tensor x = matrix(shape[0], shape[1]);
  const Tensor w = matrix(shape[2], shape[1]);
  const Tensor y = matrix(shape[0], shape[2]);
  const Math math = matmul_math(precision);
  if (direction == Direction::forward) return {x, w, y, false, true, math};
  return direction == Direction::backward_data ? Gemm{y, w, x, false, false, math}
                                               : Gemm{y, x, w, true, false, math};
}

}  // namespace

void add_gemm_rows(Suite& suite) {
  // The later ones come in pairs: a size that does not divide by 8, and its padded twin.
  const DefaultShapes defaults{{{64, 1024, 512},
                                {512, 4096, 4096},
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
        suite.add_ops(fmt::format("gemm/{}/{}/{}", shape_name(shape), name_of(direction), name_of(precision)),
                      precision, [=] { return OpList{{linear_product(shape, direction, precision)}}; });
      }
    }
  }
}

}  // namespace ampbench::bench
