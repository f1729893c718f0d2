// Asks cuDNN's heuristic for a convolution's engines, and builds their plans. It needs no GPU if the target
// is a description.
#pragma once

#include <optional>

#include "harness/backend/cuda/cudnn/compiled_plans.h"
#include "harness/backend/cuda/cudnn/descriptors.h"
#include "harness/backend/op.h"

namespace ampbench::cuda {

// The ids of x, w and y in the graph.
constexpr std::array<std::int64_t, 3> kConvolutionIds{'x', 'w', 'y'};

struct Engine {
  Descriptor plan;
  std::string name;
  std::size_t workspace_bytes;
  bool tensor_cores, winograd;
  bool compiled, stands_in;  // As in Plan.

  [[nodiscard]] Plan as_plan(std::function<void(std::byte*)> run) const {
    return {.run = std::move(run),
            .workspace_bytes = workspace_bytes,
            .algorithm = name,
            .tensor_cores = tensor_cores,
            .winograd = winograd,
            .compiled = compiled,
            .stands_in = stands_in};
  }
};

// Empty for an engine that declined.
using CompiledEngines = CompiledPlans<std::optional<Descriptor>>;

struct EngineChoice {
  Index alignment = 32;                    // Of the three tensors' addresses.
  std::size_t workspace_limit = SIZE_MAX;  // Engines that need more are left out.
  bool may_compile = true;                 // As in EngineRules.
  std::shared_ptr<CompiledEngines> compiled = std::make_shared<CompiledEngines>();
};

class ConvolutionEngines {
 public:
  ConvolutionEngines(const CudnnTarget& target, const Convolution& op, EngineChoice choice);

  // Up to `count` usable engines, in the heuristic's order, built when first asked for. Throws Unsupported if
  // none is.
  std::vector<Engine> first(std::size_t count);
  [[nodiscard]] const Compilation& compilation() const { return compilation_; }

 private:
  void ask_heuristic(cudnnBackendHeurMode_t mode);
  void try_to_build(const Descriptor& configuration, bool may_compile);
  [[nodiscard]] std::optional<Descriptor> finalized_plan(const Descriptor& configuration) const;

  CudnnTarget target_;
  std::string shape_;
  bool strict_fp32_;
  EngineChoice choice_;
  Compilation compilation_;
  std::optional<Descriptor> device_;
  Descriptor graph_;
  std::vector<cudnnBackendHeurMode_t> modes_left_{CUDNN_HEUR_MODE_FALLBACK, CUDNN_HEUR_MODE_INSTANT};
  std::vector<Descriptor> configurations_, passed_over_;
  std::size_t tried_ = 0;
  std::vector<Engine> engines_;
};

}  // namespace ampbench::cuda
