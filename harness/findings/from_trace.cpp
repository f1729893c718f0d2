#include "harness/findings/from_trace.h"

#include "harness/core/error.h"
#include "harness/core/tensor_cores.h"
#include "harness/core/text.h"
#include "harness/timeline/inputs.h"

namespace ampbench {
namespace {

using timeline::Arithmetic;
using timeline::Operation;

// The extents that can lie along memory: any of a product's, and a convolution's channels.
Shape extents_of(const Operation& operation) {
  std::vector<Shape> shapes = timeline::numbers_by_input(operation.shapes);
  std::erase_if(shapes, [](const Shape& shape) { return shape.size() < 2; });
  if (shapes.size() < 2) return {};
  if (timeline::holds_any(operation.name, {"mm"})) {
    const Shape& b = shapes.back();
    return {b.back(), b[b.size() - 2]};
  }
  if (operation.name != "aten::convolution" && operation.name != "aten::convolution_backward") return {};
  const Shape& w = shapes.back();
  // Nobody can pad an image's three channels, or a depthwise filter's one.
  return w[1] > 4 ? Shape{w[0], w[1]} : Shape{};
}

// An odd size counts only where it got a slow kernel: newer libraries often pad it themselves.
void add_misaligned(const timeline::Analysis& analysis, Evidence& seen) {
  Shape named;
  double ms = 0;
  for (const Operation& operation : analysis.operations) {
    const bool as_tf32 = operation.type == Arithmetic::fp32 && operation.tensor_core_ms > 0;
    if (operation.role != timeline::Role::matmul || operation.slow_ms <= 0 ||
        (!is_16_bit(operation.type) && !as_tf32))
      continue;
    Shape odd = extents_of(operation);
    std::erase_if(odd, [&](Index extent) { return extent % (as_tf32 ? 4 : 8) == 0 || extent == 1; });
    if (!odd.empty()) ms += operation.slow_ms;
    for (const Index extent : odd) {
      if (std::ranges::count(named, extent) > 0 || named.size() > 100) continue;
      named.push_back(extent);
      seen.misaligned.push_back(fmt::format("{} in {}", with_commas(extent), operation.name));
    }
  }
  seen.misaligned_ms = ms;
}

void add_slowdowns(const timeline::Change& change, Evidence& seen) {
  for (const timeline::OperationChange& row : change.operations) {
    // Call for call, so that an operation that only AMP adds, or runs more often, is not taken for a slow
    // one.
    if (row.is_cast || row.before_calls <= 0 || row.before_ms <= 0 || row.phase == Phase::input) continue;
    const std::string shapes = timeline::shapes_text(row.shapes);
    seen.slowdowns.push_back(
        {fmt::format("{}{} in {}", row.name, shapes.empty() ? "" : " [" + shapes + "]", name_of(row.phase)),
         row.before_ms * row.after_calls / row.before_calls, row.after_ms});
  }
}

}  // namespace

std::optional<GpuModel> traced_gpu(const timeline::Analysis& analysis) {
  if (!analysis.gpu || analysis.gpu->capability == 0) return std::nullopt;
  const timeline::Gpu& gpu = *analysis.gpu;
  GpuModel model{.name = gpu.name,
                 .capability = gpu.capability,
                 .tensor_cores = has_tensor_cores(gpu.name, gpu.capability),
                 .listed = false};
  // A driver's name has more words than the catalogue's, such as the form and the memory.
  for (std::string name = gpu.name; !name.empty();
       name.resize(name.find_last_of(" -") == name.npos ? 0 : name.find_last_of(" -"))) {
    try {
      GpuModel listed = find_gpu(name);
      if (!listed.listed || listed.capability != gpu.capability || listed.tensor_cores != model.tensor_cores)
        continue;
      listed.name = gpu.name;
      return listed;
    } catch (const InputError&) {
      continue;
    }
  }
  return model;
}

std::optional<Precision> traced_amp(const timeline::Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  if (profile.of(Arithmetic::bf16) > profile.of(Arithmetic::fp16)) return Precision::bf16;
  const bool has_scaler = profile.of(timeline::KernelClass::scaler) > 0 || analysis.loop.scaler_updates > 0;
  if (profile.in_16_bits() > 0 || has_scaler || profile.casts_to_16_bits > 0) return Precision::fp16;
  return std::nullopt;
}

std::vector<Finding> find_causes(const timeline::Analysis& analysis,
                                 const std::optional<timeline::Change>& change) {
  const timeline::StepProfile& profile = analysis.profile;
  Evidence seen{.step_ms = profile.step_ms,
                .unit = analysis.steps.empty() ? "trace" : "step",
                .gpu = traced_gpu(analysis),
                .amp = traced_amp(analysis),
                .input_ms = profile.of(timeline::IdleCause::input),
                .loop = analysis.loop,
                .searches = analysis.searches,
                .searched_shapes = analysis.searched_shapes,
                .search_ms = analysis.search_ms};
  if (analysis.gpu) {
    seen.profile = profile;
  } else if (profile.phases.contains(Phase::input)) {
    seen.input_ms = profile.phases.at(Phase::input).host_ms;
  }
  // Our own transposes also serve attention and RNNs.
  seen.may_have_convolutions =
      analysis.origin != timeline::Origin::ampbench ||
      std::ranges::any_of(analysis.kernels, [](const timeline::Kernel& kernel) {
        return timeline::holds_any(kernel.name, {"fprop", "conv", "scudnn", "nchwToNhwc"});
      });
  for (const timeline::StepFigures& step : analysis.steps) seen.steps_ms.push_back(step.span_us / 1000);
  add_misaligned(analysis, seen);
  if (change && seen.amp) add_slowdowns(*change, seen);
  return apply_rules(seen);
}

}  // namespace ampbench
