// Which card is played, and what goes wrong with it. docs/dev/simulated-gpu.md lists the spellings.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "tests/simulated_gpu/cupti/cupti.h"
#include "tests/simulated_gpu/simt/grid.h"

namespace ampbench::simulated {

struct Card {
  const char* id;
  const char* name;
  int capability;  // 75 for 7.5.
  int processors;
  std::size_t memory_bytes;
  int l2_bytes;
  unsigned sm_mhz, memory_mhz;
};

// Strikes the matrix products of one precision, from the nth that the process runs.
struct ProductFault {
  std::string precision;
  std::size_t nth = 1;
};

struct Faults {
  std::optional<std::size_t> memory_bytes;
  std::optional<ProductFault> sticky, wrong_gemm;
  bool no_bias_heuristic = false, no_heuristic = false;
  bool no_engine = false, wrong_convolution = false, padded_rnn_weights = false;
  bool no_driver = false, old_driver = false, no_kernels = false;
  int start_error = 0;  // A cudaError_t that every runtime call returns.
  bool throttled = false;
  int gpus = 1;  // Alike, and a process may use only one.
  CuptiFaults cupti;
};

struct Settings {
  Card card{};
  Faults faults;
  simt::WarpOrder order = simt::WarpOrder::forward;
};

// Both throw InputError, naming the variable and its choices.
Settings parse_settings(const std::string& card, const std::string& faults, const std::string& warps);
Settings settings_from_environment();

}  // namespace ampbench::simulated
