// Mistakes in the training loop. Each needs operations that show it: what a trace merely lacks accuses
// nobody.
#pragma once

#include "harness/timeline/loop.h"

namespace ampbench::timeline {

// Completes loop.counts.
void count_mistakes(const Focus& focus, Loop& loop);

// "Adam", of the range "Optimizer.step#Adam.step".
std::string optimizer_name(std::string_view range);
// Those of torch.optim that update each parameter in place, in its own type.
bool is_plain_optimizer(std::string_view name);

}  // namespace ampbench::timeline
