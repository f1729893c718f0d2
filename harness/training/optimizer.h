// SGD, Adam and AdamW as operations, in each of PyTorch's three forms.
#pragma once

#include "harness/results/case_spec.h"
#include "harness/training/network/model_state.h"
#include "harness/training/network/program.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

// `single` and `foreach` make the same passes over memory as PyTorch's do, since those are what they cost.
class Optimizer {
 public:
  Optimizer() = default;
  // Only the fused form looks at `scale` and `overflowed`; either may be absent.
  Optimizer(const OptimizerSettings& settings, OptimizerImpl form, ModelState& state, const Tensor& scale,
            const Tensor& overflowed);

  [[nodiscard]] const Program& program() const { return program_; }

  // Unfused Adam counts steps on the host. Call this before each run of the program, counting from 1.
  void set_step(int step) const;

 private:
  struct Lists {
    Tensors weights, gradients, first_moments, second_moments;
  };
  Tensors decayed_gradients(const Lists& lists);
  void add_sgd_passes(const Lists& lists);
  void add_adam_passes(const Lists& lists);
  void add_pass(PassKind kind, double scalar, const Tensors& x, const Tensors& y = {});
  [[nodiscard]] AdamSettings adam() const;

  OptimizerSettings settings_;
  Program program_{{}};
  HostScalar inverse_root_correction_ = host_scalar(1);
  HostScalar negative_step_size_ = host_scalar(0);
};

}  // namespace ampbench
