// A workload's `tensors` list, which says what a checkpoint calls each layer.
#pragma once

#include "harness/training/workload/options.h"

namespace ampbench::accuracy {

struct TheirLayer {
  std::vector<std::string> names;  // Several where ours is their rows, one after another.
  bool transposed = false;         // Its matrix is stored as [in, out].
};

class TensorNames {
 public:
  explicit TensorNames(const Options& root);  // Throws InputError for a mistake in the list.

  // By the first rule that matches. With none, a layer goes by its own name.
  [[nodiscard]] TheirLayer of(const std::string& layer) const;
  // By a rule for this one parameter, as for a bare nn.Parameter, whose name has no ".weight".
  [[nodiscard]] std::optional<TheirLayer> of_parameter(const std::string& parameter) const;

 private:
  std::vector<Options> rules_;
};

}  // namespace ampbench::accuracy
