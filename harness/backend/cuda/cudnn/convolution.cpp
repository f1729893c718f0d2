#include <algorithm>

#include "harness/backend/cuda/cudnn/cudnn_plans.h"
#include "harness/backend/cuda/cudnn_library.h"

namespace ampbench::cuda {
namespace {

// Runs an engine on one convolution's tensors.
class BoundEngine {
 public:
  BoundEngine(cudnnHandle_t handle, Descriptor plan, const Convolution& op)
      : handle_(handle), plan_(std::move(plan)), addresses_{op.x.data(), op.w.data(), op.y.data()} {}

  void operator()(std::byte* workspace) {
    // The workspace moves only during set-up, so a timed step builds no descriptor.
    if (!pack_ || workspace != workspace_) {
      workspace_ = workspace;
      pack_ = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                  .set_array(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, kConvolutionIds.size(),
                             kConvolutionIds.data())
                  .set_array(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses_.size(),
                             addresses_.data())
                  .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, static_cast<void*>(workspace))
                  .finalize("binding a convolution's tensors");
    }
    check(cudnnBackendExecute(handle_, plan_.get(), pack_->get()), "running a convolution");
  }

 private:
  cudnnHandle_t handle_;
  Descriptor plan_;
  std::array<void*, 3> addresses_;
  std::byte* workspace_ = nullptr;
  std::optional<Descriptor> pack_;
};

}  // namespace

std::vector<Plan> convolution_plans(CudnnContext& context, const Convolution& op, std::size_t limit) {
  // PyTorch tells cuDNN of up to 32 bytes too.
  const Index alignment =
      std::min({Index{32}, address_alignment(op.x), address_alignment(op.w), address_alignment(op.y)});
  const std::string key = signature(op) + " " + std::to_string(alignment);
  if (!context.convolutions.contains(key)) {
    context.convolutions.try_emplace(
        key, context.target, op,
        EngineChoice{.alignment = alignment,
                     .workspace_limit = context.gpu.workspace_limit(context.rules.own_bytes),
                     .may_compile = context.rules.may_compile,
                     .compiled = context.compiled.convolutions});
  }
  std::vector<Plan> plans;
  for (const Engine& engine : context.convolutions.at(key).first(limit))
    plans.push_back(engine.as_plan(BoundEngine(context.target.handle, engine.plan, op)));
  return plans;
}

Plan plan_for_description(const std::string& description, int capability, const Convolution& op) {
  return ConvolutionEngines({.description = description, .capability = capability}, op, {})
      .first(1)[0]
      .as_plan({});
}

}  // namespace ampbench::cuda
