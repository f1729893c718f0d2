// The flags that the benchmark programs add to Google Benchmark's own.
#pragma once

#include "harness/subjects/engine/matrix.h"
#include "harness/subjects/engine/op_timer.h"

namespace ampbench::bench {

struct BenchOptions {
  std::string device = "auto";
  std::optional<Size> size;
  std::vector<Shape> shapes;
  std::vector<std::string> workloads;
  Axes axes;
  OpTiming timing;
  Index steps = 10;
  bool serve = false;
  bool transposed = false, non_causal = false;  // Of the convolutions, or the attentions, of --shape.
};

// Parses what Google Benchmark has left of the command line, and returns what `run` does. Throws InputError.
int with_options(const std::vector<std::string>& arguments, const std::function<int(BenchOptions)>& run);

}  // namespace ampbench::bench
