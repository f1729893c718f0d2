#include "harness/catalogue/roofline.h"

#include <algorithm>

#include "harness/backend/cost.h"
#include "harness/subjects/engine/alignment.h"
#include "harness/subjects/engine/matrix.h"
#include "harness/training/memory_plan.h"

namespace ampbench {
namespace {

double floor_ms(const GpuModel& gpu, const Op& op) {
  const Cost cost = cost_of(op);
  return gpu.lower_bound_ms(cost.flops > 0 ? arithmetic_of(op) : Precision::fp32, cost.flops, cost.bytes);
}

void add_floors(const Model& model, const GpuModel& gpu, CaseResult& result) {
  const Variant& variant = model.variants[0];
  const std::size_t batch_bytes =
      variant.input.bytes() + (model.settings.mode == Mode::train ? variant.loss.target.bytes() : 0);
  std::map<Phase, double> floors{
      {Phase::input, 2 * static_cast<double>(batch_bytes) / gpu.bandwidth_gb_s / 1e6}};
  for (const auto& [phase, program] : phase_programs(model)) {
    for (const Segment& segment : *program) {
      for (const Op& op : segment.ops) floors[phase] += floor_ms(gpu, op);
    }
  }
  result.timing = timing_of(floors);
}

void add_engines(const Model& model, const GpuModel& gpu, const EnginePicker& pick_engine,
                 CaseResult& result) {
  const auto description = cudnn_description(gpu);
  if (!pick_engine || !description) return;
  std::map<std::string, AlgorithmChoice> choices;
  for (const Program* program : model.programs()) {
    for (const Segment& segment : *program) {
      for (const Op& op : segment.ops) {
        const auto* convolution = std::get_if<Convolution>(&op);
        if (convolution == nullptr) continue;
        const std::string shape = signature(op);
        if (!choices.contains(shape))
          choices[shape] = pick_engine(*description, gpu.capability, *convolution);
        result.convolutions.push_back({.layer = segment.layer,
                                       .shape = shape,
                                       .direction = convolution->direction,
                                       .input_size = 0,
                                       .heuristic = choices[shape],
                                       .chosen = choices[shape]});
        result.model->engines_from = description->origin;
      }
    }
  }
}

std::string refusal_of(const GpuModel& gpu, const StepSettings& settings) {
  if (settings.precision == Precision::bf16 && gpu.capability >= 50 && gpu.capability < 80) {
    return fmt::format(
        "BF16 tensor cores need compute capability 8.0 or later, and this card has {}. PyTorch still runs "
        "BF16 on it, slowly; use fp16",
        gpu.capability_text());
  }
  if (gpu.ability(settings.precision) == Ability::absent)
    return fmt::format("it needs compute capability {} or later, and this card has {}",
                       settings.precision == Precision::fp8 ? "8.9" : "8.0", gpu.capability_text());
  const bool can_fuse = gpu.capability >= 80 && autocast_type(settings.precision) != DType::f32;
  return settings.attention == Attention::fused && !can_fuse
             ? "fused attention needs 16 bits and compute capability 8.0"
             : "";
}

}  // namespace

std::vector<std::pair<Phase, const Program*>> phase_programs(const Model& model) {
  const Variant& variant = model.variants[0];
  return {{Phase::forward, &variant.forward},
          {Phase::backward, &variant.backward},
          {Phase::scaler, &model.scaler.unscale},
          {Phase::clip, &model.clip},
          {Phase::optimizer, &model.optimizer.program()}};
}

std::uint64_t planned_bytes(const Model& model) {
  for (const Op* op : model.ops()) {
    // cuDNN's own size is not known without a card. It must keep at least the gates.
    const auto* rnn = std::get_if<Rnn>(op);
    if (rnn != nullptr && rnn->reserve)
      rnn->reserve.storage->bytes = rnn->y.bytes() * static_cast<std::size_t>(rnn->gates() + 1);
  }
  return plan_memory(model).total_bytes;
}

Timing timing_of(const std::map<Phase, double>& phase_ms) {
  Timing timing;
  double step_ms = 0;
  timing.phases.emplace();
  for (const auto& [phase, ms] : phase_ms) {
    (*timing.phases)[name_of(phase)] = {.synced_ms = {ms, ms, ms}, .device_ms = ms};
    step_ms += ms;
  }
  timing.step_ms = {step_ms, step_ms, step_ms};
  return timing;
}

CaseResult unplanned_case(const CaseSpec& spec, const GpuModel& gpu) {
  const Ability ability = gpu.ability(spec.settings.precision);
  CaseResult result{.spec = spec, .reason = refusal_of(gpu, spec.settings)};
  result.native = ability == Ability::tensor_core ||
                  (ability == Ability::native && spec.settings.precision != Precision::fp16);
  result.model = {gpu.name, name_of(ability), static_cast<std::uint64_t>(gpu.memory_gb * (1 << 30))};
  return result;
}

CaseResult model_case(const WorkloadSource& source, const CaseSpec& spec, const GpuModel& gpu,
                      const EnginePicker& pick_engine) {
  const Model model = build_model(workload_sizes(source, spec), spec.settings);
  CaseResult result = unplanned_case(spec, gpu);
  result.parameters = model.state.parameter_count();
  if (!result.reason.empty()) {
    result.status = Status::unsupported;
    return result;
  }
  result.misaligned =
      misaligned_sizes(model, [&](Precision type) { return gpu.ability(type) == Ability::tensor_core; });
  add_engines(model, gpu, pick_engine, result);
  std::uint64_t workspace = 0;
  for (const ConvolutionRecord& record : result.convolutions)
    workspace = std::max(workspace, record.chosen.workspace_bytes);
  result.peak_bytes = planned_bytes(model) + workspace;
  if (gpu.listed && *result.peak_bytes > result.model->memory_bytes) {
    result.status = Status::out_of_memory;
    result.reason = "it would not fit; lower --batch";
  } else if (gpu.bandwidth_gb_s > 0) {
    add_floors(model, gpu, result);
  }
  return result;
}

}  // namespace ampbench
