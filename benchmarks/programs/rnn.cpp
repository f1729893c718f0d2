#include <cmath>

#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

// cuDNN's backward changes the reserve, so it cannot be repeated without its forward.
OpList rnn_ops(const Shape& s, Cell cell, Precision precision, bool with_backward) {
  if (s[4] > 2 || s[3] > 32768)
    throw InputError("--shape {}: DIRECTIONS is 1 or 2, and HIDDEN at most 32768", shape_name(s));
  const DType type = autocast_type(precision);
  Rnn rnn{.cell = cell,
          .hidden = s[3],
          .directions = s[4],
          .math = cudnn_math(precision),
          .x = Tensor::make(type, {s[0], s[1], s[2]}, Layout::time_major),

          .y = Tensor::make(type, {s[0], s[1], s[3] * s[4]}, Layout::time_major),
          .reserve = make_reserve()};
  rnn.weights = Tensor::make(type, {rnn.weight_count()});
  const float bound = 1 / std::sqrt(static_cast<float>(rnn.hidden));
  OpList ops{{rnn}, {Uniform{.out = rnn.weights, .key = 1, .low = -bound, .high = bound}}};
  if (with_backward)
    ops.timed.emplace_back(
        RnnBackward{.forward = rnn, .dy = rnn.y.like(), .dx = rnn.x.like(), .dweights = rnn.weights.like()});
  return ops;
}

}  // namespace

void add_rnn_rows(Suite& suite) {
  const DefaultShapes defaults{{{128, 35, 1500, 1500, 1}, {128, 35, 1504, 1504, 1}, {8, 576, 1024, 512, 2}},
                               {{16, 35, 252, 252, 1}, {4, 64, 192, 96, 2}},
                               {{3, 4, 5, 6, 2}}};
  for (const Shape& shape : suite.shapes("BATCH,STEPS,IN,HIDDEN,DIRECTIONS", defaults)) {
    for (const Cell cell : {Cell::gru, Cell::lstm}) {
      for (const bool with_backward : {false, true}) {
        for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
          suite.add_ops(fmt::format("{}/{}/{}/{}", cell == Cell::gru ? "gru" : "lstm", shape_name(shape),
                                    with_backward ? "forward_and_backward" : "forward", name_of(precision)),
                        precision, [=] { return rnn_ops(shape, cell, precision, with_backward); });
        }
      }
    }
  }
}

}  // namespace ampbench::bench
