// Which algorithm each convolution got, and what searching for it cost and gained.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/core/phase.h"
#include "harness/core/tensor.h"

namespace ampbench {

struct AlgorithmChoice {
  std::string algorithm;
  std::optional<double> ms;  // Absent where nothing was timed.
  std::uint64_t workspace_bytes = 0;
  bool tensor_cores = false;
  bool compiled = false;  // cuDNN compiled its kernel at run time.
  bool stands_in =
      false;  // For a compiled engine that the heuristic prefers, and the default suite passes over.
};

// One convolution of a model, in one direction.
struct ConvolutionRecord {
  std::string layer, shape;
  Direction direction = Direction::forward;
  int input_size = 0;  // Which of --vary-shapes' sizes.
  AlgorithmChoice heuristic, chosen;
  int candidates = 0;
};

struct SearchResult {
  double build_ms = 0, trial_ms = 0;  // Paid on each start, and so what the payback counts.
  std::vector<double> ms_by_input_size;
  double gain_ms = 0;                  // In each step.
  std::string gain_from = "trials";    // Or "steps", where the case also ran without the search.
  std::optional<Index> payback_steps;  // Empty for never.
  double compile_ms = 0;  // Paid once. With no disk cache it is paid each time, and is in build_ms too.
};

}  // namespace ampbench
