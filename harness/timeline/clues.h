// What a trace shows of how the program is set up. Advice is offered only where these say that it applies and
// is not in use already. Figures are for one steady step.
#pragma once

#include "harness/timeline/places.h"
#include "harness/timeline/steps.h"

namespace ampbench::timeline {

struct OptimizerClues {
  std::string name;  // Empty where none ran.
  bool foreach = false, fused = false;
  Arithmetic weights = Arithmetic::unknown;  // The type that it updates.
};

struct TransferClues {
  double to_device_ms = 0, to_host_ms = 0, pageable_ms = 0, bytes = 0;
  Place place;
};

// scaled_dot_product_attention, where it ran its math backend.
struct AttentionClues {
  double ms = 0, matmul_ms = 0, calls = 0;
  Arithmetic type = Arithmetic::unknown;
  std::string shapes;  // As the user passed them.
};

struct Clues {
  bool trains = false, ran_on_a_gpu = false;
  bool compiled = false, cuda_graphs = false, ddp = false, fsdp = false;
  bool has_convolutions = false, has_3d_convolutions = false, channels_last = false;
  bool loader_has_no_workers = false;
  bool unfused_attention = false;     // A softmax between two batched matmuls.
  std::optional<std::int64_t> batch;  // Or rows, of the first matmul or convolution.
  OptimizerClues optimizer;
  TransferClues transfers;
  AttentionClues math_attention;
  double loader_ms = 0;
  // From the start of DDP's forward to its first matmul, where it broadcasts.
  double buffer_broadcast_ms = 0;
  double launches = 0, launches_without_work = 0;
  double allocations = 0, releases = 0;
  int allocating_steps = 0;
  bool releases_in_operations = false;
  // Of all the steps, steady or not.
  int compiling_steps = 0;
  double compile_ms = 0;
  Place unknown_kernel;  // That launched the longest one.
};

Clues clues_in(const Focus& focus, const Loop& loop, const Steps& all, const Steps& steady);

}  // namespace ampbench::timeline
